import pytest
import structlog

from famulus_agent.llm import ContextOverflow
from support.model_server import DONE, ModelServer, answers, chunk, fails, says, streams

KEY = "plain-key-0123456789"


@pytest.mark.parametrize(
    ("status", "body", "code", "advice"),
    [
        (401, None, "model.bad_key", "FAMULUS_LLM_API_KEY"),
        (400, [{"error": {"code": 400, "message": "API key not valid."}}], "model.bad_key", "valid key"),
        (402, None, "model.no_credit", "Add credit"),
        (429, {"error": {"message": "Quota", "code": "insufficient_quota"}}, "model.no_credit", "Add credit"),
        (403, None, "model.forbidden", "may use this model"),
        (404, {"status": 404, "detail": "Not found for account 'a'"}, "model.not_found", "account 'a'"),
        (404, "404 page not found", "model.not_found", "ends in /v1"),
        (410, {"status": 410, "title": "Gone"}, "model.retired", "famulus models"),
        (400, {"error": "No models loaded."}, "model.rejected", "(No models loaded)"),
        (200, {"error": {"code": 402, "message": "Top up"}}, "model.no_credit", "(Top up)"),
        (200, "<html><title>Router login</title></html>", "model.bad_address", "(Router login)"),
    ],
)
async def test_a_lasting_failure_says_what_to_do_at_once(model, chat_error, status, body, code, advice):
    model.default = fails(status, body)
    error = await chat_error()
    assert error.code == code
    assert advice in str(error)
    assert len(model.requests) == 1


async def test_a_model_that_ollama_lacks_can_be_pulled(model, connect, chat_error):
    model.default = fails(404, {"error": {"message": "model 'test-model' not found"}})
    assert "ollama pull test-model" in (await chat_error(connect(llm_provider="ollama"))).fix


@pytest.mark.parametrize(
    ("status", "error", "limit"),
    [
        (400, {"code": 400, "type": "exceed_context_size_error", "n_ctx": 8192}, 8192),
        (500, {"code": 500, "type": "exceed_context_size_error", "n_ctx": 4096}, 4096),
        (400, {"message": "max_tokens is too large. This model's maximum context length is 2048"}, 2048),
        (400, {"message": "Too long", "code": "context_length_exceeded"}, None),
        (400, "The model is loaded with context length of only 4096 tokens, which is not enough.", 4096),
        (400, {"message": "the input length exceeds the context length"}, None),
    ],
)
async def test_an_overflow_goes_straight_to_the_caller(model, connect, chat_error, status, error, limit):
    model.default = fails(status, {"error": error})
    overflow = await chat_error(connect(llm_fallback_model="spare"))
    assert isinstance(overflow, ContextOverflow)
    assert (overflow.limit, len(model.requests)) == (limit, 1)


async def test_an_empty_answer_from_lm_studio_to_a_long_prompt_is_an_overflow(model, connect, chat_error):
    model.default = answers("")
    studio = connect(llm_provider="lmstudio")
    assert (await chat_error(studio)).code == "model.empty"
    long = [{"role": "user", "content": "word " * 5000}]
    assert isinstance(await chat_error(studio, messages=long), ContextOverflow)


async def test_a_filtered_answer_is_not_asked_for_again(model, chat_error):
    model.default = streams(chunk("content_filter"), DONE)
    assert "content filter" in (await chat_error()).problem
    assert len(model.requests) == 1


@pytest.mark.parametrize("title", ["<title>Bad gateway</title>", ""])
async def test_an_html_page_is_reduced_to_a_line(model, chat_error, title):
    page = f"<html>{title}<style>p {{}}</style>\n<h1>Bad gateway</h1>{'<p>more</p>' * 5000}</html>"
    model.default = fails(502, page)
    problem = (await chat_error()).problem
    assert "(Bad gateway" in problem
    assert len(problem) < 350
    assert not set("<\n{") & set(problem)


@pytest.mark.parametrize("status", [401, 500])
async def test_no_key_or_prompt_reaches_an_error_or_a_log(model, connect, chat_error, status):
    model.default = fails(status, {"error": {"message": f"Bad {KEY} or sk-proj-ab****wxyz for: my diary"}})
    with structlog.testing.capture_logs() as logs:
        error = await chat_error(connect(llm_api_key=KEY), messages=[{"role": "user", "content": "my diary"}])
    assert "Bad [key] or [key]" in error.problem
    assert logs
    assert not any(secret in str(logs) for secret in (KEY, "wxyz", "diary"))


async def test_a_password_in_the_address_is_not_shown(model, connect, chat_error):
    client = connect(llm_base_url=model.url.replace("//", "//ada:hunter2@"), llm_model="test-model")
    model.stop()
    assert model.url in (await chat_error(client)).problem
    assert (await client.current(None)).base_url == model.url


async def test_a_redirect_is_not_followed(model, connect, chat_error):
    with ModelServer() as elsewhere:
        model.default = fails(307, "", {"Location": f"{elsewhere.url}/chat/completions"})
        error = await chat_error(connect(llm_api_key=KEY))
        assert elsewhere.url in error.problem
        assert elsewhere.visits == []


async def test_openai_variables_do_not_reach_another_server(model, connect, chat, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    await chat(connect())
    assert "private" not in str(model.visits[0].headers)
    assert "Authorization" not in model.visits[0].headers


async def test_openai_variables_work_together(model, connect, chat, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model.key = KEY
    assert (await chat(connect(llm_base_url=None))).text == "OK"


async def test_silence_fails_once_and_names_the_setting(model, connect, chat_error):
    model.default = says("Too late", delay=60)
    assert "FAMULUS_LLM_TIMEOUT" in (await chat_error(connect(llm_timeout=0.5))).fix
    assert len(model.requests) == 1
