"""Asks for JSON of a given shape, and reads it out of whatever the model wrote."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import json_repair
from pydantic import BaseModel, RootModel

from famulus_agent.llm.dialect import Request
from famulus_agent.llm.errors import ModelError
from famulus_agent.llm.shapes import ChatMessage, Completion, Json
from famulus_agent.llm.tools import self_contained

Shape = TypeVar("Shape", bound=BaseModel)


def json_request(model: str, messages: Sequence[ChatMessage], schema: Json, max_tokens: int) -> Request:
    schema = self_contained(schema)
    # Said in words too, since a server may ignore `response_format` or keep it from the model.
    written = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    instruction = {"role": "system", "content": f"Answer with only a JSON object of this schema: {written}"}
    return Request(model, [*messages, instruction], max_tokens, schema=schema)


def read_json(completion: Completion, shape: type[Shape]) -> Shape:
    with suppress(ValueError, RecursionError):
        for candidate in _candidates(completion.text):
            with suppress(ValueError):
                return shape.model_validate(candidate)
    raise bad_output(completion.model)


def read_object(completion: Completion) -> Json:
    return read_json(completion, RootModel[Json]).root


def bad_output(model: str) -> ModelError:
    return ModelError(
        f"{model} did not answer with the JSON that was asked for.",
        "Set FAMULUS_LLM_BACKGROUND_MODEL to a stronger model.",
        code="model.bad_output",
    )


def _candidates(text: str) -> Iterator[object]:
    found = json_repair.loads(text)
    yield found
    # Prose with several objects in it is repaired to a list, and the last is usually the answer.
    if isinstance(found, list):
        yield from reversed(found)
