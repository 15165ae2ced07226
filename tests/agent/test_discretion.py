"""What recall and earlier turns may bring into a prompt."""

import json

from support.model_server import fails, says

SECRET = "example-plum-4471"
ROUTER = f"The admin password is {SECRET} on my Tessel AX2. Why is the wifi slow?"


async def test_a_secret_is_sent_with_its_own_turn_and_never_again(start_with_stand_in, model, memory):
    chat = await start_with_stand_in()
    model.script(says(f"Log in with {SECRET} and change the channel."))
    await chat.say(ROUTER)
    memory.context = f"Earlier: try {SECRET}. My PIN is 9053."
    await chat.say("Thanks. Which channel?")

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
    assert (await memory.fed())[0] == [ROUTER, "Log in with [secret] and change the channel."]


async def test_a_secret_stays_out_of_the_rolling_summary(start_with_stand_in, model):
    chat = await start_with_stand_in(context_limit=2048)
    model.default = lambda body: says('{"summary": "Wifi."}' if "response_format" in body else "OK")
    await chat.say("Hello")
    await chat.say(ROUTER)
    model.requests.clear()
    for _ in range(6):
        await chat.say("Some more words about the weather. " * 40)
    summarising = [request for request in model.requests if "response_format" in request]
    assert "Tessel" in json.dumps(summarising)
    assert SECRET not in json.dumps(model.requests)


async def test_a_notice_of_the_first_recall_outlives_a_second(start_with_stand_in, model, memory):
    chat = await start_with_stand_in()
    memory.notices = ["Changed: you live in Tartu."]
    model.script(fails(500))
    turn = await chat.say("Where do I live?")
    assert len(memory.recalls) == 2
    assert "Changed: you live in Tartu." in turn["notices"]


async def test_memories_that_ignore_their_budget_are_left_out(start_with_stand_in, model, memory):
    chat = await start_with_stand_in(context_limit=1024)
    memory.context = "User is allergic to peanuts. " * 200
    assert (await chat.say("Hello"))["status"] == "done"
    assert "peanuts" not in json.dumps(model.requests)
