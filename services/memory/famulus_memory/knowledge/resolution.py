"""Decides which entity a name means, and lets the owner set that right."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from famulus_common.database import Connection
from famulus_common.errors import Invalid
from famulus_memory.knowledge import entities, facts, ledger, predicates
from famulus_memory.knowledge.entities import OWNER_ID
from famulus_memory.knowledge.predicates import FAMILY, ROLE_WORDS, ROLES

_ROLE_AND_NAME = re.compile(
    rf"(?:(?:my|our|the user's|user's) )?(?:\w+ )??({ROLE_WORDS})\b,?\s*(.*)", re.IGNORECASE
)


@dataclass(frozen=True)
class Mention:
    name: str
    kind: str = "thing"
    # What it is to `holder`, which tells it from a namesake.
    role: str | None = None
    holder: int = OWNER_ID

    @property
    def nameless(self) -> bool:
        """As "Mum" and "sister" are."""
        return self.name.casefold() in ROLES


def mention_of(written: str, kind: str = "thing") -> Mention:
    """Reads "my sister Edda" as Edda, with a role."""
    written = re.sub(r"['’]s$", "", written.strip())
    if (match := _ROLE_AND_NAME.fullmatch(written)) and (not match[2] or match[2][0].isupper()):
        possessed = match.start(1) == 0 or written.lower().startswith(("my ", "our ", "user", "the user"))
        if possessed:
            role = ROLES[match[1].lower()]
            return Mention(match[2] or match[1].capitalize(), predicates.object_kind(role) or kind, role)
    return Mention(re.sub(r"^(?:my|our|the|an?) (?=\w)", "", written, flags=re.IGNORECASE), kind)


def object_mention(predicate: str, value: str, kind: str = "thing") -> Mention | None:
    """None for a plain value, such as a date or a whole clause."""
    known = predicates.object_kind(predicate)
    if known is None or len(value.split()) > entities.LONGEST_NAME or not value[0].isalpha():
        return None
    if entities.is_owner(value) and value.casefold() not in ("me", "myself"):
        return None
    if predicate in ROLES:
        return Mention(mention_of(value).name, known, predicate)
    return Mention(value, kind if known == "thing" else known)


def candidates(db: Connection, mention: Mention) -> list[int]:
    """One means that code is sure, none that it is new, and several that only the wording can tell."""
    if mention.nameless or (mention.role and not entities.called(db, mention.name)):
        query = (
            "SELECT DISTINCT object_entity FROM statement WHERE subject = ? AND predicate = ?"
            " AND trust != 'rejected' AND object_entity IS NOT NULL"
        )
        holders = [entity for (entity,) in db.execute(query, (mention.holder, mention.role))]
        # "My sister" can be any known sister, but "my sister Edda" only one who had no name yet.
        return [one for one in holders if mention.nameless or entities.name_of(db, one).casefold() in ROLES]
    namesakes = [one for one in entities.called(db, mention.name) if not ruled_out(db, one, mention)]
    wanted = (mention.holder, mention.role)
    return [one for one in namesakes if wanted in map(tuple, entities.roles(db, one))] or namesakes


def ruled_out(db: Connection, entity: int, mention: Mention) -> bool:
    kind = db.execute("SELECT kind FROM entity WHERE id = ?", (entity,)).fetchone()[0]
    if "thing" not in (kind, mention.kind) and kind != mention.kind:
        return True
    held = {role for holder, role in entities.roles(db, entity) if holder == mention.holder}
    if not mention.role or not held or mention.role in held:
        return False
    compatible = {"partner", "child", "pet"} & (held | {mention.role})
    return not compatible and bool(FAMILY & (held | {mention.role}))


def resolve(db: Connection, mention: Mention, chosen: int | None = None) -> int:
    """The entity, made if need be. Of several that fit, the one last spoken of."""
    if entities.is_owner(mention.name):
        return OWNER_ID
    fitting = [chosen] if chosen else candidates(db, mention)
    if not fitting:
        return entities.create(db, mention.name, mention.kind)
    last_said = "SELECT coalesce(max(said_at), 0) FROM statement WHERE subject = ?1 OR object_entity = ?1"
    entity = max(fitting, key=lambda one: float(db.execute(last_said, (one,)).fetchone()[0]))
    db.execute("UPDATE entity SET kind = ? WHERE id = ? AND kind = 'thing'", (mention.kind, entity))
    if not mention.nameless:
        entities.add_alias(db, entity, mention.name)
        if entities.name_of(db, entity).casefold() in ROLES:
            db.execute("UPDATE entity SET name = ? WHERE id = ?", (mention.name, entity))
            db.execute("UPDATE statement SET object = ? WHERE object_entity = ?", (mention.name, entity))
            _settle_all(db, _slots(db, entity))
    return entity


def entered_subject(db: Connection, reference: str) -> int:
    """A subject that the owner typed, which is never guessed at."""
    if entities.is_id(reference) or entities.called(db, reference):
        entity = entities.the_one(db, reference)
        if reference[0].isupper():
            db.execute("UPDATE entity SET kind = 'person' WHERE id = ? AND kind = 'thing'", (entity,))
        return entity
    mention = mention_of(reference, "person" if reference[0].isupper() else "thing")
    if mention.role and len(fitting := candidates(db, mention)) == 1:
        return resolve(db, mention, fitting[0])
    return entities.create(db, reference, mention.kind)


def merge(db: Connection, entity: int, into: int) -> None:
    if entity in (into, OWNER_ID):
        raise Invalid(
            "These cannot be merged.", "Give two different entities; the owner can only be the second."
        )
    slots = _slots(db, entity)
    db.execute("UPDATE statement SET subject = ? WHERE subject = ?", (into, entity))
    db.execute("UPDATE statement SET object_entity = ? WHERE object_entity = ?", (into, entity))
    db.execute("UPDATE OR IGNORE alias SET entity = ? WHERE entity = ?", (into, entity))
    db.execute("UPDATE OR IGNORE mention SET entity = ? WHERE entity = ?", (into, entity))
    # Facts move along, so that they keep their ids.
    db.execute("UPDATE fact SET subject = ? WHERE subject = ?", (into, entity))
    _settle_all(db, slots | _slots(db, into))
    db.execute("DELETE FROM entity WHERE id = ?", (entity,))


def split(db: Connection, entity: int, fact_ids: Sequence[str], name: str | None) -> int:
    rows = [facts.find(db, fact) for fact in fact_ids]
    if strangers := [str(row["id"]) for row in rows if entity not in (row["subject"], row["object_entity"])]:
        raise Invalid(
            f"Fact {strangers[0]} is not about that entity.", "`famulus memory timeline NAME` lists them."
        )
    if entity == OWNER_ID and not name:
        raise Invalid("Facts taken from the owner need someone to be about.", "Give the new name.")
    old = db.execute("SELECT name, kind FROM entity WHERE id = ?", (entity,)).fetchone()
    other, slots = entities.create(db, name or old["name"], old["kind"]), _slots(db, entity)
    if name and entities.name_key(name) != entities.name_key(old["name"]):
        db.execute("DELETE FROM alias WHERE entity = ? AND key = ?", (entity, entities.name_key(name)))
    for row in rows:
        if row["subject"] == entity:
            db.execute("UPDATE statement SET subject = ? WHERE fact = ?", (other, row["id"]))
            db.execute("UPDATE fact SET subject = ? WHERE id = ?", (other, row["id"]))
        else:
            query = "UPDATE statement SET object_entity = ?, object = coalesce(?, object) WHERE fact = ?"
            db.execute(query, (other, name, row["id"]))
        db.execute(
            "UPDATE OR IGNORE mention SET entity = ? WHERE entity = ?"
            " AND message IN (SELECT message FROM statement WHERE fact = ?)",
            (other, entity, row["id"]),
        )
    _settle_all(db, slots | _slots(db, other))
    entities.drop_unused(db)
    return other


def _slots(db: Connection, entity: int) -> set[tuple[int, str]]:
    query = "SELECT subject, predicate FROM statement WHERE subject = ?1 OR object_entity = ?1"
    return {(subject, predicate) for subject, predicate in db.execute(query, (entity,))}


def _settle_all(db: Connection, slots: set[tuple[int, str]]) -> None:
    for subject, predicate in slots:
        ledger.settle(db, subject, predicate)
