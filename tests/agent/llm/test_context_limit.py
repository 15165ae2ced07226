import pytest

from support.model_server import answers, fails


def listing(**fields):
    return answers({"data": [{"id": "test-model"} | fields]})


@pytest.mark.parametrize(
    ("provider", "path", "page", "limit"),
    [
        (None, "/v1/models", listing(), 8192),
        (None, "/v1/models", fails(500), 8192),
        (None, "/v1/models", answers("<html>"), 8192),
        (None, "/v1/models", listing(context_length=1_000_000), 32_768),
        (None, "/v1/models", listing(max_model_len=6000), 6000),
        (None, "/v1/models", listing(meta={"n_ctx": 3000, "n_ctx_train": 40_960}), 3000),
        ("llamacpp", "/props", answers({"default_generation_settings": {"n_ctx": 5000}}), 5000),
        ("lmstudio", "/api/v0/models", listing(max_context_length=99_000, loaded_context_length=7000), 7000),
    ],
)
async def test_the_limit_is_what_the_server_reports(model, connect, provider, path, page, limit):
    model.pages[path] = page
    client = connect(llm_provider=provider)
    assert await client.context_limit("test-model") == limit
    model.visits.clear()
    assert await client.context_limit("test-model") == limit
    assert model.visits == []


async def test_the_setting_wins(model, connect):
    model.context_length = 4096
    assert await connect(context_limit=100_000).context_limit("test-model") == 100_000


async def test_a_server_that_is_down_gives_the_default(model, client):
    model.stop()
    assert await client.context_limit("test-model") == 8192


async def test_ollama_is_found_on_any_port_once_it_has_loaded_the_model(model, connect, chat):
    client = connect(context_limit=16_384)
    model.ollama_context, model.models = 4096, []
    assert await client.context_limit("test-model") == 16_384
    model.models = ["test-model"]
    await chat(client)
    [warning] = await client.warnings("test-model")
    assert "4096" in warning
    assert "OLLAMA_CONTEXT_LENGTH=16384" in warning
    assert await client.context_limit("test-model") == 4096


@pytest.mark.parametrize(("setting", "limit"), [(None, 4096), (2048, 2048)])
async def test_there_is_no_warning_when_ollama_serves_enough(model, connect, setting, limit):
    model.ollama_context = 4096
    client = connect(context_limit=setting)
    assert (await client.context_limit("test-model"), await client.warnings("test-model")) == (limit, [])


@pytest.mark.parametrize(("provider", "probes"), [("nvidia", 0), ("lmstudio", 0), (None, 1)])
async def test_other_servers_are_not_asked_as_if_they_were_ollama(model, connect, chat, provider, probes):
    client = connect(llm_provider=provider, context_limit=8192)
    assert await client.warnings("test-model") == []
    await chat(client)
    assert await client.warnings("test-model") == []
    assert [visit.path for visit in model.visits].count("/api/ps") == probes
