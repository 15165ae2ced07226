"""Stores statements, and keeps the facts in step with them, inside the caller's transaction."""

import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from famulus_common.contracts.knowledge import Lifetime, Trust
from famulus_common.database import Connection
from famulus_memory.knowledge import entities, predicates
from famulus_memory.knowledge.cards import delete_carded, replace_card
from famulus_memory.knowledge.timeline import ALWAYS, Kind, Said, Span, timeline

DAY = 86_400
LIFETIMES = {"session": DAY / 2, "week": 7 * DAY, "month": 31 * DAY, "permanent": None}
RECALLED = ("stated", "trusted")

Row = sqlite3.Row


@dataclass(frozen=True)
class Statement:
    subject: int
    predicate: str
    object: str
    object_entity: int | None
    said_at: float
    quote: str
    trust: Trust
    kind: Kind = "is"
    since: float | None = None
    ongoing: bool = True
    wrong: str | None = None
    message: int | None = None
    doubt: str | None = None
    confidence: float = 1.0
    tags: Sequence[str] = ()
    lifetime: Lifetime = "permanent"


def add(db: Connection, statement: Statement) -> int:
    """Only stores it: `settle` must follow."""
    values = asdict(statement) | {"tags": json.dumps(list(statement.tags))}
    query = (
        f"INSERT INTO statement ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) RETURNING id"
    )
    return int(db.execute(query, list(values.values())).fetchone()[0])


def find(db: Connection, statement: int) -> Row:
    row: Row = db.execute("SELECT * FROM statement WHERE id = ?", (statement,)).fetchone()
    return row


def remove(db: Connection, statements: Sequence[int]) -> None:
    slots = db.execute(
        "DELETE FROM statement WHERE id IN (SELECT value FROM json_each(?)) RETURNING subject, predicate",
        (json.dumps(statements),),
    ).fetchall()
    for subject, predicate in {tuple(slot) for slot in slots}:
        settle(db, subject, predicate)
    entities.drop_unused(db)


def value_of(row: Row | dict[str, Any]) -> str:
    return f"#{row['object_entity']}" if row["object_entity"] else entities.value_key(row["object"])


def settle(db: Connection, subject: int, predicate: str) -> dict[int, Span]:
    """Work out a subject's facts of one predicate anew. Returns them by id; ids last as long as they can."""
    slot = (subject, predicate)
    rows = {
        row["id"]: row
        for row in db.execute("SELECT * FROM statement WHERE subject = ? AND predicate = ?", slot)
    }
    unclaimed = {
        row["id"]: row for row in db.execute("SELECT * FROM fact WHERE subject = ? AND predicate = ?", slot)
    }
    settled = {}
    for span in _spans(list(rows.values()), predicate):
        own = [rows[id_] for id_ in span.statements]
        old = min((row["fact"] for row in own if row["fact"] in unclaimed), default=None)
        columns = _columns(span, own, rows[span.replaced.statements[0]]["object"] if span.replaced else None)
        fact = _write(db, unclaimed.pop(old, None), {"subject": subject, "predicate": predicate} | columns)
        db.executemany(
            "UPDATE statement SET fact = ? WHERE id = ?",
            [(fact, row["id"]) for row in own if row["fact"] != fact],
        )
        settled[fact] = span
    for fact in unclaimed:
        _outdate_summaries(db, fact)
        delete_carded(db, "fact", "id = ?", fact)
    # A notice goes when its change no longer stands.
    db.executemany(
        "DELETE FROM change WHERE fact = ?"
        " AND (? OR (SELECT trust FROM statement WHERE statement.id = change.statement) = 'rejected')",
        [(fact, span.ended_by is None) for fact, span in settled.items()],
    )
    db.execute("UPDATE upkeep SET due = 1")
    return settled


def _spans(rows: list[Row], predicate: str) -> list[Span]:
    believed: list[Said] = []
    aside: dict[tuple[object, ...], Span] = {}
    for row in rows:
        if row["trust"] in RECALLED and not row["struck_by"]:
            wrong = _value_called(row["wrong"], rows) if row["wrong"] else None
            said = Said(
                row["id"], value_of(row), row["kind"], row["said_at"], row["since"], row["ongoing"], wrong
            )
            believed.append(said)
            continue
        # What is not believed ends nothing, and is shown on its own.
        key = (value_of(row), row["trust"], row["kind"] == "ended", row["struck_by"])
        when = row["said_at"] if row["since"] is None else row["since"]
        start, end = (ALWAYS, when) if row["kind"] == "ended" else (when, None)
        span = Span(key[0], start, [], end, retracted=bool(row["struck_by"]), ended_by=row["struck_by"])
        aside.setdefault(key, span).statements.append(row["id"])
    single, constant = predicates.is_single(predicate), predicates.is_constant(predicate)
    return [*timeline(believed, single=single, constant=constant), *aside.values()]


def _value_called(name: str, rows: list[Row]) -> str | None:
    key = entities.value_key(name)
    return next((value_of(row) for row in rows if entities.value_key(row["object"]) == key), None)


def _columns(span: Span, own: list[Row], replaced: str | None) -> dict[str, Any]:
    claims = [row for row in own if row["kind"] != "ended"] or own
    trust = "trusted" if any(row["trust"] == "trusted" for row in claims) else claims[0]["trust"]
    lifetime = max((row["lifetime"] for row in claims), key=list(LIFETIMES).index)
    end, lasts = span.end, LIFETIMES[lifetime]
    if end is None and lasts:
        end = max(row["said_at"] for row in claims) + lasts
    return {
        "object": claims[0]["object"],
        "object_entity": claims[0]["object_entity"],
        "valid_from": None if span.start == ALWAYS else span.start,
        "valid_to": end,
        "retracted": span.retracted,
        "replaced": replaced,
        "trust": trust,
        "doubt": claims[0]["doubt"] if trust == "proposed" else None,
        "confidence": max(row["confidence"] for row in claims),
        "tags": json.dumps(sorted({tag for row in claims for tag in json.loads(row["tags"])})),
        "lifetime": lifetime,
        "retired_at": time.time() if span.retracted or span.end is not None else None,
    }


def _write(db: Connection, old: Row | None, columns: dict[str, Any]) -> int:
    text = None
    if columns["trust"] in RECALLED and not columns["retracted"]:
        # In the first person, as the owner will ask.
        subject = "I" if columns["subject"] == entities.OWNER_ID else entities.name_of(db, columns["subject"])
        text = predicates.sentence(subject, columns["predicate"], columns["object"]).replace("I's ", "My ")
    columns["card"] = replace_card(db, old["card"] if old else None, text)
    if old is None:
        columns |= {"learnt_at": time.time(), "salience_at": time.time()}
        query = (
            f"INSERT INTO fact ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) RETURNING id"
        )
        return int(db.execute(query, list(columns.values())).fetchone()[0])
    if columns["retired_at"] and old["retired_at"]:
        del columns["retired_at"]
    if changed := {name: value for name, value in columns.items() if old[name] != value}:
        assignments = ", ".join(f"{name} = ?" for name in changed)
        db.execute(f"UPDATE fact SET {assignments} WHERE id = ?", [*changed.values(), old["id"]])
        if changed.keys() & {"card", "valid_to"}:
            _outdate_summaries(db, old["id"])
    return int(old["id"])


def _outdate_summaries(db: Connection, fact: int) -> None:
    delete_carded(db, "summary", "id IN (SELECT summary FROM summary_source WHERE fact = ?)", fact)
