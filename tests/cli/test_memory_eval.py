import signal

import pytest

from cli.harness import finished
from cli.labelled import question, sample, saved, turn
from support.engines import eventually


def spaces(famulus):
    listed = famulus.api("GET", "/memory/stats")["spaces"]
    return {space["space"] for space in listed if space["space"].startswith("famulus-eval")}


def add_space(famulus, name):
    message = {"id": "1", "speaker": "Ivo", "text": "Hello", "at": "2024-03-01T20:30:00Z"}
    famulus.api("POST", "/memory/messages", space=name, messages=[message])


@pytest.fixture
def long_run(famulus, tmp_path):
    """A run that has stored its messages, and has many questions to go."""
    endless = sample() | {"qa": [question("Who has a parrot?", 4, "D1:1")] * 20_000}
    process = famulus.start("memory", "eval", saved(tmp_path / "long.json", endless))
    try:
        eventually(lambda: spaces(famulus), "the temporary space")
        yield process
    finally:
        process.kill()
        process.communicate()


def test_a_file_is_scored_kept_and_compared(famulus, model, tmp_path):
    first = famulus.json("memory", "eval", saved(tmp_path / "talks.json", [sample()]))
    assert first["figures"]["categories"] == {
        "multi-hop": {"questions": 1, "first_10": 50, "in_context": 50},
        "single-hop": {"questions": 1, "first_10": 100, "in_context": 100},
        "temporal": {"questions": 1, "first_10": 0, "in_context": 0},
    }
    assert (first["previous"], first["embedding_model"]) == (None, "none")
    assert first["notices"] == ["Left out 1 question whose evidence names no message."]

    again = famulus.run("memory", "eval", saved(tmp_path / "copy.json", [sample()], "utf-16")).stdout
    assert "overall 3 50.0 (+0.0) 50.0 (+0.0)" in " ".join(again.split())
    assert f"Change from  run {first['id']}," in again
    history = famulus.run("memory", "eval", "--history").stdout
    assert (
        history.index("copy.json") < history.index(f"against run {first['id']}") < history.index("talks.json")
    )
    assert not spaces(famulus)
    assert not model.requests


def test_a_message_that_is_quoted_in_part_is_a_hit_but_not_in_the_context(famulus, tmp_path):
    talk = sample() | {"qa": [question("Who has a parrot?", 4, "D1:1")]}
    talk["conversation"]["session_1"] = [
        turn("D1:1", "Ivo", "I have a parrot. " + "It rained all day. " * 400)
    ]
    run = famulus.json("memory", "eval", saved(tmp_path / "talks.json", talk))
    assert run["figures"]["overall"] == {"questions": 1, "first_10": 100, "in_context": 0}
    assert run["previous"] is None


def test_leftovers_go_and_the_owners_spaces_stay(famulus, tmp_path):
    add_space(famulus, "famulus-eval-0123456789ab")
    add_space(famulus, "famulus-eval-notes")
    with famulus.terminal("memory", "eval", str(saved(tmp_path / "two.json", [sample()] * 2))) as terminal:
        assert terminal.wait() == 0
    assert "Measuring" not in terminal.text()
    assert spaces(famulus) == {"famulus-eval-notes"}
    famulus.api("POST", "/memory/spaces/remove", space="famulus-eval-notes")


def test_a_second_run_is_refused_and_ctrl_c_leaves_nothing(famulus, long_run, tmp_path):
    kept = famulus.api("GET", "/memory/evaluations")
    assert "is running" in famulus.run("memory", "eval", tmp_path / "long.json", status=1).stderr
    long_run.send_signal(signal.SIGINT)
    finished(long_run, status=130)
    assert not spaces(famulus)
    assert famulus.api("GET", "/memory/evaluations") == kept


def test_generated_questions_say_how_they_were_made(famulus):
    notes = [f"Parcel{n} reached depot{n} before sunrise{n} again{n}." for n in range(30)]
    messages = [{"id": text, "speaker": "me", "text": text, "at": "2024-03-01T12:00:00Z"} for text in notes]
    famulus.api("POST", "/memory/messages", space="depot", messages=messages)
    result = famulus.run("memory", "eval", "--generate", "--space", "depot", "--questions", "4")
    assert "overall 4 100.0 100.0" in " ".join(result.stdout.split())
    assert "written by code, judged by containment" in result.stdout
    assert "No temporal or update question could be made." in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "Give one of"),
        (["talks.json", "--space", "main"], 2, "go with --generate"),
        (["talks.json"], 1, "talks.json cannot be read: No such file"),
    ],
)
def test_a_mistake_is_named_before_a_server_starts(newcomer, arguments, status, cause):
    assert cause in newcomer.run("memory", "eval", *arguments, status=status).stderr
    assert not newcomer.server_pid
