"""A process dies, or is stopped, in the middle of a turn."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.deployment import shown, until
from support.model_server import says

SETTINGS = {"embedding_model": "none"}
PROMISED_SECONDS = 30


def logged(famulus, turn):
    return [line["event"] for line in famulus.get("/logs", turn=turn["turn"])["lines"]]


def test_kill_9_of_the_agent_ends_in_exactly_one_reply(famulus, model, record_property):
    model.script(says("Lost words", hold=threading.Event()), says("The one reply"))
    agent = famulus.process_of("agent")
    with famulus.stream("Hello") as events:
        seen = until(events, "token")
        turn = seen[0][1]
        famulus.stop(agent, kill=True)
        started = time.monotonic()
        famulus.start(agent)
        if famulus.nats:
            seen += events
            assert shown(seen) == "The one reply"
    assert famulus.finished(turn["turn"])["status"] == "done"
    seconds = time.monotonic() - started
    record_property("seconds_to_reply", round(seconds, 1))
    assert seconds < PROMISED_SECONDS
    assert famulus.transcript(turn["session"]) == [("user", "Hello"), ("assistant", "The one reply")]
    remembered = [hit["text"] for hit in famulus.post("/memory/recall", query="lost words reply")["hits"]]
    assert (remembered.count("The one reply"), "Lost" in str(remembered)) == (1, False)
    assert len(model.requests) == 2


def test_an_agent_that_is_stopped_gives_the_turn_back(famulus, model):
    model.script(says("Lost words", hold=threading.Event()), says("After the stop"))
    agent = famulus.process_of("agent")
    with famulus.stream("Hello") as events:
        turn = until(events, "token")[0][1]
        (status,) = famulus.stop(agent)
    famulus.start(agent)
    assert (status, famulus.finished(turn["turn"])["reply"]) == (0, "After the stop")
    assert "turn finished" in logged(famulus, turn)
    assert "a lease lapsed" not in logged(famulus, turn)
    assert "Traceback" not in famulus.output(agent)


def test_a_client_that_waits_while_the_gateway_stops_is_told_where_its_reply_will_be(famulus, model):
    hold = threading.Event()
    model.default = says("Worth the wait", hold=hold)
    gateway = famulus.process_of("gateway")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(famulus.http.post, "/chat", json={"message": "Hello"})
        model.wait_for_requests(1)
        assert famulus.stop(gateway) == [0]
    problem = waiting.result().json()
    hold.set()
    famulus.start(gateway)
    assert (problem["status"], problem["code"]) == (503, "stopping")
    assert famulus.finished(re.search(r"/turns/(\w+)", problem["fix"])[1])["reply"] == "Worth the wait"
