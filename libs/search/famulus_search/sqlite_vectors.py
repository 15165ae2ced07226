"""The embedded vector index: blobs in SQLite, scanned in memory with numpy."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from famulus_search.arrays import best, locate
from famulus_search.index_file import IndexFile, row_id, space_range
from famulus_search.ports import Cursor, Embedding, Entry, Floats, Ids, Key

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS vector (id INTEGER PRIMARY KEY, value BLOB NOT NULL, sketch BLOB NOT NULL)"
)
# Half precision halves the file and moves a cosine by less than 0.001.
STORED_AS = np.dtype("<f2")


@dataclass(frozen=True)
class _Matrix:
    """One space, by ascending id. `rows` has spare room at its end, which no reader looks at."""

    ids: Ids
    rows: Floats

    def extended(self, ids: Ids, rows: Floats) -> "_Matrix":
        used, needed = len(self.ids), len(self.ids) + len(ids)
        grown = self.rows
        if needed > len(grown):
            # Pages that are never written cost no memory.
            grown = np.empty((needed * 2, rows.shape[1]), np.float32)
            if used:
                grown[:used] = self.rows[:used]
        grown[used:needed] = rows
        return _Matrix(np.concatenate([self.ids, ids]), grown)


_EMPTY = _Matrix(np.empty(0, np.int64), np.empty((0, 0), np.float32))


class SqliteVectors:
    def __init__(self, path: Path) -> None:
        self._file = IndexFile(path, SCHEMA)
        self._loaded: dict[int, _Matrix] = {}
        self._changing = threading.Lock()

    def cursor(self) -> Cursor:
        return self._file.cursor()

    def apply(self, added: Sequence[Entry[Embedding]], removed: Sequence[Key], cursor: Cursor) -> None:
        stored = sorted({key: (one.vector.astype(STORED_AS), one.sketch) for key, one in added}.items())
        with self._changing:
            with self._file.moving_to(cursor) as db:
                rows = [(row_id(key), vector.tobytes(), sketch) for key, (vector, sketch) in stored]
                db.executemany("INSERT OR REPLACE INTO vector VALUES (?, ?, ?)", rows)
                db.executemany("DELETE FROM vector WHERE id = ?", [(row_id(key),) for key in removed])
            for space, group in groupby(stored, lambda entry: entry[0].space):
                keys, vectors = zip(*((key, vector) for key, (vector, _) in group), strict=True)
                self._extend(space, np.array([key.id for key in keys]), np.array(vectors, np.float32))
            for space in {key.space for key in removed} & self._loaded.keys():
                matrix = self._loaded[space]
                keep = np.flatnonzero(~np.isin(matrix.ids, [key.id for key in removed if key.space == space]))
                self._loaded[space] = _Matrix(matrix.ids[keep], matrix.rows[keep])

    def nearest(self, space: int, vector: Floats, limit: int, among: Ids | None = None) -> tuple[Ids, Floats]:
        matrix = self._matrix(space)
        ids = matrix.ids
        if not len(ids):
            return ids, np.empty(0, np.float32)
        if among is None:
            cosines = matrix.rows[: len(ids)] @ vector
        else:
            rows = locate(ids, among)
            # Copying rows out is slower than scanning them, unless they are few.
            few = len(rows) < len(ids) // 8
            cosines = matrix.rows[rows] @ vector if few else (matrix.rows[: len(ids)] @ vector)[rows]
            ids = ids[rows]
        top = best(cosines, limit)
        return ids[top], cosines[top]

    def vectors(self, space: int, ids: Ids) -> tuple[Ids, Floats]:
        matrix = self._matrix(space)
        rows = locate(matrix.ids, ids)
        return matrix.ids[rows], matrix.rows[rows]

    def sketches(self, space: int, ids: Ids) -> list[bytes]:
        query = (
            "SELECT coalesce(sketch, x'') FROM json_each(?) AS wanted LEFT JOIN vector ON vector.id = atom"
        )
        return [
            sketch
            for (sketch,) in self._file.db.execute(query, (str((ids + space_range(space)[0]).tolist()),))
        ]

    def clear(self) -> None:
        with self._changing, self._file.moving_to(Cursor()) as db:
            db.execute("DELETE FROM vector")
            self._loaded.clear()

    def purge(self) -> None:
        self._file.purge()

    def close(self) -> None:
        self._file.close()

    def _extend(self, space: int, ids: Ids, rows: Floats) -> None:
        if matrix := self._loaded.get(space):
            if len(matrix.ids) and ids[0] <= matrix.ids[-1]:
                del self._loaded[space]
            else:
                self._loaded[space] = matrix.extended(ids, rows)

    def _matrix(self, space: int) -> _Matrix:
        if matrix := self._loaded.get(space):
            return matrix
        with self._changing:
            if space not in self._loaded:
                self._loaded[space] = self._load(space)
            return self._loaded[space]

    def _load(self, space: int) -> _Matrix:
        matrix = _EMPTY
        query = "SELECT id - ?1, value FROM vector WHERE id BETWEEN ?1 AND ?2 ORDER BY id"
        found = self._file.db.execute(query, space_range(space))
        while page := found.fetchmany(4096):
            ids, blobs = zip(*page, strict=True)
            rows = np.frombuffer(b"".join(blobs), STORED_AS).reshape(len(ids), -1)
            matrix = matrix.extended(np.array(ids), rows.astype(np.float32))
        return matrix
