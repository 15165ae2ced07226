"""The indexes as one search sees them: by shelf row, and with what they have not yet caught up on."""

from dataclasses import replace

import numpy as np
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


class Lookup:
    """An index that fails costs its own signal and a notice."""

    def __init__(self, db: Connection, indexes: Indexes, shelf: Shelf, visible: NDArray[np.bool_]) -> None:
        self.shelf = shelf
        # Which messages may be found.
        self.visible = visible
        self._known_troubles = indexes.notices()
        self._missed: set[str] = set()
        self._keywords = replace(indexes.keywords, misses=self._missed)
        self._vectors = replace(indexes.vectors, misses=self._missed)
        self._db = db
        self._indexes = indexes
        self._ids = shelf.passage["id"]
        self._fresh: dict[int, Embedding] = {}
        self._embedded: dict[str, QueryEmbedding] = {}

    @property
    def notices(self) -> list[str]:
        notices = list(self._known_troubles)
        for index in sorted(self._missed):
            told = [notice for notice in self._indexes.notices() if f"{index} index" in notice]
            notices += told or [f"Memory's {index} index did not answer, so recall may miss things."]
        return list(dict.fromkeys(notices))

    def postings(self, wanted: list[str]) -> list[Ids]:
        """For each term, the rows of the passages that hold it."""
        # The cursor is read first: whatever the index gains meanwhile is found twice, never missed.
        cursor = self._indexes.keyword_projection.cursor
        found = self._keywords.postings(self.shelf.space, wanted)
        if tail := self._tail(None if "keyword" in self._missed else cursor, KEYWORD_TAIL):
            held = {id_: set(terms(text)) for id_, text in tail.items()}
            found = [
                np.union1d(ids, np.array([id_ for id_ in held if term in held[id_]], np.int64))
                for term, ids in zip(wanted, found, strict=True)
            ]
        return [locate(self._ids, ids) for ids in found]

    def embed(self, text: str) -> QueryEmbedding | None:
        """None if there are no vectors to compare it with."""
        embedder = self._indexes.embedder
        if self._indexes.vector_projection.away and embedder:
            self._missed.add("vector")
        if not embedder or not embedder.can_read(text) or "vector" in self._missed:
            return None
        if not self._embedded:
            tail = self._tail(self._indexes.vector_projection.cursor, VECTOR_TAIL)
            self._fresh = {id_: self._indexes.early_embedding(passage) for id_, passage in tail.items()}
        if text not in self._embedded:
            self._embedded[text] = embedder.query(text)
        return self._embedded[text]

    @property
    def lacks_vectors(self) -> bool:
        """Whether a passage may have no cosine for want of its vector, and not of any likeness."""
        return "vector" in self._missed or self._indexes.vector_projection.refilling

    def cards(self, wanted: list[str], embedding: QueryEmbedding | None) -> tuple[list[Ids], Ids, Floats]:
        """Of facts, notes and summaries: the cards with each term, and the nearest with their cosines."""
        nearest = NO_ROWS, np.empty(0, np.float32)
        if embedding:
            nearest = self._vectors.nearest(record.CARDS, embedding.vector, NEAREST_CARDS)
        return self._keywords.postings(record.CARDS, wanted), *nearest

    def card_cosines(self, cards: Ids, embedding: QueryEmbedding) -> Floats:
        cosines = np.zeros(len(cards), np.float32)
        ids, vectors = self._vectors.vectors(record.CARDS, cards)
        if len(ids):
            cosines[np.isin(cards, ids)] = vectors @ embedding.vector
        return cosines

    def nearest(self, vector: Floats, limit: int, among: NDArray[np.bool_] | None = None) -> Ids:
        """Rows of passages that are close, in no order. `among` narrows it to some messages."""
        allowed = self.visible if among is None else self.visible & among
        hidden = 0 if allowed.all() else int(self.shelf.message["passages"][~allowed].sum())
        # Asking for a few more is cheaper than naming nearly every id.
        ids = None if hidden <= limit else self._ids[allowed[self.shelf.passage["message"]]]
        found, _ = self._vectors.nearest(self.shelf.space, vector, limit + hidden * (ids is None), ids)
        rows = locate(self._ids, np.concatenate([found, np.array(list(self._fresh), np.int64)]))
        kept: Ids = rows[allowed[self.shelf.passage["message"][rows]]]
        return kept

    def vectors(self, rows: Ids, size: int) -> Floats:
        """A row for each of these passages: zeros for one that has no vector yet."""
        wanted = self._ids[rows]
        ids, found = self._vectors.vectors(self.shelf.space, wanted)
        if len(ids) == len(wanted) > 0:
            return found
        matrix = np.zeros((len(wanted), size), np.float32)
        matrix[np.isin(wanted, ids)] = found.reshape(-1, size)
        for id_, embedding in self._fresh.items():
            matrix[wanted == id_] = embedding.vector
        return matrix

    def sketches(self, rows: Ids) -> list[bytes]:
        wanted = self._ids[rows]
        found = self._vectors.sketches(self.shelf.space, wanted)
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
