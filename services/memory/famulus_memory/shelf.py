"""Everything about a space's messages but their words, as arrays, so that ranking reads no rows."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from sqlite3 import Row
from typing import Any

import numpy as np
from numpy.typing import NDArray

from famulus_common.contracts.memory import ASSISTANT, OWNER, SESSION_THREAD
from famulus_common.database import Connection
from famulus_memory.traits import Trait
from famulus_search.analysis import words
from famulus_search.ports import Floats, Ids

# The row of a neighbour that does not exist. An array with one spare item at its end absorbs it.
NOBODY = -1
PAGE = 10_000
# After this many seconds a message no longer answers the one before it.
LONGEST_GAP = 36 * 3600

Columns = dict[str, NDArray[Any]]
MESSAGE_COLUMNS = {
    "number": np.int64,
    "at": np.float64,
    "thread": np.int64,
    "speaker": np.int64,
    "traits": np.int64,
    "novelty": np.int64,
    "chars": np.int64,
    "in_session": np.bool_,
    # The rows of its passages.
    "first_passage": np.int64,
    "passages": np.int64,
    # The rows of the messages next to it in its thread.
    "before": np.int64,
    "after": np.int64,
}
# Those that a message's own row gives.
STORED_COLUMNS = ("number", "at", "thread", "speaker", "traits", "novelty", "in_session")
PASSAGE_COLUMNS = {"id": np.int64, "message": np.int64, "start": np.int64, "stop": np.int64}


def _empty(columns: dict[str, Any]) -> Columns:
    return {name: np.empty(0, kind) for name, kind in columns.items()}


@dataclass(frozen=True)
class Shelf:
    """Never changed once made, so searches share it without a lock. Rows are in order of arrival."""

    space: int
    message: Columns = field(default_factory=lambda: _empty(MESSAGE_COLUMNS))
    passage: Columns = field(default_factory=lambda: _empty(PASSAGE_COLUMNS))
    threads: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)
    # A column for each kind of adjustment that any message has, and the last one taken in.
    adjustments: dict[str, Floats] = field(default_factory=dict)
    last_adjustment: int = 0

    @property
    def size(self) -> int:
        return len(self.message["number"])

    @cached_property
    def speakers_by_word(self) -> dict[str, str]:
        """Speakers by their whole name, and by their first name where only one has it.

        A phone number has no first name, as "91" names nobody. Its digits in one word stand for that.
        """
        named = {name: words(name) for name in self.speakers if name not in (OWNER, ASSISTANT)}
        short = {
            name: whole if (whole := "".join(parts)).isdigit() else parts[0]
            for name, parts in named.items()
            if parts
        }
        shared = Counter(short.values())
        firsts = {word: name for name, word in short.items() if shared[word] == 1}
        return firsts | {" ".join(parts): name for name, parts in named.items()}

    def said_by(self, speaker: str, rows: Ids) -> NDArray[np.bool_]:
        matches: NDArray[np.bool_] = self.message["speaker"][rows] == self.speakers.get(speaker, NOBODY)
        return matches

    def has(self, trait: Trait, rows: Ids) -> NDArray[np.bool_]:
        matches: NDArray[np.bool_] = self.message["traits"][rows] & int(trait) != 0
        return matches

    def around(self, rows: Ids) -> Ids:
        """Four rows of rows: two before, one before, one after and two after in the thread."""
        before, after = self.message["before"], self.message["after"]
        earlier, later = before[rows], after[rows]
        earliest = np.where(earlier == NOBODY, NOBODY, before[earlier])
        return np.stack([earliest, earlier, later, np.where(later == NOBODY, NOBODY, after[later])])

    def passages_of(self, rows: Ids) -> tuple[Ids, Ids]:
        """The rows of these messages' passages, and where in that list each message's begin."""
        counts = self.message["passages"][rows]
        starts = np.cumsum(counts) - counts
        offsets = np.repeat(self.message["first_passage"][rows] - starts, counts)
        return offsets + np.arange(counts.sum()), starts

    def caught_up(self, db: Connection) -> "Shelf":
        """This shelf and the messages added or adjusted since."""
        shelf = self
        while (longer := shelf._with_next_page(db)) is not shelf:
            shelf = longer
        return shelf._adjusted(db)

    def _adjusted(self, db: Connection) -> "Shelf":
        changes = db.execute(
            "SELECT adjustment.id, signal, message, value FROM adjustment CROSS JOIN message"
            " ON number = message WHERE adjustment.id > ? AND space = ? ORDER BY adjustment.id",
            (self.last_adjustment, self.space),
        ).fetchall()
        if not changes:
            return self
        ids, signals, numbers, values = map(np.array, zip(*changes, strict=True))
        columns = dict(self.adjustments)
        for signal in set(signals.tolist()):
            column = columns[signal] = columns.get(signal, np.zeros(self.size, np.float32)).copy()
            its = signals == signal
            column[np.searchsorted(self.message["number"], numbers[its])] = values[its]
        return replace(self, adjustments=dict(sorted(columns.items())), last_adjustment=int(ids[-1]))

    def _with_next_page(self, db: Connection) -> "Shelf":
        last = int(self.message["number"][-1]) if self.size else 0
        rows = db.execute(
            "SELECT number, at, thread, speaker, traits, novelty FROM message WHERE space = ? AND number > ?"
            " ORDER BY number LIMIT ?",
            (self.space, last, PAGE),
        )
        if not (first := rows.fetchone()):
            return self
        threads, speakers = dict(self.threads), dict(self.speakers)

        def coded(row: Row) -> tuple[object, ...]:
            number, at, thread, speaker, traits, novelty = row
            codes = threads.setdefault(thread, len(threads)), speakers.setdefault(speaker, len(speakers))
            return number, at, *codes, traits, novelty, thread.startswith(SESSION_THREAD)

        # Row by row: Python would keep the memory that a whole page of objects took.
        kinds = [(name, MESSAGE_COLUMNS[name]) for name in STORED_COLUMNS]
        page = np.fromiter(map(coded, chain([first], rows)), kinds)
        spans = db.execute(
            "SELECT passage.id, message, start, stop FROM message JOIN passage ON message = number"
            " WHERE space = ? AND number > ? AND number <= ? ORDER BY number, passage.id",
            (self.space, last, int(page["number"][-1])),
        )
        ids, owners, starts, stops = np.fromiter(chain.from_iterable(spans), np.int64).reshape(-1, 4).T
        owners = np.searchsorted(page["number"], owners)
        counts = np.bincount(owners)
        ends = np.cumsum(counts)
        added = {name: page[name] for name in STORED_COLUMNS} | {
            "chars": stops[ends - 1],
            "first_passage": len(self.passage["id"]) + ends - counts,
            "passages": counts,
            "before": np.full(len(page), NOBODY),
            "after": np.full(len(page), NOBODY),
        }
        message = _joined(self.message, added)
        _link(message, np.flatnonzero(np.isin(message["thread"], message["thread"][self.size :])))
        passage = _joined(
            self.passage, {"id": ids, "message": self.size + owners, "start": starts, "stop": stops}
        )
        _order_by_id(message, passage)
        adjustments = {name: np.pad(column, (0, len(page))) for name, column in self.adjustments.items()}
        return replace(
            self,
            message=message,
            passage=passage,
            threads=threads,
            speakers=speakers,
            adjustments=adjustments,
        )


def _joined(columns: Columns, added: dict[str, Any]) -> Columns:
    return {name: np.concatenate([old, np.asarray(added[name], old.dtype)]) for name, old in columns.items()}


def _order_by_id(message: Columns, passage: Columns) -> None:
    """A message that was partly forgotten has newer passages than those after it."""
    if (np.diff(passage["id"]) < 0).any():
        order = np.argsort(passage["id"])
        passage.update({name: values[order] for name, values in passage.items()})
        message["first_passage"] = np.argsort(order)[message["first_passage"]]


def _link(message: Columns, rows: Ids) -> None:
    """Chain whole threads by time, as their messages may arrive in any order."""
    rows = rows[np.lexsort((message["at"][rows], message["thread"][rows]))]
    earlier, later = rows[:-1], rows[1:]
    together = message["thread"][earlier] == message["thread"][later]
    together &= message["at"][later] - message["at"][earlier] < LONGEST_GAP
    message["before"][rows] = message["after"][rows] = NOBODY
    message["after"][earlier[together]] = later[together]
    message["before"][later[together]] = earlier[together]
