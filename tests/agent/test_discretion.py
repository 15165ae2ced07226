"""What recall and earlier turns may bring into a prompt."""

import json

import pytest

from famulus_agent.fitting import prompt_room
from famulus_agent.llm import count_messages
from famulus_memory.operations import Operations
from support.in_process import watch
from support.model_server import fails, says

SECRET = "example-plum-4471"
ROUTER = f"The admin password is {SECRET} on my Tessel AX2. Why is the wifi slow?"


@pytest.fixture
def recalls(monkeypatch):
    return watch(monkeypatch, Operations, "recall_for_turn")


async def test_a_secret_is_sent_with_its_own_turn_and_never_again(start, model):
    chat = await start()
    model.script(says(f"Log in with {SECRET} and change the channel."))
    await chat.say(ROUTER)
    await chat.remember(f"Earlier: try {SECRET}. My PIN is 9053. The wifi channel is 6.")
    await chat.say("Thanks. What is my wifi channel?")

    first, second = model.requests
    assert first["messages"][-1]["content"] == ROUTER
    assert [message["content"] for message in second["messages"][1:3]] == [
        ROUTER.replace(SECRET, "[secret]"),
        "Log in with [secret] and change the channel.",
    ]
    assert "Earlier: try [secret]. My PIN is [secret]." in second["messages"][0]["content"]
    session = await chat.get(f"/sessions/{chat.session}")
    assert session["title"].startswith("The admin password is [secret] on")
    assert session["messages"][0]["text"] == ROUTER
    assert (await chat.exchanges())[0] == [ROUTER, "Log in with [secret] and change the channel."]


async def test_a_secret_stays_out_of_the_rolling_summary(start, model):
    chat = await start(context_limit=2048)
    model.default = lambda body: says('{"summary": "Wifi."}' if "response_format" in body else "OK")
    await chat.say("Hello")
    await chat.say(ROUTER)
    model.requests.clear()
    for _ in range(6):
        await chat.say("Some more words about the weather. " * 40)
    summarising = [request for request in model.requests if "response_format" in request]
    assert "Tessel" in json.dumps(summarising)
    assert SECRET not in json.dumps(model.requests)


async def test_a_notice_of_the_first_recall_outlives_a_second(start, model, recalls):
    chat = await start()
    await chat.change_fact(model, "lives_in", "Ghent", "Tartu", "I live in Tartu now.")
    model.script(fails(500))
    turn = await chat.say("Where do I live?")
    assert len(recalls) == 2
    assert (
        "Changed on 2024-04-01: User lives in Tartu, no longer Ghent. Undo with /undo 1." in turn["notices"]
    )


async def test_memories_that_take_too_many_tokens_are_recalled_again_shorter(start, model, recalls):
    chat = await start(context_limit=2048)
    await chat.remember(
        *(
            f"Peanuts: {dish}里有花生，我对花生过敏，吃了以后会很难受，所以每次点菜之前都要先问清楚。"
            for dish in "汤面饭菜饼糕粥酱糖茶"
        )
    )
    assert (await chat.say("What did I say about peanuts?"))["status"] == "done"
    assert recalls[-1].budget_chars < recalls[0].budget_chars
    [request] = model.requests
    assert "花生" in request["messages"][0]["content"]
    assert count_messages(request["messages"]) <= prompt_room(2048)
