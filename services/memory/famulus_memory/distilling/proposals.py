"""What the model is asked, and the shape of what it proposes."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator

from famulus_common.contracts.knowledge import Lifetime

MOST_FACTS = 12
MAX_TOKENS = 900

_QUIT = "My brother Ivo has quit Lumen Books."
_EXAMPLES = {
    f"{_QUIT} I keep bees. Lovely day!": [
        (_QUIT, "me", "brother", "Ivo", "is"),
        (_QUIT, "Ivo", "works_at", "Lumen Books", "ended"),
        ("I keep bees.", "me", "keeps", "bees", "is"),
    ],
    "I'm so sleepy today.": [],
}


def _example(message: str, facts: Sequence[tuple[str, ...]]) -> str:
    fields = ("quote", "subject", "predicate", "object", "change")
    answer = {"facts": [dict(zip(fields, fact, strict=True)) for fact in facts]}
    return f"Message: {message}\n{json.dumps(answer, separators=(',', ':'))}"


INSTRUCTION = "\n".join(
    [
        "List the lasting facts that the user states in the message, about themself or the people and things"
        " in their life. Leave out passing moods, opinions about the world, wishes and anything not stated."
        " Often there are none.",
        "quote: the sentence that states it, copied exactly.",
        'subject: "me" for the user, else the name.',
        "predicate: in snake_case. Use these where they fit: lives_in, works_at, works_as, birthday,"
        " allergic_to, diet, speaks, drives, owns, likes, dislikes, plays, or a relation such as sister,"
        " friend, dentist or cat.",
        "object: the value, in the message's own words.",
        'change: "is", or "ended" if it has stopped being true, or "correction" if it mends a mistake.',
        "A plan or decision is a note, not a fact.",
        *(_example(message, facts) for message, facts in _EXAMPLES.items()),
    ]
)


def _or_default(default: Any) -> WrapValidator:
    """A weak model's slip in a detail must not cost the fact."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except ValidationError:
            return default

    return WrapValidator(validate)


class _Proposed(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, str_max_length=2000)


class ProposedFact(_Proposed):
    quote: str
    subject: str
    predicate: str
    object: str
    change: Annotated[Literal["is", "ended", "correction"], _or_default("is")] = "is"
    wrong: Annotated[str, _or_default("")] = Field("", description="In a correction, the mistaken value.")
    object_kind: Annotated[
        Literal["person", "pet", "place", "organisation", "thing"], _or_default("thing")
    ] = "thing"
    lifetime: Annotated[Lifetime, _or_default("permanent")] = "permanent"
    confidence: Annotated[float, Field(ge=0, le=1), _or_default(0.8)] = 0.8
    tags: Annotated[list[str], _or_default([])] = []


class ProposedNote(_Proposed):
    quote: str
    keywords: Annotated[list[str], _or_default([])] = []


class Proposals(_Proposed):
    facts: list[ProposedFact] = Field(max_length=MOST_FACTS)
    notes: list[ProposedNote] = Field([], max_length=2)


def _plain(schema: Any) -> Any:
    """Titles are tokens that say nothing."""
    if isinstance(schema, dict):
        return {key: _plain(value) for key, value in schema.items() if key not in ("title", "default")}
    return schema


SCHEMA = _plain(Proposals.model_json_schema())
Item = TypeVar("Item", bound=BaseModel)


def read_proposals(answer: dict[str, Any]) -> Proposals | None:
    """Keeps the items that are well formed. None if the answer as a whole is of no use."""
    listed = answer.get("facts")
    if not isinstance(listed, list):
        return None
    facts = _valid(ProposedFact, listed)
    if listed and not facts:
        return None
    return Proposals(facts=facts[:MOST_FACTS], notes=_valid(ProposedNote, answer.get("notes"))[:2])


def _valid(shape: type[Item], items: object) -> list[Item]:
    found = []
    for item in items if isinstance(items, list) else []:
        with suppress(ValidationError):
            found.append(shape.model_validate(item))
    return found
