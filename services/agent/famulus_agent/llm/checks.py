"""The findings of `famulus doctor` about a model."""

from famulus_agent.llm.dialect import Request
from famulus_agent.llm.endpoint import Endpoint
from famulus_agent.llm.errors import ModelError, NoRoomToAnswer
from famulus_agent.llm.shapes import Unheard
from famulus_common.contracts.health import Check

_TRIAL = [{"role": "user", "content": "Say OK."}]
_TRIAL_TOKENS = 16


def failed(name: str, error: ModelError) -> Check:
    return Check(name=name, state="failed", detail=error.problem, fix=error.fix)


async def try_model(name: str, endpoint: Endpoint, model: str) -> Check:
    try:
        await endpoint.complete(Request(model, _TRIAL, _TRIAL_TOKENS), Unheard())
    except NoRoomToAnswer:
        pass  # It began to think, which shows that it works.
    except ModelError as error:
        return failed(name, error)
    return Check(name=name, state="ok", detail=f"{model} answers at {endpoint.server.address}.")


def small_ollama_context(model: str, served: int, configured: int) -> Check:
    return Check(
        name="context",
        state="warning",
        detail=f"Ollama serves {model} with a context of {served} tokens, less than the {configured} "
        f"configured, so Famulus keeps to {served}.",
        fix=f"Restart Ollama with OLLAMA_CONTEXT_LENGTH={configured}, or lower FAMULUS_CONTEXT_LIMIT.",
    )
