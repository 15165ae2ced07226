"""The gateway's part of forgetting."""

import asyncio
import json
import sqlite3
import threading
from contextlib import closing
from functools import partial

import pytest

from famulus_common.contracts.background import TakeSlot
from famulus_common.contracts.forgetting import Erase
from famulus_common.contracts.knowledge import Export
from famulus_common.errors import Unavailable
from famulus_gateway.forgetting import jobs
from famulus_memory.operations import Operations
from famulus_memory.upkeep import Upkeep
from support.deployment import files_holding
from support.engines import soon
from support.in_process import in_process, watch
from support.model_server import ModelServer, says

COUNSELLOR = "I see a counsellor, Dr. Amory, on Thursdays."
SWIM = "I also swim on Thursdays."
WORDS = ("counsel", "amor")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def erasures(monkeypatch):
    """Gives the requests to erase that have reached memory, previews aside."""
    requests = watch(monkeypatch, Upkeep, "erase")
    return lambda: [request for request in requests if not request.preview]


@pytest.fixture
def recalls(monkeypatch):
    return watch(monkeypatch, Operations, "recall_for_turn")


@pytest.fixture
def start(model, erasures, recalls):
    """It takes the two watches so that they are in place before memory starts."""
    return partial(in_process, {"llm_base_url": model.url, "llm_retries": 0, "context_limit": 2048})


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


async def remembered(chat):
    """The texts in memory's own record, once it has caught up with the gateway."""
    page = await chat.bus.request(Export(watermark=len(await chat.exchanges())))
    return [message.text for message in page.messages]


def memory_file(chat):
    return closing(sqlite3.connect(chat.home / "memory/memory.db", isolation_level=None))


async def memory_has_stopped_erasing(chat):
    try:
        await chat.bus.request(Erase(phrases=["anything"], preview=True), to="memory")
    except Unavailable:
        return True
    return False


async def test_a_preview_shows_what_would_go_and_changes_nothing(chat, model, erasures):
    await chat.remember("Amory has a dog.")
    await chat.add_fact("me", "counsellor", "Dr. Amory")
    await chat.add_fact("Dr. Amory", "lives_in", "Ghent")
    model.script(says("Greet Amory. Enjoy the pool."))
    await chat.say(f"{COUNSELLOR} {SWIM}")
    before = await chat.get(f"/sessions/{chat.session}"), await remembered(chat)

    preview = await forget(chat, confirm=False)
    assert preview["status"] == "preview"
    assert preview["phrases"] == ["counselling", "Dr. Amory"]
    assert preview["counts"] == {"messages": 2, "replies": 1, "titles": 1, "facts": 2}
    assert preview["examples"] == [
        COUNSELLOR,
        "Greet Amory.",
        "User's counsellor is Dr. Amory",
        "Dr. Amory lives in Ghent",
        "Amory has a dog.",
    ]
    assert (await chat.get(f"/sessions/{chat.session}"), await remembered(chat)) == before
    assert len((await chat.get("/memory/facts"))["facts"]) == 2
    assert erasures() == []
    assert files_holding(chat.home, "counselling") == []


async def test_the_words_go_from_everywhere_and_the_rest_stays(chat, model, erasures):
    model.script(says("Greet AMORY. Enjoy the pool."))
    await chat.change_fact(model, "works_at", "Harbour Books", "Amory Books", "I work at Amory Books now.")
    await chat.change_fact(model, "lives_in", "Ghent", "Tartu", "I live in Tartu now.")
    first = await chat.say(f"{COUNSELLOR} {SWIM}", request_id="amory-1", system="Be brief. Counsel me.")
    of_work, of_home = first["notices"]
    assert "Amory Books" in of_work
    other = (await chat.http.post("/chat", json={"message": "Hello"})).json()["session"]
    await chat.http.patch(f"/sessions/{other}", json={"title": "Counselling notes"})

    receipt = await forget(chat)
    assert receipt["status"] == "erased"
    assert receipt["counts"] == {"messages": 2, "replies": 1, "titles": 2, "prompts": 1, "facts": 1}
    assert "Backups" in receipt["notices"][0]
    assert not any(word in json.dumps(receipt).lower() for word in WORDS)
    assert files_holding(chat.home, *WORDS) == []

    session = await chat.get(f"/sessions/{chat.session}")
    assert (session["title"], session["system"]) == (SWIM, "Be brief.")
    assert await texts(chat) == (await chat.exchanges())[0] == [SWIM, "Enjoy the pool."]
    assert (await chat.get(f"/turns/{first['turn']}"))["notices"] == [of_home]
    assert len((await chat.get("/sessions", search="swim pool"))["sessions"]) == 1
    assert await chat.get("/history") == {"messages": ["Hello", SWIM]}
    assert await chat.get("/history", limit=1) == {"messages": ["Hello"]}
    [erasure] = erasures()
    assert erasure.phrases == ["counselling", "Dr. Amory"]
    assert erasure.watermark


async def test_a_turn_with_nothing_left_breaks_nothing(chat, model):
    model.script(says("Amory is kind."), says("Nice."), says("Good for you."))
    gone = await chat.say(COUNSELLOR, request_id="first")
    await chat.say(SWIM)
    await chat.say("Counselling helps.")
    await forget(chat)

    assert await texts(chat) == [SWIM, "Nice.", "Good for you."]
    assert await chat.exchanges() == [[], [SWIM, "Nice."], ["Good for you."]]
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


async def test_a_service_that_has_yet_to_erase_serves_nothing(chat, erasures, recalls, problem, monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 0)
    with memory_file(chat) as db:
        db.execute("BEGIN IMMEDIATE")
        forgetting = asyncio.create_task(forget(chat))
        await soon(erasures)

        problem(await chat.http.post("/memory/recall", json={"query": "Thursdays"}), 503, "forgetting")
        assert "without memories" in (await chat.say("Hello"))["notices"][0]
        assert recalls == []
        with pytest.raises(Unavailable):
            await chat.bus.request(TakeSlot(call="a", shares_model=False))
        services = {service["name"]: service for service in (await chat.get("/status"))["services"]}
        assert services["memory"]["state"] == "up"
        assert "has not erased it yet" in json.dumps(services["gateway"]["checks"])

    await forgetting
    assert (await chat.http.post("/memory/recall", json={"query": "Thursdays"})).is_success
    assert (await chat.say("Hello"))["notices"] == []


async def test_other_names_are_erased_once_memory_is_back(start, model):
    model.script(says("Greet Amory. Enjoy the pool."))
    async with start() as chat:
        session = (await chat.say(f"{COUNSELLOR} {SWIM}"))["session"]
        assert f"{COUNSELLOR} {SWIM}" in await remembered(chat)

    async with start(unstarted=["memory"]) as chat:
        chat.session = session
        assert (await forget(chat, confirm=False))["waiting_for"] == ["memory"]
        receipt = await forget(chat, status=202)
        assert (receipt["status"], receipt["waiting_for"]) == ("waiting", ["memory"])
        assert await texts(chat) == [SWIM, "Greet Amory. Enjoy the pool."]
        assert files_holding(chat.home, "counsellor") == files_holding(chat.home / "memory", "counsellor")

        await chat.start_late("memory")
        await soon(lambda: not files_holding(chat.home, *WORDS))
        assert await texts(chat) == await remembered(chat) == [SWIM, "Enjoy the pool."]


async def test_a_service_that_fails_is_named_with_its_reason(chat):
    with memory_file(chat) as db:
        db.executescript(
            "PRAGMA writable_schema = ON;"
            "UPDATE sqlite_master SET sql = 'CREATE TABLE (' WHERE name = 'message';"
            # A new version makes memory's connections read the broken schema.
            "PRAGMA schema_version = 1000000;"
        )
    notice = (await forget(chat, status=202))["notices"][0]
    assert notice.startswith("The memory service could not erase it")
    assert "memory.db is damaged" in notice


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


async def test_a_chat_previews_and_a_yes_erases(chat, model, erasures):
    await chat.say(f"{COUNSELLOR} {SWIM}")
    preview = await chat.say("Forget everything about my counselling.")
    assert preview["author"] == "memory"
    assert f"1 message and 1 title. Other sentences stay.\n\n- {COUNSELLOR}" in preview["reply"]
    assert erasures() == []

    receipt = await chat.say("Yes", request_id="confirming")
    assert receipt["status"] == "done"
    assert receipt["reply"] == f"Erased from 1 message and 1 title.\n\n{jobs.BACKUPS}"
    assert await chat.say("Yes", request_id="confirming") == receipt
    assert len(model.requests) == 1
    assert await texts(chat) == [SWIM, "OK"]
    assert await chat.exchanges() == [[SWIM, "OK"]]
    assert await remembered(chat) == [SWIM, "OK"]
    assert files_holding(chat.home, *WORDS) == []
    assert (await chat.say("yes"))["author"] == "model"


async def test_anything_but_a_yes_in_that_session_keeps_it(chat, model, erasures):
    await chat.say(COUNSELLOR)
    await chat.say("forget everything about my counselling")
    assert (await chat.http.post("/chat", json={"message": "yes"})).json()["author"] == "model"
    assert (await chat.say("Hm, no."))["author"] == "model"
    assert (await chat.say("yes"))["author"] == "model"
    assert erasures() == []
    assert (await texts(chat))[0] == COUNSELLOR
    assert "forget everything" not in json.dumps([model.requests, model.extractions, await chat.exchanges()])


async def test_a_yes_to_a_request_that_was_erased_meanwhile_erases_nothing(chat, erasures):
    await chat.add_fact("me", "counsellor", "Dr. Amory")
    await chat.say("forget everything about Amory's dog")
    await forget(chat)
    await chat.say("yes")
    assert len(erasures()) == 1


async def test_a_job_that_a_stop_cut_short_ends_after_the_next_start(start, erasures):
    async def hold_memory_up_until_it_stops(chat, held):
        with memory_file(chat) as db:
            db.execute("BEGIN IMMEDIATE")
            held.set()
            # Memory cannot close its file until the lock is let go.
            await soon(lambda: memory_has_stopped_erasing(chat))

    async with start() as chat:
        await chat.say(COUNSELLOR)
        await chat.say("forget everything about my counselling")
        held = asyncio.Event()
        holding = asyncio.create_task(hold_memory_up_until_it_stops(chat, held))
        await held.wait()
        confirming = asyncio.create_task(chat.say("yes", request_id="confirming"))
        await soon(erasures)
    await holding
    await asyncio.gather(confirming, return_exceptions=True)
    async with start() as chat:
        receipt = await chat.say("yes", request_id="confirming")
        assert receipt["reply"].startswith("Erased from 1 message")
        await soon(lambda: not files_holding(chat.home, *WORDS))
        assert len(erasures()) == 2
