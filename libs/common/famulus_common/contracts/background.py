"""Model calls that other services ask the agent for, off the chat's path."""

from typing import Any

from famulus_common.contracts.base import Message, Operation

# Codes of the errors that mean "not now", as opposed to a call that was made and failed.
NO_MODEL = "model.not_configured"
OVER_DAILY_CAP = "model.daily_cap"


class Answered(Message):
    # A JSON object, repaired if need be. The caller validates it.
    answer: dict[str, Any]
    model: str


class AskModel(Operation[Answered]):
    """One call to the background model. It waits for chat, and counts towards the daily token cap."""

    service = "agent"
    name = "ask_model"
    timeout = 900.0

    # What `famulus usage` files the tokens under.
    purpose: str
    instruction: str
    # Cut in the middle if it does not fit the model's context.
    text: str
    json_schema: dict[str, Any]
    max_tokens: int
