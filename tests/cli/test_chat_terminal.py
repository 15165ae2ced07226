import re
import threading

import pytest

from cli.harness import EDITOR_READY
from support.model_server import says

FANCY = "# Plan 🚀\n\n- **one** <b>\n\n> [red]quote[/red]\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n<http://x.example/%1b[2J>"


def last_message(model):
    return model.requests[-1]["messages"][-1]["content"]


def test_markdown_is_drawn_and_nothing_in_it_is_obeyed(famulus, model):
    model.script(says(f"{FANCY} \x1b]52;c;eA==\x07end"))
    with famulus.terminal() as terminal:
        terminal.type("go")
        terminal.leave()
    for line in ("Plan 🚀", " • one <b>", "▌ [red]quote[/red]", "1  2", "http://x.example/ end"):
        assert line in terminal.lines()
    assert "\x1b]52" not in terminal.raw
    assert "\x1b[2J" not in terminal.raw
    assert re.search(r"famulus chat --resume \d+", terminal.text())


def test_a_reply_taller_than_the_screen_appears_exactly_once(famulus, model):
    code = [f"x{number}={number}" for number in range(60)]
    items = [f"{number}. item" for number in range(1, 31)]
    model.script(
        says("Intro\n\n```\n{}\n```\n\n{}\n\nEnd".format("\n".join(code), "\n\n".join(items)), delay=0.01)
    )
    with famulus.terminal("ask", "go") as terminal:
        assert terminal.wait() == 0
    assert [line.strip() for line in terminal.lines() if line] == [
        "Intro",
        "```",
        *code,
        "```",
        *items,
        "End",
    ]


def test_ctrl_c_stops_a_streaming_reply_then_clears_a_line(famulus, model):
    model.script(says("Partial and never more", hold=threading.Event()), says("Still here"))
    with famulus.terminal() as terminal:
        terminal.type("go")
        terminal.see("Partial")
        terminal.press("\x03")
        terminal.see("Stopped.")
        assert model.abandoned.wait(20)
        terminal.type("discarded\x03kept")
        terminal.see("Still here")
        terminal.leave()
    assert last_message(model).splitlines()[-1] == "kept"
    assert terminal.lines().count("Partial") == 1


def test_three_ways_to_several_lines_and_a_history_that_is_in_no_file(famulus, model):
    with famulus.terminal() as terminal:
        terminal.type("a\\\rb\x1b\rc\x1b[200~\rd\r/exit\x1b[201~")
        terminal.leave()
    with famulus.terminal() as terminal:
        terminal.see(EDITOR_READY)
        terminal.see("›")
        terminal.press("\x1b[A\r")
        terminal.leave()
    assert [each["messages"][-1]["content"].endswith("a\nb\nc\nd\n/exit") for each in model.requests] == [
        True
    ] * 2
    assert not (famulus.home / "cli" / "history").exists()


def test_commands_and_models_complete(famulus):
    with famulus.terminal() as terminal:
        terminal.see(EDITOR_READY)
        terminal.press("/tok")
        terminal.see("Show the tokens used")
        terminal.press("\t\r")
        terminal.see("used no tokens yet")
        terminal.see(EDITOR_READY)
        terminal.press("/model oth")
        terminal.see("other-model")
        terminal.press("\t\r")
        terminal.leave()
    assert "This session uses other-model." in terminal.lines()


def test_resume_reprints_and_clear_starts_afresh(famulus, model):
    model.script(says("An **old** reply"))
    session = famulus.api("POST", "/chat", message="an [b]old[/b] question")["session"]
    with famulus.terminal("chat", "--resume", session) as terminal:
        terminal.see(EDITOR_READY)
        assert {"› an [b]old[/b] question", "An old reply"} <= set(terminal.lines())
        terminal.press("/clear\r")
        terminal.see("\x1b[2J")
        terminal.type("fresh")
        terminal.leave()
    assert [message["role"] for message in model.requests[-1]["messages"]] == ["system", "user"]


@pytest.mark.parametrize("variables", [{"NO_COLOR": "1"}, {"TERM": "dumb"}, {"LC_ALL": "C"}], ids=str)
def test_legacy_terminals_get_ascii(famulus, model, variables):
    model.script(says(f"{FANCY} end", delay=0.01))
    with famulus.terminal(**variables) as terminal:
        terminal.answer(">", "go")
        terminal.see("end")
        terminal.answer(">", "/exit")
        assert terminal.wait() == 0
    assert terminal.raw.isascii()
    assert {"Plan", " * one <b>", "| [red]quote[/red]"} <= set(terminal.lines())
    if "LC_ALL" not in variables:
        assert not re.search(r"\x1b\[(\d+;)*[349]\d[;m]", terminal.raw)
    if "TERM" in variables:
        assert "\x1b" not in terminal.raw
