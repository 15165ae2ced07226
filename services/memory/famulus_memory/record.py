"""Reads and writes stored messages. Each function runs inside its caller's transaction."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from famulus_common.contracts.memory import Excerpt, NewMessage, SpaceStats
from famulus_common.database import Connection, Database
from famulus_common.errors import Invalid, NotFound
from famulus_memory.traits import Novelty, traits_of
from famulus_search.ports import Cursor, Entry, Key
from famulus_search.projection import Changes
from famulus_search.sentences import passage_spans

MAIN = 1


def state(db: Connection) -> sqlite3.Row:
    row: sqlite3.Row = db.execute("SELECT * FROM state").fetchone()
    return row


def spaces(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT name, id FROM space").fetchall())


def ensure_space(db: Connection, name: str) -> int:
    row = db.execute("SELECT id FROM space WHERE name = ?", (name,)).fetchone()
    return int((row or db.execute("INSERT INTO space (name) VALUES (?) RETURNING id", (name,)).fetchone())[0])


def add(db: Connection, space: int, messages: Iterable[NewMessage], zone: ZoneInfo) -> int:
    query = "SELECT substr(text, 1, ?) FROM message WHERE space = ? ORDER BY number DESC LIMIT ?"
    before = db.execute(query, (Novelty.CHARS, space, Novelty.MESSAGES)).fetchall()
    novelty = Novelty(text for (text,) in reversed(before))
    added = 0
    for message in messages:
        if db.execute("SELECT 1 FROM message WHERE space = ? AND id = ?", (space, message.id)).fetchone():
            continue
        text = message.text
        at = (message.at if message.at.tzinfo else message.at.replace(tzinfo=zone)).timestamp()
        number = db.execute(
            "INSERT INTO message (space, id, thread, speaker, at, traits, novelty, text)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                space,
                message.id,
                message.thread,
                message.speaker,
                at,
                int(traits_of(text)),
                novelty.of(text),
                text,
            ),
        ).lastrowid
        spans = [(number, *span) for span in passage_spans(text)]
        db.executemany("INSERT INTO passage (message, start, stop) VALUES (?, ?, ?)", spans)
        added += 1
    return added


def numbers(db: Connection, space: int, ids: Sequence[str]) -> list[int]:
    query = "SELECT number FROM message WHERE space = ? AND id IN (SELECT value FROM json_each(?))"
    return [number for (number,) in db.execute(query, (space, json.dumps(ids)))] if ids else []


def remove(db: Connection, space: int, ids: Sequence[str]) -> None:
    for number in numbers(db, space, ids):
        db.execute(
            "INSERT INTO removal (space, passage) SELECT ?, id FROM passage WHERE message = ?",
            (space, number),
        )
        db.execute("DELETE FROM message WHERE number = ?", (number,))


def remove_space(db: Connection, name: str) -> int:
    if (space := spaces(db).get(name)) is None:
        raise NotFound(f"There is no space called {name}.", "`famulus memory stats` lists them.")
    if space == MAIN:
        raise Invalid("The main space is the owner's own memory, and cannot be removed.")
    db.execute(
        "INSERT INTO removal (space, passage)"
        " SELECT space, passage.id FROM message JOIN passage ON message = number WHERE space = ?",
        (space,),
    )
    removed = db.execute("DELETE FROM message WHERE space = ?", (space,)).rowcount
    db.execute("DELETE FROM space WHERE id = ?", (space,))
    return removed


def messages(db: Connection, wanted: Sequence[int]) -> dict[int, sqlite3.Row]:
    query = "SELECT * FROM message WHERE number IN (SELECT value FROM json_each(?))"
    return {row["number"]: row for row in db.execute(query, (json.dumps(wanted),))}


def passages(db: Connection, wanted: Sequence[int]) -> list[Entry[str]]:
    query = "SELECT * FROM passage WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    return _with_text(db, db.execute(query, (json.dumps(wanted),)).fetchall())


def excerpt(db: Connection, wanted: Excerpt) -> str | None:
    row = db.execute(
        "SELECT text FROM message WHERE space = (SELECT id FROM space WHERE name = ?) AND id = ?",
        (wanted.space, wanted.id),
    ).fetchone()
    return row["text"][slice(*wanted.span)] if row else None


def last_passage(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM passage").fetchone()[0])


def passages_after(db: Connection, passage: int) -> int:
    return int(db.execute("SELECT count(*) FROM passage WHERE id > ?", (passage,)).fetchone()[0])


def space_stats(db: Connection) -> list[SpaceStats]:
    rows = db.execute(
        "SELECT name AS space, count(number) AS messages, count(DISTINCT thread) AS threads,"
        " datetime(min(at), 'unixepoch') || 'Z' AS first_at, datetime(max(at), 'unixepoch') || 'Z' AS last_at"
        " FROM space LEFT JOIN message ON message.space = space.id GROUP BY space.id"
    )
    return [SpaceStats(**row) for row in rows]


@dataclass(frozen=True)
class PassageFeed:
    """The record as its indexes follow it."""

    database: Database

    async def head(self) -> Cursor:
        query = "SELECT name, seq FROM sqlite_sequence"
        last = dict(await self.database.read(lambda db: db.execute(query).fetchall()))
        return Cursor(added=last.get("passage", 0), removed=last.get("removal", 0))

    async def changes(self, after: Cursor, limit: int) -> Changes:
        return await self.database.read(_changes, after, limit)


def _changes(db: Connection, after: Cursor, limit: int) -> Changes:
    added = db.execute(
        "SELECT * FROM passage WHERE id > ? ORDER BY id LIMIT ?", (after.added, limit)
    ).fetchall()
    removed = db.execute(
        "SELECT * FROM removal WHERE number > ? ORDER BY number", (after.removed,)
    ).fetchall()
    return Changes(
        _with_text(db, added),
        [Key(row["space"], row["passage"]) for row in removed],
        Cursor(
            after.source,
            added[-1]["id"] if added else after.added,
            removed[-1]["number"] if removed else after.removed,
        ),
    )


def _with_text(db: Connection, rows: Sequence[sqlite3.Row]) -> list[Entry[str]]:
    owners = messages(db, [row["message"] for row in rows])
    return [
        Entry(Key(owner["space"], row["id"]), owner["text"][row["start"] : row["stop"]])
        for row in rows
        for owner in [owners[row["message"]]]
    ]
