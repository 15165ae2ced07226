"""The indexes as one search sees them: by shelf row, and with what they have not yet caught up on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import structlog
from numpy.typing import NDArray

from famulus_common.contracts.memory import ASSISTANT
from famulus_common.database import Connection
from famulus_memory import record
from famulus_memory.indexes import Indexes
from famulus_memory.shelf import Shelf
from famulus_search.analysis import terms
from famulus_search.arrays import locate
from famulus_search.embedding import QueryEmbedding
from famulus_search.ports import Cursor, Embedding, Floats, Ids

# How much of a chat's unindexed tail is read from the record instead. Imports wait for the indexes.
KEYWORD_TAIL = 500
VECTOR_TAIL = 16
NEAREST_CARDS = 100
NO_ROWS: Ids = np.empty(0, np.int64)

log = structlog.get_logger()


class Lookup:
    """An index that fails costs its own signal and a notice."""

    def __init__(self, db: Connection, indexes: Indexes, shelf: Shelf, visible: NDArray[np.bool_]) -> None:
        self.shelf = shelf
        # Which messages may be found.
        self.visible = visible
        self.notices = indexes.notices()
        self._db = db
        self._indexes = indexes
        self._ids = shelf.passage["id"]
        self._fresh: dict[int, Embedding] = {}
        self._embedded: dict[str, QueryEmbedding] = {}

    def postings(self, wanted: list[str]) -> list[Ids]:
        """For each term, the rows of the passages that hold it."""
        # The cursor is read first: whatever the index gains meanwhile is found twice, never missed.
        tail = self._tail(self._indexes.keyword_projection.cursor, KEYWORD_TAIL)
        found = [NO_ROWS] * len(wanted)
        with self._or_without("keyword"):
            found = self._indexes.keywords.postings(self.shelf.space, wanted)
        if tail:
            held = {id_: set(terms(text)) for id_, text in tail.items()}
            found = [
                np.union1d(ids, np.array([id_ for id_ in held if term in held[id_]], np.int64))
                for term, ids in zip(wanted, found, strict=True)
            ]
        return [locate(self._ids, ids) for ids in found]

    def embed(self, text: str) -> QueryEmbedding | None:
        embedder = self._indexes.embedder
        if not embedder or not embedder.can_read(text):
            return None
        if not self._embedded:
            tail = self._tail(self._indexes.vector_projection.cursor, VECTOR_TAIL)
            self._fresh = {id_: self._indexes.early_embedding(passage) for id_, passage in tail.items()}
        if text not in self._embedded:
            self._embedded[text] = embedder.query(text)
        return self._embedded[text]

    def cards(self, wanted: list[str], embedding: QueryEmbedding | None) -> tuple[list[Ids], Ids, Floats]:
        """Of facts, notes and summaries: the cards with each term, and the nearest with their cosines."""
        postings, nearest = [NO_ROWS] * len(wanted), (NO_ROWS, np.empty(0, np.float32))
        with self._or_without("keyword"):
            postings = self._indexes.keywords.postings(record.CARDS, wanted)
        if embedding:
            with self._or_without("vector"):
                nearest = self._indexes.vectors.nearest(record.CARDS, embedding.vector, NEAREST_CARDS)
        return postings, *nearest

    def card_cosines(self, cards: Ids, embedding: QueryEmbedding) -> Floats:
        cosines = np.zeros(len(cards), np.float32)
        with self._or_without("vector"):
            ids, vectors = self._indexes.vectors.vectors(record.CARDS, cards)
            if len(ids):
                cosines[np.isin(cards, ids)] = vectors @ embedding.vector
        return cosines

    def nearest(self, vector: Floats, limit: int, among: NDArray[np.bool_] | None = None) -> Ids:
        """Rows of passages that are close, in no order. `among` narrows it to some messages."""
        allowed = self.visible if among is None else self.visible & among
        hidden = 0 if allowed.all() else int(self.shelf.message["passages"][~allowed].sum())
        # Asking for a few more is cheaper than naming nearly every id.
        ids = None if hidden <= limit else self._ids[allowed[self.shelf.passage["message"]]]
        found = NO_ROWS
        with self._or_without("vector"):
            found, _ = self._indexes.vectors.nearest(
                self.shelf.space, vector, limit + hidden * (ids is None), ids
            )
        rows = locate(self._ids, np.concatenate([found, np.array(list(self._fresh), np.int64)]))
        kept: Ids = rows[allowed[self.shelf.passage["message"][rows]]]
        return kept

    def vectors(self, rows: Ids, size: int) -> Floats:
        """A row for each of these passages: zeros for one that has no vector yet."""
        wanted = self._ids[rows]
        ids, found = NO_ROWS, np.empty((0, size), np.float32)
        with self._or_without("vector"):
            ids, found = self._indexes.vectors.vectors(self.shelf.space, wanted)
        if len(ids) == len(wanted) > 0:
            return found
        matrix = np.zeros((len(wanted), size), np.float32)
        matrix[np.isin(wanted, ids)] = found.reshape(-1, size)
        for id_, embedding in self._fresh.items():
            matrix[wanted == id_] = embedding.vector
        return matrix

    def sketches(self, rows: Ids) -> list[bytes]:
        wanted = self._ids[rows]
        found = [b""] * len(wanted)
        with self._or_without("vector"):
            found = self._indexes.vectors.sketches(self.shelf.space, wanted)
        for id_, embedding in self._fresh.items():
            for position in np.flatnonzero(wanted == id_):
                found[position] = embedding.sketch
        return found

    def _tail(self, cursor: Cursor | None, limit: int) -> dict[int, str]:
        rows = np.arange(np.searchsorted(self._ids, cursor.added if cursor else 0, "right"), len(self._ids))
        owners = self.shelf.passage["message"][rows]
        wanted = self.shelf.message["in_session"][owners] & self.visible[owners]
        rows, owners = rows[wanted][-KEYWORD_TAIL:], owners[wanted][-KEYWORD_TAIL:]
        if not len(rows):
            return {}
        # A long reply must not use up the room of what the owner said.
        rows = rows[np.argsort(~self.shelf.said_by(ASSISTANT, owners), kind="stable")][-limit:]
        return {key.id: text for key, text in record.passages(self._db, self._ids[rows].tolist())}

    @contextmanager
    def _or_without(self, index: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            log.warning("an index did not answer", index=index, exc_info=True)
            if (
                notice := f"Memory's {index} index did not answer, so recall may miss things."
            ) not in self.notices:
                self.notices.append(notice)
