"""One whole recall, which runs in one reader thread."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from famulus_common.contracts.memory import (
    MAIN_SPACE,
    Gate,
    Hit,
    Recall,
    Recalled,
    RecallForTurn,
    TurnContext,
)
from famulus_common.database import Connection
from famulus_memory import record
from famulus_memory.indexes import Indexes
from famulus_memory.recall.gate import judge
from famulus_memory.recall.lookup import Lookup
from famulus_memory.recall.packing import pack
from famulus_memory.recall.ranking import Ranking, rank
from famulus_memory.recall.recent import asks_for_recent, recent_messages
from famulus_memory.shelf import Shelf
from famulus_search.arrays import locate

WHOLE_CHARS = 1000
RECENT_CHARS = 400


@dataclass(frozen=True)
class Searcher:
    indexes: Indexes
    zone: ZoneInfo
    budget: int

    def recall(self, db: Connection, shelf: Shelf, request: Recall) -> Recalled:
        visible = np.ones(shelf.size, np.bool_)
        if as_of := request.as_of:
            visible = (
                shelf.message["at"]
                <= (as_of if as_of.tzinfo else as_of.replace(tzinfo=self.zone)).timestamp()
            )
        lookup = Lookup(db, self.indexes, shelf, visible)
        hits = _hits(db, shelf, request.space, rank(lookup, request.query, request.limit))
        _, context = pack(
            hits, self.budget if request.budget_chars is None else request.budget_chars, self.zone
        )
        return Recalled(hits=hits[: request.limit], context=context, notices=lookup.notices)

    def for_turn(self, db: Connection, shelf: Shelf, request: RecallForTurn) -> TurnContext:
        if asks_for_recent(request.query):
            return self._recent(db, request)
        visible = np.ones(shelf.size, np.bool_)
        in_view = np.array(record.numbers(db, shelf.space, request.in_view), np.int64)
        visible[locate(shelf.message["number"], in_view)] = False
        lookup = Lookup(db, self.indexes, shelf, visible)
        ranking = rank(lookup, request.query, 0)
        gate = judge(ranking)
        hits = _hits(db, shelf, MAIN_SPACE, ranking) if gate.open else []
        hits, context = pack(
            [hit for hit in hits if hit.score >= hits[0].score / 2], request.budget_chars, self.zone
        )
        return TurnContext(hits=hits, context=context, gate=gate, notices=lookup.notices)

    def _recent(self, db: Connection, request: RecallForTurn) -> TurnContext:
        hits = [
            _hit(row, MAIN_SPACE, (0, min(len(row["text"]), RECENT_CHARS)), {"recent": 1.0})
            for row in recent_messages(db)
            if row["id"] not in request.in_view
        ]
        hits, context = pack(hits, request.budget_chars, self.zone)
        reason = "the last few turns were asked for" if hits else "there are no recent turns to add"
        return TurnContext(
            hits=hits[::-1], context=context, gate=Gate(open=bool(hits), reason=reason), recent=True
        )


def _hits(db: Connection, shelf: Shelf, space: str, ranking: Ranking) -> list[Hit]:
    numbers = shelf.message["number"][ranking.rows].tolist()
    rows = record.messages(db, numbers)
    hits = []
    for place, number in enumerate(numbers):
        if row := rows.get(number):
            passage = ranking.passages[place]
            span = int(shelf.passage["start"][passage]), int(shelf.passage["stop"][passage])
            signals = {name: float(values[place]) for name, values in ranking.signals.items()}
            hits.append(
                _hit(row, space, span if len(row["text"]) > WHOLE_CHARS else (0, len(row["text"])), signals)
            )
    return hits


def _hit(row: sqlite3.Row, space: str, span: tuple[int, int], signals: dict[str, float]) -> Hit:
    return Hit(
        id=row["id"],
        text=row["text"][slice(*span)],
        span=span,
        score=round(sum(signals.values()), 3),
        signals={name: round(value, 3) for name, value in signals.items()},
        space=space,
        thread=row["thread"],
        speaker=row["speaker"],
        at=datetime.fromtimestamp(row["at"], UTC),
    )
