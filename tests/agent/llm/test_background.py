import pytest
from pydantic import BaseModel

from famulus_agent.llm import ModelError
from support.model_server import ModelServer, fails, says


class Title(BaseModel):
    title: str


ANSWER = says('{"title": "Trip"}')


async def ask(client):
    messages = [{"role": "system", "content": "Name it."}, {"role": "user", "content": "We went away."}]
    parsed, _ = await client.ask_json("test-model", messages, Title, max_tokens=50)
    return parsed.title


def json_mode(body):
    guided = [field for field in ("guided_json", "nvext") if field in body]
    return guided[0] if guided else body.get("response_format", {}).get("type")


async def test_the_schema_is_sent_as_a_format_and_in_words(model, client):
    model.script(ANSWER)
    assert await ask(client) == "Trip"
    [body] = model.requests
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["title"]
    assert '"required":["title"]' in body["messages"][0]["content"]
    assert body["messages"][1] == {"role": "user", "content": "We went away."}


async def test_json_is_asked_for_at_temperature_zero_and_chat_at_the_servers_own(model, client, chat):
    model.script(ANSWER)
    await ask(client)
    await chat()
    for_json, for_chat = model.requests
    assert for_json["temperature"] == 0
    assert "temperature" not in for_chat


async def test_a_refused_temperature_is_dropped_for_good_and_the_schema_kept(model, connect):
    refusal = fails(400, {"error": {"message": "Unsupported value: 'temperature' does not support 0."}})
    model.default = lambda body: refusal if "temperature" in body else ANSWER
    client = connect(llm_retries=0)
    assert [await ask(client), await ask(client)] == ["Trip", "Trip"]
    assert ["temperature" in body for body in model.requests] == [True, False, False]
    assert [json_mode(body) for body in model.requests] == ["json_schema"] * 3


@pytest.mark.parametrize(
    "written",
    [
        '```json\n{"title": "Trip"}\n```',
        "Sure! {'title': 'Trip',}",
        '<think>{"title": "Draft"}</think>{"title": "Trip"',
        '[{"title": "Trip"}]',
    ],
)
async def test_untidy_json_is_repaired(model, client, written):
    model.script(says(written))
    assert await ask(client) == "Trip"


@pytest.mark.parametrize("written", ["Trip", '{"name": "Trip"}', '{"title": []}', "[" * 5000], ids=range(4))
async def test_the_wrong_shape_is_bad_output(model, client, written):
    model.script(says(written))
    with pytest.raises(ModelError) as raised:
        await ask(client)
    assert raised.value.code == "model.bad_output"


@pytest.mark.parametrize(
    ("provider", "tried"),
    [
        (None, ["json_schema", "json_object"]),
        (None, ["json_schema", "json_object", None]),
        ("nvidia", ["json_schema", "guided_json", "nvext"]),
    ],
)
async def test_json_modes_step_down_and_the_one_that_works_is_kept(model, connect, provider, tried):
    model.default = lambda body: ANSWER if json_mode(body) == tried[-1] else fails(400)
    client = connect(llm_provider=provider)
    assert await ask(client) == await ask(client) == "Trip"
    assert [json_mode(body) for body in model.requests] == [*tried, tried[-1]]


async def test_a_thinking_model_is_given_room_to_think(model, client):
    model.default = lambda body: ANSWER if body["max_tokens"] > 50 else says("<think>Hm", finish="length")
    assert await ask(client) == await ask(client) == "Trip"
    assert len(model.requests) == 3


async def test_background_work_can_have_its_own_model_and_key(model, connect):
    model.key, model.default = "second-key", ANSWER
    await ask(connect(llm_api_key="main-key", llm_background_api_key="second-key", llm_background_model="m"))
    assert model.requests[0]["model"] == "m"


async def test_the_main_key_never_goes_to_the_background_server(model, connect):
    with ModelServer() as other:
        other.default, other.context_length = ANSWER, 2048
        client = connect(llm_api_key="main-key", llm_background_base_url=other.url)
        await ask(client)
        assert await client.background_limit("test-model") == 2048
        assert not any("Authorization" in visit.headers for visit in other.visits)
    assert model.visits == []
