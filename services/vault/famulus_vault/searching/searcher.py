"""Gathers candidates from both indexes, then reranks them word by word."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from famulus_common.database import Connection
from famulus_search.analysis import terms
from famulus_search.arrays import best
from famulus_search.embedding import QueryEmbedding
from famulus_search.ports import Floats, Ids
from famulus_search.queries import shortened
from famulus_search.searches import NO_IDS
from famulus_search.sketches import closest_words
from famulus_vault import record
from famulus_vault.indexes import SPACE, Indexes
from famulus_vault.record import Stored
from famulus_vault.searching.shelf import Shelf
from famulus_vault.searching.spelling import rarity, spelling

Flags = NDArray[np.bool_]

# From each index.
CANDIDATES = 20
CHUNKS_PER_CANDIDATE = 2
MOST_TERMS = 40
UNANSWERED = "An index of the vault did not answer, so document search may miss things."
# Words that belong to the asking, not to what is asked about.
ASKING = frozenset(
    terms("say tell mention according summarise summarize please much many कितना कितनी कितने कैसे क्यों बताओ")
)
# In a smaller vault every word that it has looks common, and one that it lacks would outweigh them all.
FEWEST_PASSAGES = 30
SATURATION, LENGTH_WEIGHT = 0.9, 0.6
# A passage with none of the query's words is no hit unless it is at least this close.
LEAST_COSINE = 0.2
# A chunk without a vector is taken to be this close if it has all of the query's words.
COSINE_OF_ALL_WORDS = 0.7


@dataclass(frozen=True)
class Weights:
    # BM25 of the passage, as a share of the best.
    keywords: float = 1.0
    # The cosine of its closest chunk.
    meaning: float = 2.0
    # The rerank: how well each of the query's words is matched by some word of one chunk, and `spelling`.
    words: float = 1.0
    spelling: float = 1.5


WEIGHTS = Weights()


@dataclass(frozen=True)
class Match:
    stored: Stored
    score: float
    # Of its closest chunk; None if it has no vector to compare.
    cosine: float | None
    # The share of the query's words that it has, the rare ones counting more, and with like words too.
    coverage: float
    likeness: float


@dataclass(frozen=True)
class _Signals:
    """Each has a value for every candidate."""

    keywords: Floats
    meaning: Floats
    words: Floats
    coverage: Floats
    likeness: Floats
    has_vectors: Flags


@dataclass(frozen=True)
class Ranking:
    matches: list[Match]
    notices: list[str]


class Searcher:
    """Its methods block. An index that fails costs its own signal and a notice."""

    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._shelf: Shelf | None = None

    def shelf(self, db: Connection) -> Shelf:
        shelf, version = self._shelf, record.state(db)["version"]
        if shelf is None or shelf.version != version:
            shelf = self._shelf = Shelf.read(db, version)
        return shelf

    def rank(self, db: Connection, query: str, limit: int, document: int | None = None) -> Ranking:
        if not (shelf := self.shelf(db)):
            return Ranking([], [])
        query = shortened(query)
        search = _Search(self._indexes, shelf, query, document)
        rows = search.candidates(max(limit, CANDIDATES))
        matches = _reranked(db, query, shelf.id[rows], search.signals(rows), limit) if len(rows) else []
        return Ranking(matches, self._indexes.notices() or ([UNANSWERED] if search.missed else []))


def _reranked(db: Connection, query: str, ids: Ids, of: _Signals, limit: int) -> list[Match]:
    scores = WEIGHTS.keywords * of.keywords + WEIGHTS.meaning * of.meaning + WEIGHTS.words * of.words
    order = np.argsort(-scores, kind="stable")
    order = order[((of.coverage > 0) | (of.meaning >= LEAST_COSINE))[order]][: max(limit, CANDIDATES)]
    by_id = record.passages(db, ids[order].tolist())
    stored = {place: by_id[int(ids[place])] for place in order}
    first = order[:CANDIDATES]
    texts = [f"{stored[place].passage.section} {stored[place].text}" for place in first]
    scores[first] += WEIGHTS.spelling * spelling(query, texts)
    return [
        Match(
            stored[place],
            float(scores[place]),
            float(of.meaning[place]) if of.has_vectors[place] else None,
            float(of.coverage[place]),
            float(of.likeness[place]),
        )
        for place in order[np.argsort(-scores[order], kind="stable")][:limit]
    ]


class _Search:
    def __init__(self, indexes: Indexes, shelf: Shelf, query: str, document: int | None) -> None:
        self.missed: set[str] = set()
        self._shelf = shelf
        self._document = document
        self._vectors = replace(indexes.vectors, misses=self.missed)
        embedder = indexes.embedder
        readable = embedder and embedder.can_read(query) and not indexes.vector_projection.away
        self._embedding: QueryEmbedding | None = embedder.query(query) if embedder and readable else None

        said = terms(query) or terms(query, keep_stop_words=True)
        self._terms = list(dict.fromkeys([term for term in said if term not in ASKING] or said))[-MOST_TERMS:]
        self._postings = replace(indexes.keywords, misses=self.missed).postings(SPACE, self._terms)
        # How many passages have each term.
        self._holders = np.zeros(len(self._terms), np.float32)
        self._bm25 = np.zeros(len(shelf), np.float32)
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * shelf.length / shelf.length.mean())
        for place, term in enumerate(self._terms):
            counts = np.bincount(shelf.rows_of(self._postings[place]), minlength=len(shelf))
            if term in shelf.named:
                counts += np.isin(shelf.document, shelf.named[term])
            rows = np.flatnonzero(counts)
            self._holders[place] = len(rows)
            self._bm25[rows] += (
                rarity(self._holders[place], len(shelf)) * counts[rows] / (counts[rows] + damping[rows])
            )
        if document is not None:
            self._bm25[shelf.document != document] = 0

    def candidates(self, count: int) -> Ids:
        shelf, nearest = self._shelf, NO_IDS
        if self._embedding:
            within = np.flatnonzero(shelf.document == self._document)
            among = None if self._document is None else shelf.chunks_of(within)
            nearest, _ = self._vectors.nearest(
                SPACE, self._embedding.vector, count * CHUNKS_PER_CANDIDATE, among
            )
        by_words = best(self._bm25, count)
        return np.union1d(by_words[self._bm25[by_words] > 0], shelf.rows_of(nearest))

    def signals(self, rows: Ids) -> _Signals:
        shelf = self._shelf
        chunks, counts = shelf.chunks_of(rows), shelf.chunks[rows]
        starts = np.cumsum(counts) - counts
        shares = rarity(self._holders, max(len(shelf), FEWEST_PASSAGES))
        shares /= max(float(shares.sum()), 1e-9)
        # A row for each term, and a column for each chunk. A document's name counts as part of them all.
        exact = np.zeros((len(self._terms), len(chunks)), np.float32)
        for place, term in enumerate(self._terms):
            in_name = np.repeat(np.isin(shelf.document[rows], shelf.named.get(term, [])), counts)
            exact[place] = np.isin(chunks, self._postings[place]) | in_name
        cosines, alike, embedded = self._by_vectors(chunks)
        likeness = np.maximum(exact, alike)
        cosines = np.where(embedded, cosines, (shares @ exact) * COSINE_OF_ALL_WORDS)
        return _Signals(
            keywords=self._bm25[rows] / max(float(self._bm25.max()), 1e-9),
            meaning=np.maximum.reduceat(cosines, starts),
            words=np.maximum.reduceat(shares @ likeness, starts),
            coverage=shares @ np.maximum.reduceat(exact, starts, axis=1),
            likeness=shares @ np.maximum.reduceat(likeness, starts, axis=1),
            has_vectors=np.logical_or.reduceat(embedded, starts),
        )

    def _by_vectors(self, chunks: Ids) -> tuple[Floats, Floats, Flags]:
        """Each chunk's cosine, its likeness to each term, and whether it has a vector."""
        cosines, alike = (
            np.zeros(len(chunks), np.float32),
            np.zeros((len(self._terms), len(chunks)), np.float32),
        )
        if not self._embedding:
            return cosines, alike, np.zeros(len(chunks), np.bool_)
        ids, vectors = self._vectors.vectors(SPACE, chunks)
        embedded, words = np.isin(chunks, ids), self._embedding.words
        if len(ids):
            cosines[embedded] = vectors @ self._embedding.vector
            if places := [place for place, term in enumerate(self._terms) if term in words]:
                wanted = np.stack([words[self._terms[place]] for place in places])
                alike[places] = closest_words(wanted, self._vectors.sketches(SPACE, chunks))
        return cosines, alike, embedded
