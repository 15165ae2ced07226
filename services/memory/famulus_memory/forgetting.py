"""Finds and erases a topic in memory's record: sentence by sentence, and all that was made of them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field

from famulus_common.contracts.forgetting import MOST_EXAMPLES, Erasure
from famulus_common.contracts.memory import ASSISTANT, OWNER
from famulus_common.database import Connection
from famulus_common.secrets import masked
from famulus_memory import record
from famulus_memory.knowledge import entities, facts, ledger, notes
from famulus_memory.knowledge.cards import delete_carded
from famulus_memory.knowledge.ledger import Statement
from famulus_memory.knowledge.predicates import ROLES
from famulus_search.sentences import sentences
from famulus_search.topics import Topic

_TITLED_NAME = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Miss|Prof)\.? [A-Z][\w'’-]+")
EXAMPLE_CHARS = 200


def widen(db: Connection, about: str) -> list[str]:
    """Adds the names of whoever the phrase stands for: the counsellor's, for "my counselling"."""
    topic, names = Topic([about]), []
    for row in db.execute("SELECT * FROM fact WHERE object_entity IS NOT NULL").fetchall():
        if (
            row["predicate"] in ROLES
            and row["subject"] == entities.OWNER_ID
            and topic.mentioned_in(row["predicate"])
        ):
            names += _aliases(db, row["object_entity"])
    for entity, name in db.execute("SELECT entity, name FROM alias").fetchall():
        if Topic([name]).mentioned_in(about) and topic.mentioned_in(name):
            names += _aliases(db, entity)
    said = db.execute("SELECT text FROM message WHERE space = ? AND speaker = ?", (record.MAIN, OWNER))
    for (text,) in said:
        for sentence in topic.sentences_in(text):
            # Only where the name stands right beside the phrase, as in "my counsellor, Dr Amory".
            names += [
                name[0] for name in _TITLED_NAME.finditer(sentence)
                if topic.mentioned_in(" ".join(sentence[: name.start()].split()[-2:]))
            ]  # fmt: skip
    wider = [
        name for name in dict.fromkeys(names) if not topic.mentioned_in(name) and name.casefold() not in ROLES
    ]
    return [about, *wider]


def _aliases(db: Connection, entity: int) -> list[str]:
    """Those that nobody else goes by: a namesake must not be forgotten too."""
    query = (
        "SELECT name FROM alias AS own WHERE entity = ?"
        " AND NOT EXISTS (SELECT 1 FROM alias WHERE key = own.key AND entity != own.entity)"
    )
    return [name for (name,) in db.execute(query, (entity,))]


@dataclass
class _Doomed:
    # What is left of each message, by its number.
    texts: dict[int, str] = field(default_factory=dict)
    speakers: list[str] = field(default_factory=list)
    statements: set[int] = field(default_factory=set)
    facts: dict[int, str] = field(default_factory=dict)
    notes: list[int] = field(default_factory=list)
    summaries: list[int] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)


def erase(db: Connection, phrases: list[str], *, preview: bool) -> Erasure:
    topic = Topic(phrases)
    doomed = _find(db, topic)
    counts = {
        "messages": len(doomed.texts),
        "facts": len(doomed.facts),
        "notes": len(doomed.notes),
        "summaries": len(doomed.summaries),
        "speakers": len(doomed.speakers),
    }
    examples = [*list(doomed.facts.values())[: MOST_EXAMPLES // 2], *doomed.sentences]
    if not preview:
        _erase(db, topic, doomed)
    return Erasure(
        counts={name: count for name, count in counts.items() if count},
        examples=[masked(text)[:EXAMPLE_CHARS] for text in list(dict.fromkeys(examples))[:MOST_EXAMPLES]]
        if preview
        else [],
    )


def _find(db: Connection, topic: Topic) -> _Doomed:
    doomed = _Doomed()
    named = {
        entity for entity, name in db.execute("SELECT entity, name FROM alias") if topic.mentioned_in(name)
    }
    named.discard(entities.OWNER_ID)
    statements = db.execute("SELECT * FROM statement").fetchall()
    # "She works at the bank" does not name her, but its fact does.
    quotes: dict[int | None, set[str]] = defaultdict(set)
    for row in statements:
        about = [
            facts.sentence(db, row),
            row["quote"],
            row["wrong"] or "",
            row["doubt"] or "",
            *json.loads(row["tags"]),
        ]
        if named & {row["subject"], row["object_entity"]} or any(map(topic.mentioned_in, about)):
            doomed.statements.add(row["id"])
            quotes[row["message"]].add(row["quote"])

    speakers = set()
    for number, speaker, text in db.execute("SELECT number, speaker, text FROM message"):
        speakers.add(speaker)
        left = topic.removed_from(text)
        for quote in filter(None, quotes.get(number, ())):
            left = left.replace(quote, "").strip()
        if left != text:
            doomed.texts[number] = left
            if len(doomed.sentences) < MOST_EXAMPLES:
                doomed.sentences += [sentence for sentence in sentences(text) if sentence not in left]
    doomed.speakers = [name for name in speakers - {OWNER, ASSISTANT} if topic.mentioned_in(name)]

    for row in statements:
        # No fact may outlive its quote.
        if row["message"] in doomed.texts and row["quote"] not in masked(doomed.texts[row["message"]]):
            doomed.statements.add(row["id"])
    surviving = {row["fact"] for row in statements if row["id"] not in doomed.statements}
    doomed.facts = {
        row["fact"]: facts.sentence(db, row) for row in statements if row["fact"] not in surviving
    }
    for row in db.execute("SELECT * FROM note"):
        unquoted = row["message"] in doomed.texts and row["text"] not in doomed.texts[row["message"]]
        if unquoted or topic.mentioned_in(row["text"]):
            doomed.notes.append(row["id"])
            doomed.sentences.append(row["text"])
    for summary, text, sources in db.execute(
        "SELECT id, text, json_group_array(fact) FROM summary JOIN summary_source ON summary = id GROUP BY id"
    ):
        if topic.mentioned_in(text) or doomed.facts.keys() & json.loads(sources):
            doomed.summaries.append(summary)
    return doomed


def _erase(db: Connection, topic: Topic, doomed: _Doomed) -> None:
    for number, left in doomed.texts.items():
        record.rewrite(db, number, left)
    for number, speaker in enumerate(doomed.speakers, 1):
        db.execute("UPDATE message SET speaker = ? WHERE speaker = ?", (f"someone {number}", speaker))
    delete_carded(db, "summary", "id IN (SELECT value FROM json_each(?))", json.dumps(doomed.summaries))
    notes.remove(db, doomed.notes)
    ledger.remove(db, list(_keeping_the_past_past(db, doomed.statements)))
    for table, column, key in (("change", "text", "id"), ("alias", "name", "rowid")):
        rows = db.execute(f"SELECT {key}, {column} FROM {table}").fetchall()
        db.executemany(
            f"DELETE FROM {table} WHERE {key} = ?", [(id_,) for id_, text in rows if topic.mentioned_in(text)]
        )


def _keeping_the_past_past(db: Connection, doomed: set[int]) -> set[int]:
    """Forgetting a move must not make the old home current again, nor a correction revive its mistake."""
    rows = [ledger.find(db, statement) for statement in doomed]
    for subject, predicate in {(row["subject"], row["predicate"]) for row in rows}:
        for fact, span in ledger.settle(db, subject, predicate).items():
            if span.ended_by in doomed and not doomed.issuperset(span.statements):
                if span.retracted:
                    doomed = doomed.union(span.statements)
                    continue
                row = facts.find(db, fact)
                held = {
                    name: row[name] for name in ("subject", "predicate", "object", "object_entity", "trust")
                }
                ledger.add(
                    db, Statement(**held, said_at=row["valid_to"], quote="", kind="ended", ongoing=False)
                )
    return doomed


def clear(db: Connection, *, confirm: bool) -> dict[str, int]:
    tables = {
        "messages": f"message WHERE space = {record.MAIN} AND traits != 0",
        "facts": "fact",
        "notes": "note",
    }
    counts = {name: db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0] for name, rows in tables.items()}
    if confirm:
        for table in ("summary", "note", "fact"):
            delete_carded(db, table, "true")
        db.execute("DELETE FROM statement")
        db.execute("DELETE FROM alias")
        entities.drop_unused(db)
        record.empty_space(db, record.MAIN)
    return counts
