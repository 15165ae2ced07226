"""Who and what the facts are about, and the names that each goes by."""

import json
import re
import sqlite3
from collections.abc import Iterator

from famulus_common.contracts.knowledge import Entity
from famulus_common.database import Connection
from famulus_common.errors import Conflict, NotFound
from famulus_memory.knowledge.predicates import ROLES
from famulus_memory.patterns import ORDINAL_ENDING
from famulus_search.analysis import terms, words

OWNER_ID = 1
OWNER_WORDS = frozenset({"me", "i", "my", "myself", "we", "us", "user", "the user", "owner", "the owner"})
LONGEST_NAME = 4

_ARTICLES = frozenset({"a", "an", "the"})
# C++ is not C#, nor is -5 the same as 5.
_SIGN = re.compile(r"[+#$€£¥₹%]|(?<!\w)-(?=\d)|(?<=\w)-$")
_LEGAL_FORM = re.compile(r"(?<=\w),? (?:ltd|limited|inc|llc|plc|gmbh)\.?$", re.IGNORECASE)
_PLURAL = re.compile(r"(?<=[^\W\d]{3})(?<![su])s$")


def name_key(name: str) -> str:
    """Equal for "Cashews" and "the cashew". Names are not stemmed further: Julie is not Julia."""
    kept = [_PLURAL.sub("", word) for word in words(_LEGAL_FORM.sub("", name)) if word not in _ARTICLES]
    return " ".join(kept) + "".join(_SIGN.findall(name)) if kept else name.casefold().strip()


def value_key(value: str) -> str:
    """Equal for "24 May" and "May 24th"."""
    parts = name_key(ORDINAL_ENDING.sub("", value.lower()).replace(" of ", " ")).split()
    return " ".join(sorted(parts, key=lambda part: not part.isdigit()) if len(parts) == 2 else parts)


def one_is_fuller(name: str, other: str) -> bool:
    """As "Edda Lind" is beside "Edda"."""
    ones, others = set(name_key(name).split()), set(name_key(other).split())
    return ones < others or others < ones


def is_owner(name: str) -> bool:
    return name.casefold().strip() in OWNER_WORDS and name != "US"


def name_keys(text: str) -> Iterator[str]:
    """The key of every run of words that could be a name."""
    found = [_PLURAL.sub("", word) for word in words(text) if word not in _ARTICLES]
    for start in range(len(found)):
        for end in range(start + 1, min(start + LONGEST_NAME, len(found)) + 1):
            yield " ".join(found[start:end])


def create(db: Connection, name: str, kind: str) -> int:
    entity: int = db.execute(
        "INSERT INTO entity (name, kind) VALUES (?, ?) RETURNING id", (name, kind)
    ).fetchone()[0]
    add_alias(db, entity, name)
    return entity


def add_alias(db: Connection, entity: int, name: str) -> None:
    db.execute("INSERT OR IGNORE INTO alias VALUES (?, ?, ?)", (name_key(name), entity, name))


def called(db: Connection, name: str) -> list[int]:
    if is_owner(name):
        return [OWNER_ID]
    rows = db.execute(
        "SELECT id, kind, alias.name FROM alias JOIN entity ON id = entity WHERE key = ? ORDER BY id",
        (name_key(name),),
    )
    # A person's name has no plural: Andreas is not Andrea.
    return [id_ for id_, kind, alias in rows if kind != "person" or words(alias)[-1:] == words(name)[-1:]]


def named_in(db: Connection, text: str) -> list[int]:
    query = "SELECT DISTINCT entity FROM alias WHERE key IN (SELECT value FROM json_each(?))"
    # A shop called "Next" is not mentioned by every "next".
    keys = [key for key in set(name_keys(text)) if terms(key)]
    return [entity for (entity,) in db.execute(query, (json.dumps(keys),))]


def is_id(reference: str) -> bool:
    return bool(re.fullmatch(r"#[0-9]{1,15}", reference))


def matching(db: Connection, reference: str) -> list[int]:
    """By a name, or by `#ID`."""
    if is_id(reference):
        return [entity for (entity,) in db.execute("SELECT id FROM entity WHERE id = ?", (reference[1:],))]
    return called(db, reference)


def the_one(db: Connection, reference: str) -> int:
    found = matching(db, reference)
    if not found:
        raise NotFound(
            f"Memory knows nobody and nothing called {reference}.", "`famulus memory people` lists them."
        )
    if len(found) > 1:
        choices = "; ".join(
            f"#{one}: {', '.join(relations(db, one)) or 'no relation known'}" for one in found
        )
        raise Conflict(
            f"{len(found)} are called {reference} ({choices}).", "Give one as #ID.", code="ambiguous"
        )
    return found[0]


def name_of(db: Connection, entity: int) -> str:
    return str(db.execute("SELECT name FROM entity WHERE id = ?", (entity,)).fetchone()[0])


def roles(db: Connection, entity: int) -> list[sqlite3.Row]:
    """What it is to whom."""
    query = (
        "SELECT DISTINCT subject, predicate FROM statement WHERE object_entity = ? AND trust != 'rejected'"
    )
    return [row for row in db.execute(query, (entity,)) if row["predicate"] in ROLES]


def relations(db: Connection, entity: int) -> list[str]:
    return [
        f"your {role}" if subject == OWNER_ID else f"{name_of(db, subject)}'s {role}"
        for subject, role in roles(db, entity)
    ]


def view(db: Connection, entity: int) -> Entity:
    row = db.execute("SELECT * FROM entity WHERE id = ?", (entity,)).fetchone()
    aliases = db.execute("SELECT name FROM alias WHERE entity = ? AND name != ?", (entity, row["name"]))
    facts = db.execute(
        "SELECT count(*) FROM fact WHERE (subject = ?1 OR object_entity = ?1) AND trust != 'rejected'"
        " AND NOT retracted",
        (entity,),
    ).fetchone()[0]
    return Entity(**row, aliases=[name for (name,) in aliases], relations=relations(db, entity), facts=facts)


def listed(db: Connection, kind: str | None) -> list[Entity]:
    rows = db.execute("SELECT id FROM entity WHERE id != ? AND kind = coalesce(?, kind)", (OWNER_ID, kind))
    return sorted((view(db, entity) for (entity,) in rows.fetchall()), key=lambda one: -one.facts)


def drop_unused(db: Connection) -> None:
    db.execute(
        "DELETE FROM entity WHERE id != ? AND NOT EXISTS (SELECT 1 FROM statement WHERE subject = entity.id)"
        " AND NOT EXISTS (SELECT 1 FROM statement WHERE object_entity = entity.id)",
        (OWNER_ID,),
    )
