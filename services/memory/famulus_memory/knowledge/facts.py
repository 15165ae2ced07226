"""Facts as the owner and the model see them."""

import json
import sqlite3
import time
from collections.abc import Collection
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from famulus_common.contracts.knowledge import Change, Fact, Source
from famulus_common.database import Connection
from famulus_common.errors import NotFound
from famulus_memory.knowledge import entities, predicates

BELIEVED = "trust IN ('stated', 'trusted') AND NOT retracted"
HOLDS_AT = "coalesce(valid_from, ?1) <= ?1 AND (valid_to IS NULL OR valid_to > ?1)"

Row = sqlite3.Row


def find(db: Connection, fact: str | int) -> Row:
    row: Row | None = db.execute("SELECT * FROM fact WHERE id = ?", (str(fact).removeprefix("#"),)).fetchone()
    if row is None:
        raise NotFound(f"There is no fact {fact}.", "`famulus memory list` shows their ids.")
    return row


def sentence(db: Connection, row: Row) -> str:
    return _sentence(row, entities.name_of(db, row["subject"]))


def _sentence(row: Row, name: str) -> str:
    subject = "User" if row["subject"] == entities.OWNER_ID else name
    return predicates.sentence(subject, row["predicate"], row["object"])


def view(db: Connection, row: Row, zone: ZoneInfo) -> Fact:
    return views(db, [row], zone)[0]


def views(db: Connection, rows: Collection[Row], zone: ZoneInfo) -> list[Fact]:
    sources = _sources(db, [row["id"] for row in rows], zone)
    names = {entity: entities.name_of(db, entity) for entity in {row["subject"] for row in rows}}
    found = []
    for row in rows:
        fields = dict(zip(row.keys(), row, strict=True))
        for key in ("valid_from", "valid_to", "learnt_at", "retired_at"):
            fields[key] = None if fields[key] is None else datetime.fromtimestamp(fields[key], zone)
        name = names[row["subject"]]
        fields.update(
            subject=name, text=_sentence(row, name), tags=json.loads(row["tags"]), sources=sources[row["id"]]
        )
        found.append(Fact.model_validate(fields))
    return found


def _sources(db: Connection, ids: list[int], zone: ZoneInfo) -> dict[int, list[Source]]:
    sources: dict[int, list[Source]] = {fact: [] for fact in ids}
    for fact, message, quote, at in db.execute(
        "SELECT fact, message.id, quote, said_at FROM statement LEFT JOIN message ON message = number"
        " WHERE fact IN (SELECT value FROM json_each(?)) ORDER BY said_at, statement.id",
        (json.dumps(ids),),
    ):
        sources[fact].append(Source(message=message, quote=quote, at=datetime.fromtimestamp(at, zone)))
    return sources


def where(db: Connection, zone: ZoneInfo, condition: str, *values: object) -> list[Fact]:
    rows = db.execute(f"SELECT * FROM fact WHERE {condition} ORDER BY valid_from, id", values).fetchall()
    return views(db, rows, zone)


def believed_among(db: Connection, zone: ZoneInfo, ids: list[int]) -> list[Fact]:
    return where(db, zone, f"{BELIEVED} AND id IN (SELECT value FROM json_each(?))", json.dumps(ids))


def dated(fact: Fact, now: datetime) -> str:
    """The sentence with when it held, and whose word it rests on."""
    start, end = fact.valid_from, fact.valid_to
    if end and end <= now:
        when = f"no longer: {f'from {start.date()} ' if start else ''}until {end.date()}"
    elif start and start > now:
        when = f"not yet: from {start.date()}"
    else:
        # A date that was not given says only that it held by then.
        word = "as of" if start and any(source.at == start for source in fact.sources) else "from"
        limits = [f"{word} {start.date()}" if start else "", f"until {end.date()}" if end else ""]
        when = ", ".join(filter(None, limits))
    trust = "confirmed" if fact.trust == "trusted" else "stated"
    return f"{fact.text} ({trust}; {when})" if when else f"{fact.text} ({trust})"


def why(fact: Fact) -> str:
    source = fact.sources[0]
    origin = (
        f'Said on {source.at.date()}: "{source.quote}"' if source.quote else f"Entered on {source.at.date()}."
    )
    return f"{origin} Replaced: {fact.replaced}." if fact.replaced else origin


def change_view(row: Row, zone: ZoneInfo) -> Change:
    return Change(id=row["id"], text=row["text"], at=datetime.fromtimestamp(row["at"], zone))


def counts(db: Connection) -> dict[str, Any]:
    row = db.execute(
        f"SELECT (SELECT count(*) FROM fact WHERE {BELIEVED} AND {HOLDS_AT}) AS facts,"
        " (SELECT count(*) FROM note WHERE trust != 'proposed') AS notes,"
        " (SELECT count(*) FROM fact WHERE trust = 'proposed')"
        " + (SELECT count(*) FROM note WHERE trust = 'proposed') AS awaiting_review,"
        " (SELECT count(*) FROM job WHERE parked IS NULL) AS awaiting_distilling",
        (time.time(),),
    ).fetchone()
    return dict(row)
