import json
import re

import pytest
from pydantic import BaseModel

from famulus_agent.llm import ToolCall
from support.model_server import DONE, answers, calls, chunk, completion, fails, says, streams

SIGNATURE = {"google": {"thought_signature": "QUJD"}}


def tool(name, parameters=None):
    return {"type": "function", "function": {"name": name, "parameters": parameters or {"type": "object"}}}


def fragment(name=None, arguments=None, **fields):
    return fields | {"function": {"name": name, "arguments": arguments}}


def streamed(*fragments):
    return streams(*(chunk(tool_calls=[each]) for each in fragments), chunk("stop"), DONE)


def after(reply):
    results = [{"role": "tool", "tool_call_id": call.id, "content": "done"} for call in reply.tool_calls]
    return [{"role": "user", "content": "Hi"}, reply.message, *results]


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(
            streamed(
                fragment("f", '{"x"', index=0, id="a"),
                fragment("g", "", index=1, id="b"),
                fragment(None, ": 1}", index=0),
            ),
            id="by index",
        ),
        pytest.param(
            streamed(fragment("f", '{"x"', id="a"), fragment("g", id="b"), fragment("f", ": 1}", id="a")),
            id="by id",
        ),
        pytest.param(
            streamed(fragment("f", '{"x"', id="a"), fragment(None, ": 1}"), fragment("g", "{}", id="b")),
            id="onto the last",
        ),
        pytest.param(
            streamed(fragment("f", '{"x": 1}', index=0, id="a"), fragment("g", "{}", index=0, id="b")),
            id="index always 0",
        ),
        pytest.param(
            answers(completion(tool_calls=[fragment("f", {"x": 1}, id="a"), fragment("g", id="b")])),
            id="arguments as an object",
        ),
    ],
)
async def test_fragments_are_joined_whatever_the_finish_reason(model, chat, reply):
    model.script(reply)
    assert (await chat()).tool_calls == [ToolCall("a", "f", '{"x": 1}'), ToolCall("b", "g", "{}")]


async def test_calls_without_ids_are_kept_apart_and_given_ids(model, chat):
    model.script(streamed(fragment("f", '{"x": 1}', id=""), fragment("f", '{"x": 2}', id="")))
    first, second = (await chat()).tool_calls
    assert (first.arguments, second.arguments) == ('{"x": 1}', '{"x": 2}')
    assert "" != first.id != second.id


@pytest.mark.parametrize(
    "signed", [chunk(tool_calls=[{"extra_content": SIGNATURE}]), chunk(extra_content=SIGNATURE)]
)
async def test_a_gemini_signature_in_its_own_delta_is_sent_back(model, connect, chat, signed):
    gemini = connect(llm_provider="gemini")
    first, second = (chunk(tool_calls=[fragment("f", "{}", id=name)]) for name in "ab")
    model.script(streams(first, signed, second, chunk("stop"), DONE))
    await chat(gemini, messages=after(await chat(gemini)))
    replayed = model.requests[1]["messages"][1]["tool_calls"]
    assert [call.get("extra_content") for call in replayed] == [SIGNATURE, None]


async def test_another_models_call_gets_the_placeholder_signature(model, chat):
    missing = [{"error": {"code": 400, "message": "Function call is missing a thought_signature"}}]
    model.script(calls("f"), fails(400, missing))
    reply = await chat()
    await chat(messages=after(reply))
    sent = model.requests[2]["messages"][1]["tool_calls"][0]["extra_content"]
    assert sent == {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert "extra_content" not in reply.message["tool_calls"][0]


async def test_reasoning_and_unknown_fields_are_echoed_with_calls(model, chat):
    block = {"type": "reasoning.text", "index": 0}
    model.script(
        streams(
            chunk(reasoning="Let ", reasoning_details=[block | {"text": "Let "}]),
            chunk(reasoning="me", reasoning_details=[block | {"text": "me", "signature": "s"}]),
            chunk("tool_calls", tool_calls=[fragment("f", "{}", id="a", vendor=7)], mood="keen"),
        )
    )
    await chat(messages=after(await chat()))
    sent = model.requests[1]["messages"][1]
    assert sent["reasoning_details"] == [block | {"text": "Let me", "signature": "s"}]
    assert (sent["reasoning"], sent["mood"], sent["tool_calls"][0]["vendor"]) == ("Let me", "keen", 7)


@pytest.mark.parametrize("original", ["files.read", "files_read", "x" * 128, "x" * 127 + "y", "पढ़ो"])
async def test_names_are_made_safe_and_mapped_back(model, chat, original):
    names = ["files.read", "files_read", "x" * 128, "x" * 127 + "y", "पढ़ो"]
    position = names.index(original)
    model.default = lambda body: calls(body["tools"][position]["function"]["name"])
    tools = [tool(name) for name in names]
    reply = await chat(tools=tools)
    await chat(messages=after(reply), tools=tools)
    sent = [each["function"]["name"] for each in model.requests[0]["tools"]]
    assert len(set(sent)) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in sent)
    assert reply.tool_calls[0].name == original
    assert model.requests[1]["messages"][1]["tool_calls"][0]["function"]["name"] == sent[position]


async def test_broken_arguments_reach_the_caller_but_are_replayed_as_json(model, chat):
    model.script(streamed(fragment("f", '{"x": ', id="a")))
    reply = await chat()
    await chat(messages=after(reply))
    assert reply.tool_calls[0].arguments == '{"x":'
    assert model.requests[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


class Place(BaseModel):
    default: str
    inside: "Place | None" = None


class Trip(BaseModel):
    to: Place
    mode: str = "walk"


async def test_schemas_are_written_out_for_ollama(model, chat):
    await chat(tools=[tool("plan", Trip.model_json_schema())])
    schema = model.requests[0]["tools"][0]["function"]["parameters"]
    assert "$" not in json.dumps(schema)
    assert schema["properties"]["to"]["properties"]["default"]["type"] == "string"
    assert schema["properties"]["mode"]["description"] == 'Default: "walk".'


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "registry.ollama.ai/library/tiny:latest does not support tools"),
        (500, "tools param requires --jinja flag"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (404, "No endpoints found that support tool use."),
    ],
)
async def test_a_model_without_tools_answers_without_them(model, chat, status, message):
    model.script(calls("f", x=1))
    history = after(await chat())
    model.default = lambda body: fails(status, {"error": message}) if "tools" in body else says("Plain")
    for _ in range(2):
        reply = await chat(messages=history, tools=[tool("f")])
        assert "cannot call tools" in reply.notices[0]
    assert ["tools" in body for body in model.requests[1:]] == [True, False, False]
    assert [message["role"] for message in model.requests[-1]["messages"]] == ["user", "assistant", "user"]


async def test_thinking_is_switched_off_where_tools_need_that(model, chat):
    model.script(fails(400, {"error": "Function tools with reasoning_effort are not supported"}), calls("f"))
    assert (await chat(tools=[tool("f")])).tool_calls
    assert model.requests[1]["reasoning_effort"] == "none"


async def test_one_bad_schema_does_not_switch_tools_off(model, chat_error):
    model.script(fails(400, {"error": {"message": "Invalid schema for function 'f'", "param": "tools[0]"}}))
    assert (await chat_error(tools=[tool("f")])).code == "model.rejected"
