"""One whole recall, which runs in one reader thread."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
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
from famulus_memory.recall import gate
from famulus_memory.recall.lookup import Lookup
from famulus_memory.recall.packing import Quote, pack
from famulus_memory.recall.question import Question, phrasings, read_question
from famulus_memory.recall.ranking import Ranking, merged, rank
from famulus_memory.recall.recent import asks_for_recent, recent_messages
from famulus_memory.recall.signals import Weights
from famulus_memory.shelf import Shelf
from famulus_search.arrays import locate

# A longer message is quoted by its best passage, unless it leads and fits in this share of the budget.
WHOLE_CHARS = 1000
LEADING, LEADING_SHARE = 2, 0.35
RECENT_CHARS = 400
# How many budgets' worth of the ranking the packing may choose from.
CHOICE = 2.0


@dataclass(frozen=True)
class _Found:
    row: sqlite3.Row
    span: tuple[int, int]
    score: float


@dataclass(frozen=True)
class Searcher:
    indexes: Indexes
    zone: ZoneInfo
    budget: int
    weights: Weights = field(default_factory=Weights)

    def recall(self, db: Connection, shelf: Shelf, request: Recall) -> Recalled:
        now, visible = datetime.now(self.zone), np.ones(shelf.size, np.bool_)
        if as_of := request.as_of:
            now = as_of.astimezone(self.zone) if as_of.tzinfo else as_of.replace(tzinfo=self.zone)
            visible = shelf.message["at"] <= now.timestamp()
        lookup = Lookup(db, self.indexes, shelf, visible)
        queries = [*phrasings(request.query, request.previous), *request.also]
        _, ranking = self._rank(lookup, queries, now, request.limit)
        if ranking is None:
            return Recalled(hits=[], context="", notices=lookup.notices)
        budget = self.budget if request.budget_chars is None else request.budget_chars
        found = _read(db, shelf, ranking, request.limit, budget)
        _, context = self._pack(list(found.values()), budget)
        hits = _hits(request.space, ranking, found, list(found)[: request.limit])
        return Recalled(hits=hits, context=context, notices=lookup.notices)

    def for_turn(self, db: Connection, shelf: Shelf, request: RecallForTurn) -> TurnContext:
        if asks_for_recent(request.query):
            return self._recent(db, request)
        if gate.is_small_talk(request.query):
            return TurnContext(hits=[], context="", gate=gate.SMALL_TALK)
        visible = np.ones(shelf.size, np.bool_)
        in_view = np.array(record.numbers(db, shelf.space, request.in_view), np.int64)
        visible[locate(shelf.message["number"], in_view)] = False
        lookup = Lookup(db, self.indexes, shelf, visible)
        queries = phrasings(request.query, request.previous)
        question, ranking = self._rank(lookup, queries, datetime.now(self.zone), 0)
        verdict = gate.judge(question, ranking, shelf.size) if ranking else gate.UNRELATED
        if ranking is None or not verdict.open:
            return TurnContext(hits=[], context="", gate=verdict, notices=lookup.notices)
        ranking = gate.relevant(ranking)
        found = _read(db, shelf, ranking, 0, request.budget_chars)
        packed, context = self._pack(list(found.values()), request.budget_chars)
        places = list(found)
        hits = _hits(MAIN_SPACE, ranking, found, [places[position] for position in packed])
        return TurnContext(hits=hits, context=context, gate=verdict, notices=lookup.notices)

    def _rank(
        self, lookup: Lookup, queries: Sequence[str], now: datetime, limit: int
    ) -> tuple[Question, Ranking | None]:
        questions = [read_question(query, lookup.shelf, now.date()) for query in queries]
        ranked = [rank(lookup, question, limit, self.zone, self.weights) for question in questions]
        rankings = [ranking for ranking in ranked if ranking]
        return questions[0], merged(rankings) if rankings else None

    def _recent(self, db: Connection, request: RecallForTurn) -> TurnContext:
        rows = [row for row in recent_messages(db) if row["id"] not in request.in_view]
        found = [_Found(row, (0, min(len(row["text"]), RECENT_CHARS)), 1.0) for row in rows]
        packed, context = self._pack(found, request.budget_chars)
        hits = [_hit(MAIN_SPACE, found[place], {"recent": 1.0}) for place in reversed(packed)]
        reason = "the last few turns were asked for" if hits else "there are no recent turns to add"
        return TurnContext(hits=hits, context=context, gate=Gate(open=bool(hits), reason=reason), recent=True)

    def _pack(self, found: Sequence[_Found], budget: int) -> tuple[list[int], str]:
        quotes = [
            Quote(
                speaker=one.row["speaker"],
                text=one.row["text"][slice(*one.span)],
                day=datetime.fromtimestamp(one.row["at"], self.zone).date(),
                order=(one.row["at"], one.row["number"]),
                score=one.score,
                cut_before=one.span[0] > 0,
                cut_after=one.span[1] < len(one.row["text"].rstrip()),
            )
            for one in (found if budget else ())
        ]
        return pack(quotes, budget)


def _read(db: Connection, shelf: Shelf, ranking: Ranking, limit: int, budget: int) -> dict[int, _Found]:
    """By place in the ranking: enough messages for `limit` hits, and to fill the budget."""
    chars = np.minimum(shelf.message["chars"][ranking.rows], WHOLE_CHARS)
    count = max(limit, int(np.searchsorted(np.cumsum(chars + 10), budget * CHOICE)) + 1)
    numbers = shelf.message["number"][ranking.rows[:count]].tolist()
    starts, stops = (shelf.passage[edge][ranking.passages[:count]].tolist() for edge in ("start", "stop"))
    rows = record.messages(db, numbers)
    found = {}
    for place, (number, score) in enumerate(zip(numbers, ranking.scores.tolist(), strict=False)):
        # It may have been removed since the shelf was made.
        if row := rows.get(number):
            size = len(row["text"])
            whole = size <= WHOLE_CHARS or (place < LEADING and size <= budget * LEADING_SHARE)
            found[place] = _Found(row, (0, size) if whole else (starts[place], stops[place]), score)
    return found


def _hits(space: str, ranking: Ranking, found: dict[int, _Found], places: list[int]) -> list[Hit]:
    values = np.stack(list(ranking.signals.values()), axis=1)[places].astype(np.float64).round(3).tolist()
    return [
        _hit(
            space,
            found[place],
            {name: value for name, value in zip(ranking.signals, row, strict=True) if value},
        )
        for place, row in zip(places, values, strict=True)
    ]


def _hit(space: str, found: _Found, signals: dict[str, float]) -> Hit:
    row = found.row
    return Hit(
        id=row["id"],
        text=row["text"][slice(*found.span)],
        span=found.span,
        score=round(found.score, 3),
        signals=signals,
        space=space,
        thread=row["thread"],
        speaker=row["speaker"],
        at=datetime.fromtimestamp(row["at"], UTC),
    )
