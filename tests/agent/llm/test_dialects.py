import pytest

from support.model_server import fails, says


def refusing(*fields):
    def reply(body):
        for field in fields:
            if field in body:
                return fails(400, {"error": {"message": f"Unsupported parameter: '{field}'"}})
        return says("OK")

    return reply


async def test_the_first_request_suits_ollama(model, chat):
    await chat()
    assert model.requests[0].keys() == {"model", "messages", "stream", "stream_options", "max_tokens"}
    assert model.requests[0]["max_tokens"] == 500


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        (["max_tokens"], {"max_completion_tokens", "stream_options"}),
        (["stream_options"], {"max_tokens"}),
        (["max_tokens", "max_completion_tokens", "stream_options"], set()),
    ],
)
async def test_a_refused_parameter_is_dropped_for_good(model, connect, chat, refused, sent):
    model.default = refusing(*refused)
    client = connect(llm_retries=0)
    await chat(client)
    await chat(client)
    assert len(model.requests) == len(refused) + 2
    assert model.requests[-1].keys() - {"model", "messages", "stream"} == sent


async def test_a_validation_error_names_the_parameter(model, chat):
    complaint = {"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}
    model.script(fails(422, {"detail": [complaint]}))
    await chat()
    assert "stream_options" not in model.requests[1]


async def test_a_wording_that_did_not_help_is_not_kept(model, chat, chat_error):
    model.script(*[fails(400, {"error": "max_tokens is odd"})] * 3)
    assert (await chat_error()).code == "model.rejected"
    await chat()
    assert model.requests[-1]["max_tokens"] == 500


async def test_a_template_without_a_system_role_gets_it_as_user_text(model, chat):
    model.script(fails(400, {"error": "System role not supported"}))
    await chat(messages=[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}])
    assert model.requests[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nHi"}]


async def test_openrouter_is_asked_for_no_more_than_the_credit_covers(model, chat):
    model.script(fails(402, {"error": {"message": "You requested up to 8192, but can only afford 900."}}))
    await chat(max_tokens=30_000)
    assert [body["max_tokens"] for body in model.requests] == [8192, 900]
