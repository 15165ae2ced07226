"""Background calls to the model, which the test asks for over the bus."""

import asyncio
import threading

import pytest

from famulus_common.contracts.background import NO_MODEL, OVER_DAILY_CAP, AskModel, ReturnSlot, TakeSlot
from famulus_common.errors import FamulusError, Unavailable
from famulus_gateway import slots
from support.engines import soon
from support.model_server import fails, says

ANSWER = '{"colour": "green"}'
ASK = AskModel(
    purpose="colours",
    instruction="Name the colour.",
    text="Grass",
    json_schema={"type": "object", "properties": {"colour": {"type": "string"}}},
    max_tokens=50,
)


def ask(chat):
    return asyncio.create_task(chat.bus.request(ASK))


def kinds(model):
    return ["background" if "response_format" in request else "chat" for request in model.requests]


@pytest.fixture
def refusals(monkeypatch):
    """The calls that the gateway has told to wait."""
    refused, grants = [], slots.Slots._grants

    async def recording(self, request):
        if not (granted := await grants(self, request)):
            refused.append(request.call)
        return granted

    monkeypatch.setattr(slots.Slots, "_grants", recording)
    return refused


async def test_a_call_is_answered_and_filed_under_its_purpose(start, model):
    chat = await start()
    model.script(says(ANSWER))
    assert (await ask(chat)).answer == {"colour": "green"}
    await chat.say("Hello")

    usage = await chat.get("/usage", days=1)
    spent = {entry["purpose"]: entry for entry in usage["purposes"]}
    assert {purpose: entry["calls"] for purpose, entry in spent.items()} == {"chat": 1, "colours": 1}
    assert (
        usage["background_today"] == spent["colours"]["prompt_tokens"] + spent["colours"]["completion_tokens"]
    )
    assert (await chat.http.get("/usage", params={"days": 0})).status_code == 422


async def test_chat_goes_first(start, model, refusals):
    chat, hold = await start(), threading.Event()
    model.script(says("Hello there", hold=hold), says(ANSWER))
    turn = asyncio.create_task(chat.say("Hello"))
    await soon(lambda: model.requests)
    call = ask(chat)
    await soon(lambda: len(refusals) > 1)
    assert kinds(model) == ["chat"]
    hold.set()
    await asyncio.gather(turn, call)
    assert kinds(model) == ["chat", "background"]


async def test_a_long_call_gives_way_to_a_chat_and_is_made_again(start, model, monkeypatch):
    monkeypatch.setattr(slots, "GRACE_SECONDS", 0)
    chat = await start()
    # Like a local server, it gets to the chat only once the call before has hung up.
    model.script(says(ANSWER, hold=threading.Event()), says("Hi there", hold=model.abandoned), says(ANSWER))
    call = ask(chat)
    await soon(lambda: model.requests)
    assert (await chat.say("Hello"))["reply"] == "Hi there"
    assert (await call).answer == {"colour": "green"}
    assert kinds(model) == ["background", "chat", "background"]


async def test_calls_go_one_at_a_time(start, model, refusals):
    chat = await start()
    hold = threading.Event()
    model.default = says(ANSWER, hold=hold)
    calls = [ask(chat), ask(chat)]
    await soon(lambda: model.requests and len(refusals) > 1)
    assert len(model.requests) == 1
    hold.set()
    await asyncio.gather(*calls)
    assert len(model.requests) == 2


async def test_the_slot_of_an_agent_that_died_is_given_to_another(start, monkeypatch):
    chat = await start()

    async def granted(call):
        return (await chat.bus.request(TakeSlot(call=call, shares_model=True))).granted

    assert await granted("dead")
    await chat.bus.request(ReturnSlot(call="other", spent=None))
    assert not await granted("next")
    monkeypatch.setattr(slots, "LEASE_SECONDS", 0)
    assert await granted("next")


async def test_the_daily_cap_stops_background_work_and_not_chat(start, model):
    chat = await start(daily_tokens=10)
    await chat.say("Hello")
    model.script(says("No JSON here."))
    with pytest.raises(FamulusError, match="did not answer with the JSON"):
        await ask(chat)
    with pytest.raises(FamulusError, match="FAMULUS_DAILY_TOKENS") as refusal:
        await ask(chat)
    assert refusal.value.code == OVER_DAILY_CAP
    assert (await chat.say("Still there?"))["status"] == "done"
    assert kinds(model) == ["chat", "background", "chat"]


async def test_a_failed_call_frees_the_slot(start, model):
    chat = await start()
    model.script(fails(500))
    with pytest.raises(FamulusError):
        await ask(chat)
    assert (await chat.bus.request(TakeSlot(call="next", shares_model=True))).granted


async def test_with_no_model_a_call_says_so(start):
    chat = await start(llm_base_url=None)
    with pytest.raises(FamulusError) as refusal:
        await ask(chat)
    assert refusal.value.code == NO_MODEL


async def test_a_call_that_waited_through_a_forget_is_never_made(start, model, refusals):
    chat = await start()
    await chat.bus.request(TakeSlot(call="other", shares_model=True))
    call = ask(chat)
    await soon(lambda: refusals)
    await chat.http.post("/memory/forget", json={"about": "grass", "confirm": True})
    await chat.bus.request(ReturnSlot(call="other", spent=None))
    with pytest.raises(Unavailable):
        await call
    assert model.requests == []
