import json

import pytest

from famulus_common.contracts import limits

JSON = {"Content-Type": "application/json"}
NOTE = {"id": "1", "speaker": "me", "text": "Hello", "at": "2026-01-01T00:00:00Z"}
ODD_VALUES = ['"\\u0000"', '"a\\u0000b"', "9" * 30, "-1", "1e999", "1.5", "true", "null", "[]", "{}", '""']


@pytest.mark.parametrize(
    ("method", "path", "status", "code"),
    [
        ("GET", "/nowhere", 404, "not_found"),
        ("DELETE", "/chat", 405, "method_not_allowed"),
        ("GET", "/sessions/0", 404, "session_not_found"),
        ("GET", f"/sessions/{'9' * 400}", 404, "session_not_found"),
        ("GET", "/sessions/%ff%00", 404, "session_not_found"),
        ("POST", "/sessions/0/retry", 404, "session_not_found"),
        ("GET", "/turns/none", 404, "turn_not_found"),
        ("POST", "/turns/none/cancel", 404, "turn_not_found"),
        ("GET", "/logs?service=none", 404, "not_found"),
        ("POST", "/dead-letters/gateway/none/retry", 404, "not_found"),
        ("POST", "/dead-letters/agent/none/retry", 404, "not_found"),
        ("GET", "/sessions?limit=0", 422, "invalid"),
        ("GET", f"/sessions?offset={10**30}", 422, "invalid"),
        ("GET", "/logs?limit=nan", 422, "invalid"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_error_is_a_problem_document(famulus, problem, method, path, status, code):
    assert problem(famulus.http.request(method, path), status, code)


@pytest.mark.parametrize(
    "body",
    [
        b'{"message": "unfinished',
        b'{"message": "\\ud800"}',
        b'{"message": "\xff\xfe\xfd"}',
        b'{"message": NaN}',
        b'{"message": "a"} {}',
        b'{"message": "a", "session": %s}' % (b"9" * 5000),
        b"[" * 100_000,
        b'{"a":' * 5000 + b"1" + b"}" * 5000,
    ],
    ids=lambda body: repr(body[:30]),
)
@pytest.mark.parametrize("path", ["/chat", "/memory/recall"])
def test_malformed_json_is_a_400(famulus, problem, path, body):
    response = famulus.http.post(path, content=body, headers=JSON)
    assert "not valid JSON" in problem(response, 400, "malformed_json")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "The request body is missing"),
        ("[]", "must be a JSON object"),
        ("{}", "message is missing"),
        ('{"message": ""}', "message must not be empty"),
        ('{"message": " \\n\\t"}', "message must not be empty"),
        ('{"message": ["a"]}', "message: Input should be a valid string"),
    ],
)
def test_a_wrong_shape_names_its_cause(famulus, model, problem, body, cause):
    assert cause in problem(famulus.http.post("/chat", content=body, headers=JSON), 422, "invalid")
    assert model.requests == []


def test_a_form_is_told_to_be_json(famulus, problem):
    assert "Content-Type" in problem(famulus.http.post("/chat", data={"message": "a"}), 415, "not_json")


@pytest.mark.parametrize(
    ("method", "path", "base", "fields"),
    [
        ("POST", "/chat", {"message": "a"}, "message session request_id debug model system"),
        ("POST", "/memory/recall", {"query": "a"}, "query space limit budget_chars as_of watermark"),
        ("POST", "/memory/messages", {"messages": [NOTE]}, "space messages"),
        ("PATCH", "/sessions/{}", {}, "title model system"),
    ],
)
def test_no_odd_value_in_any_field_is_a_server_error(famulus, method, path, base, fields):
    path = path.format(famulus.say("Hello")["session"])
    for field in fields.split():
        for value in ODD_VALUES:
            body = json.dumps(base | {field: "ODD"}).replace('"ODD"', value)
            response = famulus.http.request(method, path, content=body, headers=JSON)
            assert response.status_code in (200, 404, 422), body
            assert response.json().get("status") != "failed", body


def test_control_characters_are_kept_as_they_were_sent(famulus):
    text = "before\x00after \x1b[2J \u2028 \U0001f984"
    assert famulus.transcript(famulus.say(text)["session"])[0] == ("user", text)


@pytest.mark.parametrize(
    ("path", "body", "limit"),
    [
        (
            "/chat",
            lambda size: {"message": "ab " * (size // 3) + "c" * (size % 3)},
            limits.CHAT_MESSAGE_CHARS,
        ),
        ("/chat", lambda size: {"message": "a", "system": "s" * size}, limits.SYSTEM_PROMPT_CHARS),
        ("/chat", lambda size: {"message": "a", "request_id": "r" * size}, limits.NAME_CHARS),
        ("/memory/recall", lambda size: {"query": "a", "limit": size}, limits.RECALL_HITS),
        (
            "/memory/messages",
            lambda size: {"space": "many", "messages": [NOTE] * size},
            limits.IMPORTED_MESSAGES,
        ),
        (
            "/memory/messages",
            lambda size: {"space": "long", "messages": [NOTE | {"text": "a" * size}]},
            limits.IMPORTED_MESSAGE_CHARS,
        ),
    ],
)
def test_a_limit_can_be_reached_and_is_named_when_passed(famulus, problem, path, body, limit):
    assert famulus.post(path, **body(limit)).get("status", "done") == "done"
    detail = problem(famulus.http.post(path, json=body(limit + 1)), 422, "invalid")
    assert f"{limit:,}" in detail
    assert len(detail) < 200


@pytest.mark.parametrize("chunked", [False, True])
def test_the_size_of_a_request_is_limited_whether_or_not_it_is_declared(famulus, problem, chunked):
    def send(size):
        body = b'{"query": "a"}'.ljust(size)
        return famulus.http.post("/memory/recall", content=iter([body]) if chunked else body, headers=JSON)

    assert "16 MiB" in problem(send(limits.REQUEST_BYTES + 1), 413, "too_large")
    assert send(limits.REQUEST_BYTES).status_code == 200
