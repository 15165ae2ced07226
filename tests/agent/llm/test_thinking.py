import pytest

from support.model_server import DONE, chunk, says, streams


def in_pieces(text, size, finish="stop"):
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    return streams(*(chunk(content=piece) for piece in pieces), chunk(finish), DONE)


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("written", "visible"),
    [
        ("<think>secret</think>\n\nLisbon.", "Lisbon."),
        ("\n<thinking>secret <b> `</thinking>Lisbon.", "Lisbon."),
        ("Yes. <think>secret</think>Lisbon.<think>secret</think>", "Yes. Lisbon."),
        ("Lisbon.\n<think>secret", "Lisbon."),
        ("1 < 2, <thin> and <th", "1 < 2, <thin> and <th"),
        ("Write `<think>` and then `</think>`.", "Write `<think>` and then `</think>`."),
        ("The <think> tag holds thoughts.", "The <think> tag holds thoughts."),
    ],
)
async def test_thinking_is_never_shown(model, chat, screen, written, visible, size):
    model.script(in_pieces(written, size))
    assert (await chat()).text == visible
    assert "".join(screen.tokens).rstrip() == visible


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_a_reasoning_field_is_announced_once_and_not_kept(model, chat, screen, field):
    model.script(
        streams(chunk(**{field: "se"}), chunk(**{field: "cret"}), chunk("stop", content="Yes"), DONE)
    )
    assert (await chat()).message == {"role": "assistant", "content": "Yes"}
    assert (screen.tokens, screen.waits) == (["Yes"], ["thinking"])


async def test_a_lone_closing_tag_is_taken_back_once_and_then_expected(model, chat, screen):
    model.default = in_pieces("secret</think>\nLisbon.", 2)
    assert (await chat()).text == screen.text == "Lisbon."
    screen.tokens.clear()
    await chat()
    assert "".join(screen.tokens) == "Lisbon."


async def test_an_answer_is_not_lost_when_the_expected_tag_never_comes(model, chat):
    model.script(says("secret</think>One"), says("Two words"))
    await chat()
    assert (await chat()).text == "Two words"


async def test_thinking_until_the_tokens_run_out_is_explained(model, chat_error, screen):
    model.script(in_pieces("<think>secret and more", 4, finish="length"))
    error = await chat_error()
    assert "used up its tokens" in error.problem
    assert (screen.tokens, len(model.requests)) == ([], 1)
