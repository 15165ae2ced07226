"""Names that code cannot place by alias: close spellings by their vectors, and the model for the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from famulus_common.database import Connection
from famulus_memory.knowledge import entities, facts, resolution
from famulus_memory.knowledge.entities import OWNER_ID
from famulus_memory.knowledge.resolution import Mention
from famulus_search.ports import Floats

# People are never merged on spelling alone: Erik and Erika are close.
SAME_COSINE, ALIKE_COSINE = 0.95, 0.75
MOST_CANDIDATES = 4

INSTRUCTION = (
    "For each name in the user's message, choose the id of the known entity that it means. "
    "Choose 0 if it means none of them, or if the message does not show which."
)
SCHEMA = {
    "type": "object",
    "properties": {
        "choices": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"name": {"type": "string"}, "id": {"type": "integer"}},
                "required": ["name", "id"],
            },
        }
    },
    "required": ["choices"],
}


@dataclass(frozen=True)
class Unsure:
    mention: Mention
    # A description of each, by id.
    candidates: dict[int, str]


def sort_out(
    db: Connection, named: Sequence[Mention], embed: Callable[[str], Floats] | None
) -> tuple[dict[Mention, int], list[Unsure]]:
    """The mentions that a vector settles, and those to ask the model about."""
    settled, unsure = {}, []
    for mention in dict.fromkeys(named):
        fitting = resolution.candidates(db, mention)
        if len(fitting) == 1 or entities.is_owner(mention.name):
            continue
        if not fitting and mention.kind != "thing" and not mention.nameless:
            alike = _alike(db, mention, embed)
            if mention.kind not in ("person", "pet") and alike and max(alike.values()) >= SAME_COSINE:
                settled[mention] = max(alike, key=alike.__getitem__)
                continue
            fitting = sorted(alike, key=alike.__getitem__, reverse=True)
        if fitting:
            unsure.append(Unsure(mention, {one: _described(db, one) for one in fitting[:MOST_CANDIDATES]}))
    return settled, unsure


def question(message: str, unsure: Sequence[Unsure]) -> str:
    lines = [f"Message: {message}"]
    for one in unsure:
        lines += [
            f"\nName: {one.mention.name}",
            *(f"{id_}: {known}" for id_, known in one.candidates.items()),
        ]
    return "\n".join(lines)


def read_choices(answer: dict[str, Any], unsure: Sequence[Unsure]) -> dict[Mention, int]:
    """Only an id that was offered for that name counts."""
    listed = answer.get("choices")
    choices = [choice for choice in listed if isinstance(choice, dict)] if isinstance(listed, list) else []
    return {
        one.mention: offered
        for one in unsure
        for offered in one.candidates
        if any(choice.get("name") == one.mention.name and choice.get("id") == offered for choice in choices)
    }


def _alike(db: Connection, mention: Mention, embed: Callable[[str], Floats] | None) -> dict[int, float]:
    own = set(entities.name_key(mention.name).split())
    alike = {}
    for entity, name in db.execute(
        "SELECT id, name FROM entity WHERE kind = ? AND id != ?", (mention.kind, OWNER_ID)
    ).fetchall():
        other = set(entities.name_key(name).split())
        cosine = float(embed(mention.name) @ embed(name)) if embed else 0.0
        is_part = entities.one_is_fuller(mention.name, name)
        # Edda Lind may be Edda, and is not Edda Berg.
        is_another = mention.kind == "person" and own & other and not is_part
        if (is_part or cosine >= ALIKE_COSINE) and not (
            is_another or resolution.ruled_out(db, entity, mention)
        ):
            alike[entity] = cosine
    return alike


def _described(db: Connection, entity: int) -> str:
    rows = db.execute(
        f"SELECT * FROM fact WHERE (subject = ?1 OR object_entity = ?1) AND {facts.BELIEVED}"
        " ORDER BY id DESC LIMIT 4",
        (entity,),
    ).fetchall()
    return "; ".join([entities.name_of(db, entity), *(facts.sentence(db, row) for row in rows)])
