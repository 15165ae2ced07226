"""An index as a search sees it: one that cannot answer has nothing to offer, and the caller is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
import structlog

from famulus_search.ports import Floats, Ids, KeywordIndex, VectorIndex
from famulus_search.projection import Projection

T = TypeVar("T")
NO_IDS: Ids = np.empty(0, np.int64)

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class _Search:
    kind: ClassVar[str]
    projection: Projection[Any]
    # Gains `kind` at a miss. A callback would tie its caller into a cycle, with every array that it holds.
    misses: set[str] = field(default_factory=set)

    def _ask(self, search: Callable[[], T], nothing: T) -> T:
        known = self.projection.away
        try:
            return self.projection.ask(search)
        except Exception:
            if not known:
                log.warning("an index did not answer", engine=self.projection.engine, exc_info=True)
            self.misses.add(self.kind)
            return nothing


@dataclass(frozen=True)
class KeywordSearch(_Search):
    kind = "keyword"
    index: KeywordIndex

    def postings(self, space: int, terms: Sequence[str]) -> list[Ids]:
        return self._ask(lambda: self.index.postings(space, terms), [NO_IDS] * len(terms))


@dataclass(frozen=True)
class VectorSearch(_Search):
    kind = "vector"
    index: VectorIndex

    def nearest(self, space: int, vector: Floats, limit: int, among: Ids | None = None) -> tuple[Ids, Floats]:
        nothing = NO_IDS, np.empty(0, np.float32)
        return self._ask(lambda: self.index.nearest(space, vector, limit, among), nothing)

    def vectors(self, space: int, ids: Ids) -> tuple[Ids, Floats]:
        return self._ask(lambda: self.index.vectors(space, ids), (NO_IDS, np.empty((0, 0), np.float32)))

    def sketches(self, space: int, ids: Ids) -> list[bytes]:
        return self._ask(lambda: self.index.sketches(space, ids), [b""] * len(ids))
