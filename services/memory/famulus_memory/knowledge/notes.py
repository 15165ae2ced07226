"""Notes: plans, decisions and ideas in the owner's own words, each linked to the ones it resembles."""

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from famulus_common.contracts.knowledge import Note, Trust
from famulus_common.database import Connection
from famulus_common.errors import NotFound
from famulus_memory.indexes import Indexes
from famulus_memory.knowledge.cards import delete_carded, replace_card
from famulus_memory.record import CARDS

MOST_LINKS = 3
RELATED_COSINE = 0.4
MOST_KEYWORDS = 8


def related(db: Connection, indexes: Indexes, text: str) -> dict[int, float]:
    """The notes most like a text, with how alike. None without vectors."""
    notes = dict(
        db.execute(
            "SELECT card, id FROM note WHERE card IS NOT NULL AND text != ? ORDER BY card", (text,)
        ).fetchall()
    )
    if not notes or not indexes.embedder:
        return {}
    cards, cosines = indexes.vectors.nearest(
        CARDS, indexes.embedder.query(text).vector, MOST_LINKS, np.array(list(notes))
    )
    return {
        notes[card]: cosine
        for card, cosine in zip(cards.tolist(), cosines.tolist(), strict=True)
        if cosine >= RELATED_COSINE
    }


def add(
    db: Connection,
    text: str,
    keywords: Sequence[str],
    at: float,
    trust: Trust,
    message: int | None,
    links: Mapping[int, float],
) -> int:
    if same := db.execute("SELECT id, trust FROM note WHERE text = ? COLLATE NOCASE", (text,)).fetchone():
        note = int(same["id"])
        db.execute("UPDATE note SET refreshed_at = ? WHERE id = ?", (time.time(), note))
        if trust == "trusted":
            db.execute("UPDATE note SET trust = 'trusted' WHERE id = ?", (note,))
    else:
        note = db.execute(
            "INSERT INTO note (text, keywords, at, refreshed_at, trust, message)"
            " VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
            (text, json.dumps(keywords[:MOST_KEYWORDS]), at, time.time(), trust, message),
        ).fetchone()[0]
    link(db, note, links)
    return note


def link(db: Connection, note: int, links: Mapping[int, float]) -> None:
    """Links go both ways, and refresh the other note: it is found by this one's keywords from now on."""
    for other, strength in links.items():
        if (
            other != note
            and db.execute("UPDATE note SET refreshed_at = ? WHERE id = ?", (time.time(), other)).rowcount
        ):
            db.executemany(
                "INSERT OR REPLACE INTO link VALUES (?, ?, ?)",
                [(note, other, strength), (other, note, strength)],
            )
            _write_card(db, other)
    _write_card(db, note)
    db.execute("UPDATE upkeep SET due = 1")


def judge(db: Connection, note: str, approve: bool) -> None:
    id_ = find(db, note)["id"]
    if approve:
        db.execute("UPDATE note SET trust = 'trusted' WHERE id = ?", (id_,))
        _write_card(db, id_)
    else:
        remove(db, [id_])


def remove(db: Connection, notes: Sequence[int]) -> None:
    """The notes that they were linked to lose their keywords."""
    among = "IN (SELECT value FROM json_each(?1))"
    others = db.execute(
        f"SELECT other FROM link WHERE note {among} AND other NOT {among}", (json.dumps(notes),)
    ).fetchall()
    delete_carded(db, "note", f"id {among}", json.dumps(notes))
    for (other,) in others:
        _write_card(db, other)


def find(db: Connection, note: str | int) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute("SELECT * FROM note WHERE id = ?", (note,)).fetchone()
    if row is None:
        raise NotFound(f"There is no note {note}.", "`famulus memory review` lists those that wait.")
    return row


def where(db: Connection, zone: ZoneInfo, condition: str, *values: object) -> list[Note]:
    links = "SELECT other FROM link WHERE note = ? ORDER BY strength DESC"
    return [
        Note(
            id=row["id"],
            text=row["text"],
            keywords=_keywords(db, row),
            at=datetime.fromtimestamp(row["at"], zone),
            trust=row["trust"],
            related=[other for (other,) in db.execute(links, (row["id"],))],
        )
        for row in db.execute(f"SELECT * FROM note WHERE {condition} ORDER BY id", values).fetchall()
    ]


def _keywords(db: Connection, row: sqlite3.Row) -> list[str]:
    """Borrowed ones are not stored with the note, so that they go when their own note does."""
    linked = db.execute(
        "SELECT keywords FROM link JOIN note ON id = other WHERE link.note = ? AND trust != 'proposed'"
        " ORDER BY strength DESC",
        (row["id"],),
    )
    lists = [row["keywords"], *(keywords for (keywords,) in linked)]
    return list(dict.fromkeys(word for keywords in lists for word in json.loads(keywords)))[:MOST_KEYWORDS]


def _write_card(db: Connection, note: int) -> None:
    row = find(db, note)
    text = None if row["trust"] == "proposed" else " ".join([row["text"], *_keywords(db, row)])
    db.execute("UPDATE note SET card = ? WHERE id = ?", (replace_card(db, row["card"], text), note))
