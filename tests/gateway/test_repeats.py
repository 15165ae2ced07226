"""Saying a thing again: by `request_id`, and by retry."""

import threading
from concurrent.futures import ThreadPoolExecutor

from support.deployment import shown, until
from support.model_server import fails, says


def test_a_repeated_request_id_returns_the_same_turn(famulus, model):
    assert famulus.say("Hi", request_id="again") == famulus.say("Hi", request_id="again")
    assert len(model.requests) == 1


def test_requests_that_race_with_one_id_make_one_turn(famulus, model):
    with ThreadPoolExecutor(8) as pool:
        turns = list(pool.map(lambda _: famulus.say("Hi", request_id="race"), range(8)))
    assert turns == [turns[0]] * 8
    assert (len(model.requests), len(famulus.transcript(turns[0]["session"]))) == (1, 2)


def test_a_repeat_of_a_running_turn_sees_it_from_the_start_and_waits_for_its_end(famulus, model):
    hold = threading.Event()
    model.script(says("First second", hold=hold))
    with famulus.stream("Hi", request_id="running") as events:
        start = until(events, "token")
    with famulus.stream("Hi", request_id="running") as events:
        assert until(events, "token") == start
        hold.set()
        rest = list(events)
    assert shown(start + rest) == rest[-1][1]["reply"] == "First second"
    assert len(model.requests) == 1


def test_one_id_cannot_stand_for_two_things(famulus, problem):
    session = famulus.say("Hi", request_id="taken")["session"]
    for path in ("/chat", f"/sessions/{session}/retry"):
        response = famulus.http.post(path, json={"message": "Bye", "request_id": "taken"})
        assert "taken" in problem(response, 409, "request_id_reused")


def test_a_retry_takes_the_place_of_the_last_turn_everywhere(famulus, model):
    model.script(says("Hello"), says("An axolotl"), says("A pangolin"))
    session = famulus.say("Hi")["session"]
    famulus.say("Name an animal", session=session)
    retried = famulus.post(f"/sessions/{session}/retry", request_id="retry")
    assert famulus.post(f"/sessions/{session}/retry", request_id="retry") == retried
    assert [text for _, text in famulus.transcript(session)] == [
        "Hi",
        "Hello",
        "Name an animal",
        "A pangolin",
    ]
    assert "axolotl" not in str(model.requests[-1])
    assert famulus.get("/sessions", search="axolotl")["sessions"] == []
    recalled = [hit["text"] for hit in famulus.post("/memory/recall", query="axolotl pangolin")["hits"]]
    assert "A pangolin" in recalled
    assert "An axolotl" not in recalled


def test_a_retry_that_fails_leaves_the_earlier_reply(famulus, model):
    model.script(says("Good"), fails(500))
    session = famulus.say("Hi")["session"]
    assert famulus.post(f"/sessions/{session}/retry")["status"] == "failed"
    assert famulus.transcript(session) == [("user", "Hi"), ("assistant", "Good")]


def test_a_failed_turn_can_be_retried(famulus, model):
    model.script(fails(500), says("Back"))
    session = famulus.say("Hi")["session"]
    famulus.post(f"/sessions/{session}/retry")
    assert famulus.transcript(session) == [("user", "Hi"), ("assistant", "Back")]


def test_a_running_turn_cannot_be_retried(famulus, model, problem):
    model.script(says("Slow reply", hold=threading.Event()))
    with famulus.stream("Hi") as events:
        turn = until(events, "token")[0][1]
    assert problem(famulus.http.post(f"/sessions/{turn['session']}/retry"), 409, "turn_running")
    famulus.post(f"/turns/{turn['turn']}/cancel")
