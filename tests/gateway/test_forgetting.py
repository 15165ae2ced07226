"""The gateway's part of forgetting, with the test in the place of memory."""

import asyncio
import json
import threading
from functools import partial

import pytest

from famulus_common.contracts.background import TakeSlot
from famulus_common.errors import FamulusError, Unavailable
from famulus_gateway.forgetting import jobs
from support.deployment import files_holding
from support.engines import soon
from support.in_process import in_process
from support.model_server import ModelServer, says
from support.stand_in_memory import StandInMemory

COUNSELLOR = "I see a counsellor, Dr. Amory, on Thursdays."
SWIM = "I also swim on Thursdays."
WORDS = ("counsel", "amor")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def memory():
    memory = StandInMemory()
    memory.other_names = ["Dr Amory"]
    return memory


@pytest.fixture
def start(model, memory):
    settings = {"llm_base_url": model.url, "llm_retries": 0, "context_limit": 2048}
    return partial(in_process, settings, memory=memory.service)


@pytest.fixture
async def chat(start):
    async with start() as chat:
        yield chat


async def forget(chat, about="everything about my counselling", *, confirm=True, status=200):
    response = await chat.http.post("/memory/forget", json={"about": about, "confirm": confirm})
    assert response.status_code == status, response.text
    return response.json()


async def texts(chat):
    return [message["text"] for message in (await chat.get(f"/sessions/{chat.session}"))["messages"]]


async def test_a_preview_shows_what_would_go_and_changes_nothing(chat, model, memory):
    # Its copies of the message and the reply, and one imported message.
    memory.counts = {"messages": 3, "facts": 2}
    model.script(says("Greet Amory. Enjoy the pool."))
    await chat.say(f"{COUNSELLOR} {SWIM}")
    before = await chat.get(f"/sessions/{chat.session}")

    preview = await forget(chat, confirm=False)
    assert preview["status"] == "preview"
    assert preview["phrases"] == ["counselling", "Dr Amory"]
    assert preview["counts"] == {"messages": 2, "replies": 1, "titles": 1, "facts": 2}
    assert preview["examples"] == [COUNSELLOR, "Greet Amory."]
    assert await chat.get(f"/sessions/{chat.session}") == before
    assert memory.erasures == []
    assert files_holding(chat.home, "counselling") == []


async def test_the_words_go_from_everywhere_and_the_rest_stays(chat, model, memory):
    model.script(says("Greet AMORY. Enjoy the pool."))
    memory.notices = ["Changed: you see Dr Amory.", "Changed: you swim."]
    first = await chat.say(f"{COUNSELLOR} {SWIM}", request_id="amory-1", system="Be brief. Counsel me.")
    other = (await chat.http.post("/chat", json={"message": "Hello"})).json()["session"]
    await chat.http.patch(f"/sessions/{other}", json={"title": "Counselling notes"})

    receipt = await forget(chat)
    assert receipt["status"] == "erased"
    assert receipt["counts"] == {"messages": 1, "replies": 1, "titles": 2, "prompts": 1}
    assert "Backups" in receipt["notices"][0]
    assert not any(word in json.dumps(receipt).lower() for word in WORDS)
    assert files_holding(chat.home, *WORDS) == []

    session = await chat.get(f"/sessions/{chat.session}")
    assert (session["title"], session["system"]) == (SWIM, "Be brief.")
    assert await texts(chat) == (await memory.fed())[0] == [SWIM, "Enjoy the pool."]
    assert (await chat.get(f"/turns/{first['turn']}"))["notices"] == ["Changed: you swim."]
    assert len((await chat.get("/sessions", search="swim pool"))["sessions"]) == 1
    assert await chat.get("/history") == {"messages": ["Hello", SWIM]}
    assert await chat.get("/history", limit=1) == {"messages": ["Hello"]}
    [erasure] = memory.erasures
    assert erasure.phrases == ["counselling", "Dr Amory"]
    assert erasure.watermark


async def test_a_turn_with_nothing_left_breaks_nothing(chat, model, memory):
    model.script(says("Amory is kind."), says("Nice."), says("Good for you."))
    gone = await chat.say(COUNSELLOR, request_id="first")
    await chat.say(SWIM)
    await chat.say("Counselling helps.")
    await forget(chat)

    assert await texts(chat) == [SWIM, "Nice.", "Good for you."]
    assert await memory.fed() == [[], [SWIM, "Nice."], ["Good for you."]]
    repeat = await chat.say(COUNSELLOR, request_id="first")
    assert (repeat["turn"], repeat["reply"]) == (gone["turn"], "")
    assert (await chat.http.post(f"/sessions/{chat.session}/retry")).json()["status"] == "done"
    await chat.say("And on Fridays?")
    assert [said["content"] for said in model.requests[-1]["messages"][1:]] == [SWIM, "OK", "And on Fridays?"]
    assert files_holding(chat.home, *WORDS) == []


async def test_an_emptied_session_has_nothing_to_retry_and_is_named_anew(chat, problem):
    await chat.say(COUNSELLOR)
    await forget(chat)
    problem(await chat.http.post(f"/sessions/{chat.session}/retry"), 409, "nothing_to_retry")
    assert (await chat.get(f"/sessions/{chat.session}"))["title"] == "Untitled"
    await chat.say(SWIM)
    assert (await chat.get(f"/sessions/{chat.session}"))["title"] == SWIM


async def test_a_summary_in_other_words_is_dropped_and_made_again(chat, model):
    def summarises(summary):
        return lambda body: says(json.dumps({"summary": summary}) if "response_format" in body else "OK")

    model.default = summarises("The user is in therapy.")
    for message in ["Hello", COUNSELLOR, *["Some more words about the weather. " * 40] * 6]:
        await chat.say(message)
    assert "therapy" in model.requests[-1]["messages"][0]["content"]
    assert (await forget(chat))["counts"]["summaries"] == 1
    model.default = summarises("Weather talk.")
    await chat.say("And now?")
    assert "Weather talk." in model.requests[-1]["messages"][0]["content"]
    assert files_holding(chat.home, "therapy", *WORDS) == []


async def test_a_running_turn_starts_again_without_the_words(chat, model):
    await chat.say(f"{COUNSELLOR} {SWIM}")
    hold = threading.Event()
    model.script(says("Therapy, then a swim.", hold=threading.Event()), says("A swim.", hold=hold))
    running = asyncio.create_task(chat.say("What do I do on Thursdays?", debug=True))
    await soon(lambda: len(model.requests) == 2)
    turn = (await chat.get(f"/sessions/{chat.session}"))["messages"][-1]["turn"]

    def follow():
        return chat.http.stream("GET", f"/turns/{turn}", headers={"Accept": "text/event-stream"})

    async with follow() as early:
        lines = early.aiter_lines()
        while "Therapy" not in await anext(lines):
            pass
        await forget(chat)
        async with follow() as late:
            hold.set()
            assert b"Therapy" not in await late.aread()
        assert "event: reset" in [line async for line in lines]
    result = await running
    assert result["reply"] == "A swim."
    assert SWIM in json.dumps(result["debug"]["prompt"])
    assert "Amory" not in json.dumps(result)


async def test_a_running_turn_that_is_forgotten_whole_is_cancelled(chat, model):
    model.script(says("Tell me more.", hold=threading.Event()))
    running = asyncio.create_task(chat.say(COUNSELLOR))
    await soon(lambda: model.requests)
    await forget(chat)
    result = await running
    assert (result["status"], result["reply"]) == ("cancelled", "")
    assert (await chat.say("Hello"))["reply"] == "OK"
    assert files_holding(chat.home, *WORDS) == []


async def test_a_service_that_has_yet_to_erase_serves_nothing(chat, memory, problem, monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 0)
    memory.may_erase.clear()
    forgetting = asyncio.create_task(forget(chat))
    await soon(lambda: memory.erasures)

    problem(await chat.http.post("/memory/recall", json={"query": "Thursdays"}), 503, "forgetting")
    assert "without memories" in (await chat.say("Hello"))["notices"][0]
    assert memory.recalls == []
    with pytest.raises(Unavailable):
        await memory.bus.request(TakeSlot(call="a", shares_model=False))
    services = {service["name"]: service for service in (await chat.get("/status"))["services"]}
    assert services["memory"]["state"] == "up"
    assert "has not erased it yet" in json.dumps(services["gateway"]["checks"])

    memory.may_erase.set()
    await forgetting
    assert (await chat.http.post("/memory/recall", json={"query": "Thursdays"})).is_success
    assert (await chat.say("Hello"))["notices"] == []


async def test_other_names_are_erased_once_memory_is_back(chat, model, memory):
    model.script(says("Greet Amory. Enjoy the pool."))
    await chat.say(f"{COUNSELLOR} {SWIM}")
    memory.failure = Unavailable("Down.")
    assert (await forget(chat, confirm=False))["waiting_for"] == ["memory"]
    receipt = await forget(chat, status=202)
    assert (receipt["status"], receipt["waiting_for"]) == ("waiting", ["memory"])
    assert await texts(chat) == [SWIM, "Greet Amory. Enjoy the pool."]
    assert files_holding(chat.home, "counsellor") == []

    memory.failure = None
    await soon(lambda: not files_holding(chat.home, *WORDS))
    assert await texts(chat) == [SWIM, "Enjoy the pool."]


async def test_a_service_that_fails_is_named_with_its_reason(chat, memory):
    memory.failure = FamulusError("The disk is full.")
    assert "The disk is full" in (await forget(chat, status=202))["notices"][0]


async def test_forgets_side_by_side_each_get_their_receipt(chat):
    await chat.say("I like plums. I like quinces. I like figs.")
    receipts = await asyncio.gather(forget(chat, "plums"), forget(chat, "quinces"))
    assert [receipt["counts"]["messages"] for receipt in receipts] == [1, 1]
    assert await texts(chat) == ["I like figs.", "OK"]
    assert files_holding(chat.home, "plum", "quinc") == []


@pytest.mark.parametrize("about", ["everything", "it", " ", "x" * 501])
async def test_a_subject_is_needed(chat, problem, about):
    assert problem(
        await chat.http.post("/memory/forget", json={"about": about, "confirm": True}), 422, "invalid"
    )


async def test_a_chat_previews_and_a_yes_erases(chat, model, memory):
    await chat.say(f"{COUNSELLOR} {SWIM}")
    preview = await chat.say("Forget everything about my counselling.")
    assert preview["author"] == "memory"
    assert f"1 message and 1 title. Other sentences stay.\n\n- {COUNSELLOR}" in preview["reply"]
    assert memory.erasures == []

    receipt = await chat.say("Yes", request_id="confirming")
    assert (receipt["status"], receipt["reply"]) == ("done", "Erased from 1 message and 1 title.")
    assert "Backups" in receipt["notices"][0]
    assert await chat.say("Yes", request_id="confirming") == receipt
    assert len(model.requests) == 1
    assert await texts(chat) == [SWIM, "OK"]
    assert await memory.fed() == [[SWIM, "OK"]]
    assert files_holding(chat.home, *WORDS) == []
    assert (await chat.say("yes"))["author"] == "model"


async def test_anything_but_a_yes_in_that_session_keeps_it(chat, model, memory):
    await chat.say(COUNSELLOR)
    await chat.say("forget everything about my counselling")
    assert (await chat.http.post("/chat", json={"message": "yes"})).json()["author"] == "model"
    assert (await chat.say("Hm, no."))["author"] == "model"
    assert (await chat.say("yes"))["author"] == "model"
    assert memory.erasures == []
    assert (await texts(chat))[0] == COUNSELLOR
    assert "forget everything" not in json.dumps([model.requests, await memory.fed()])


async def test_a_yes_to_a_request_that_was_erased_meanwhile_erases_nothing(chat, memory):
    await chat.say("forget everything about Amory's dog")
    await forget(chat)
    await chat.say("yes")
    assert len(memory.erasures) == 1


async def test_a_job_that_a_stop_cut_short_ends_after_the_next_start(start, memory):
    async with start() as chat:
        await chat.say(COUNSELLOR)
        await chat.say("forget everything about my counselling")
        memory.may_erase.clear()
        confirming = asyncio.create_task(chat.say("yes", request_id="confirming"))
        await soon(lambda: memory.erasures)
    await asyncio.gather(confirming, return_exceptions=True)
    memory.may_erase.set()
    async with start() as chat:
        receipt = await chat.say("yes", request_id="confirming")
        assert receipt["reply"].startswith("Erased from 1 message")
        await soon(lambda: not files_holding(chat.home, *WORDS))
        assert len(memory.erasures) == 2
