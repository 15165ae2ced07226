"""Which model answers, and with how much context. The server here is an Ollama."""

import pytest

from famulus_agent.llm import count_messages
from support.model_server import fails, says

SETTINGS = {
    "embedding_model": "none",
    "llm_model": None,
    "llm_fallback_model": "spare",
    "llm_retries": 0,
    "context_limit": 8192,
}
OLLAMA_CONTEXT = 2048


@pytest.fixture(autouse=True)
def ollama(model):
    model.ollama_context = OLLAMA_CONTEXT


def test_a_smaller_ollama_context_is_kept_to_and_warned_of_once(famulus, model):
    first = famulus.say("word " * 3000)
    (warning,) = (notice for notice in first["notices"] if "Ollama" in notice)
    assert "OLLAMA_CONTEXT_LENGTH=8192" in warning
    assert count_messages(model.requests[0]["messages"]) + model.requests[0]["max_tokens"] <= OLLAMA_CONTEXT
    assert famulus.say("Again", session=first["session"])["notices"] == []


def test_the_fallback_answers_and_the_owner_is_told_why(famulus, model):
    model.script(fails(410), says("From the spare"))
    turn = famulus.say("Hello", debug=True)
    assert (turn["status"], turn["reply"], turn["debug"]["model"]) == ("done", "From the spare", "spare")
    assert any("has retired the model" in notice for notice in turn["notices"])


def test_the_flag_beats_the_environment_then_the_saved_default_then_the_server(famulus, model):
    def chosen(**fields):
        famulus.say("Hello", **fields)
        return model.requests[-1]["model"], famulus.get("/models/current")["source"]

    assert chosen() == ("test-model", "server")
    famulus.http.patch("/preferences", json={"model": "saved"})
    assert chosen() == ("saved", "saved default")
    agent = famulus.process_of("agent")
    famulus.stop(agent)
    famulus.settings["llm_model"] = "exported"
    famulus.start(agent)
    assert chosen() == ("exported", "environment")
    assert chosen(model="flagged")[0] == "flagged"
    assert famulus.get("/preferences")["model"] == "saved"
