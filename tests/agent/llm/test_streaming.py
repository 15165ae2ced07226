import asyncio
import json
import threading

import pytest

from support.model_server import DONE, answers, chunk, completion, fails, says, streams


async def test_a_reply_streams_word_by_word(model, chat, screen):
    model.script(says("Hello there, Ada."))
    reply = await chat()
    assert screen.tokens == ["Hello", " there,", " Ada."]
    assert reply.message == {"role": "assistant", "content": "Hello there, Ada."}
    assert (reply.model, reply.cut_short, reply.notices) == ("test-model", False, [])
    assert reply.usage.completion_tokens == 3
    assert [visit.path for visit in model.visits] == ["/v1/chat/completions"]


async def test_tokens_are_counted_where_the_server_reports_none(model, chat):
    model.script(streams(chunk("stop", content="Hello"), DONE))
    usage = (await chat()).usage
    assert usage.prompt_tokens > 0
    assert usage.completion_tokens > 0


async def test_a_reply_that_ran_out_of_tokens_is_marked(model, chat):
    model.script(says("Once upon a", finish="length"))
    assert (await chat()).cut_short


HELLO = json.dumps(chunk("stop", content="Hello"))


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(answers(completion(content="Hello")), id="one body"),
        pytest.param(answers(json.dumps(completion(content="Hello"), indent=2)), id="one body called HTML"),
        pytest.param(answers(completion(content=[{"type": "text", "text": "Hello"}])), id="content parts"),
        pytest.param(answers(completion(content=None, refusal="Hello")), id="refusal"),
        pytest.param(streams(": OPENROUTER PROCESSING\n\n", f"data: {HELLO}\n\n", DONE), id="comments"),
        pytest.param(streams(f"event: message\r\ndata:{HELLO}\r\n\r\n"), id="CRLF and no DONE"),
        pytest.param(streams(f"data: {HELLO}"), id="no last newline"),
        pytest.param(streams(f"data: {{\ndata: {HELLO[1:]}\n\n", DONE), id="two data lines"),
        pytest.param(streams({"choices": []}, {"choices": None}, f"data: {HELLO}\n\n"), id="no choices"),
        pytest.param(streams(f"data: {HELLO}\n\n", broken=True), id="lost after the finish"),
    ],
)
async def test_every_framing_gives_the_same_reply(model, chat, screen, reply):
    model.script(reply)
    assert (await chat()).text == screen.text == "Hello"
    assert len(model.requests) == 1


async def test_text_survives_being_split_at_any_byte(model, chat):
    text = "नमस्ते\u2028😀"
    event = f"data: {json.dumps(chunk('stop', content=text), ensure_ascii=False)}\n\n".encode()
    model.script(streams(*(bytes([byte]) for byte in event), DONE))
    assert (await chat()).text == text


async def test_an_emoji_split_between_events_is_made_whole(model, chat, screen):
    model.script(streams(chunk(content="Hi \ud83d"), chunk("stop", content="\ude00"), DONE))
    assert (await chat()).text == screen.text == "Hi 😀"


async def test_cancelling_closes_the_stream(model, chat, screen):
    model.script(says("One two", hold=threading.Event()))
    shown = asyncio.Event()
    screen.token = lambda _: shown.set()
    turn = asyncio.create_task(chat())
    await shown.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert await asyncio.to_thread(model.abandoned.wait, 20)
    assert len(model.requests) == 1


async def test_a_request_queued_by_nvidia_is_collected(model, chat, screen):
    model.script(answers({}, status=202, headers={"NVCF-REQID": "r1"}))
    model.pages["/v1/status/r1"] = answers({}, status=202)
    turn = asyncio.create_task(chat())
    for _ in range(2000):
        if len(model.visits) > 2:
            break
        await asyncio.sleep(0.01)
    model.pages["/v1/status/r1"] = answers(completion(content="Worth the wait"))
    assert (await turn).text == "Worth the wait"
    assert screen.waits == ["queued by the provider"]
    assert len(model.requests) == 1


async def test_a_queued_request_that_is_lost_is_sent_again(model, chat):
    model.script(answers({}, status=202, headers={"NVCF-REQID": "r1"}), says("Second time"))
    model.pages["/v1/status/r1"] = fails(404)
    assert (await chat()).text == "Second time"


async def test_messages_are_put_in_the_order_that_strict_templates_need(model, chat):
    roles_and_texts = [("user", "One"), ("system", "Be brief."), ("user", "Two"), ("system", "Recalled.")]
    await chat(messages=[{"role": role, "content": text} for role, text in roles_and_texts])
    assert model.requests[0]["messages"] == [
        {"role": "system", "content": "Be brief.\n\nRecalled."},
        {"role": "user", "content": "One\n\nTwo"},
    ]
