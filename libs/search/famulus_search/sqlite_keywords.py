"""The embedded keyword index: FTS5 over terms that are already analysed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from famulus_search.index_file import IndexFile, row_id, space_range
from famulus_search.ports import Cursor, Entry, Ids, Key

# The ascii tokenizer splits at spaces and keeps every other script's letters and marks.
SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS keyword
USING fts5(terms, tokenize = 'ascii', detail = none, columnsize = 0)
"""


class SqliteKeywords:
    def __init__(self, path: Path) -> None:
        self._file = IndexFile(path, SCHEMA)

    def cursor(self) -> Cursor:
        return self._file.cursor()

    def apply(self, added: Sequence[Entry[Sequence[str]]], removed: Sequence[Key], cursor: Cursor) -> None:
        rows = [(row_id(key), " ".join(dict.fromkeys(terms))) for key, terms in added]
        with self._file.moving_to(cursor) as db:
            db.executemany("INSERT OR REPLACE INTO keyword (rowid, terms) VALUES (?, ?)", rows)
            db.executemany("DELETE FROM keyword WHERE rowid = ?", [(row_id(key),) for key in removed])

    def postings(self, space: int, terms: Sequence[str]) -> list[Ids]:
        # One joined string per term is several times quicker than a Python tuple per row.
        query = (
            "SELECT group_concat(rowid - ?2) FROM keyword WHERE keyword MATCH ?1 AND rowid BETWEEN ?2 AND ?3"
        )
        db, bounds = self._file.db, space_range(space)
        found = [db.execute(query, (_quoted(term), *bounds)).fetchone()[0] for term in terms]
        return [np.fromstring(ids or "", dtype=np.int64, sep=",") for ids in found]

    def clear(self) -> None:
        with self._file.moving_to(Cursor()) as db:
            db.execute("DROP TABLE keyword")
            db.execute(SCHEMA)

    def purge(self) -> None:
        self._file.purge()

    def close(self) -> None:
        self._file.close()


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
