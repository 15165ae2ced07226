import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from famulus_common import erasing
from famulus_common.database import Database, Migration
from famulus_common.errors import Unavailable

TABLES = Migration(
    "tables",
    "CREATE TABLE note (text TEXT); CREATE VIRTUAL TABLE found USING fts5(text);"
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(found, row);",
)


def holds(folder, word):
    return any(word in path.read_bytes() for path in folder.iterdir())


@pytest.fixture
async def database(tmp_path):
    """It has had a word deleted, which its files still hold."""
    database = await Database.open(tmp_path / "notes.db", [TABLES])
    rows = [(f"note {number} {'zanzibar' * (number % 7 == 0)}",) for number in range(2000)]
    for table in ("note", "found"):
        await database.write(sqlite3.Connection.executemany, f"INSERT INTO {table} VALUES (?)", rows)
        await database.write(sqlite3.Connection.execute, f"DELETE FROM {table} WHERE text LIKE '%zanzibar'")
    assert holds(tmp_path, b"zanzibar")
    yield database
    await database.close()


async def test_a_purge_leaves_no_trace_and_keeps_the_rest(database, tmp_path):
    await database.purge()
    assert not holds(tmp_path, b"anzibar")
    found = await database.read(lambda db: db.execute("SELECT text FROM found('note')").fetchall())
    assert len(found) == 1714


async def test_a_purge_outwaits_a_reader(database, tmp_path):
    reading, may_end = threading.Event(), threading.Event()

    def read(db):
        db.execute("SELECT count(*) FROM note").fetchone()
        reading.set()
        may_end.wait()

    reader = asyncio.create_task(database.read(read))
    await asyncio.to_thread(reading.wait)
    purging = asyncio.create_task(database.purge())
    done, _ = await asyncio.wait([purging], timeout=0.2)
    may_end.set()
    await asyncio.gather(reader, purging)
    assert not done
    assert not holds(tmp_path, b"anzibar")


def test_a_purge_that_cannot_finish_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(erasing, "PATIENCE_SECONDS", 0)
    with (
        closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None, timeout=0)) as writer,
        closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as reader,
    ):
        writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE note (text TEXT)")
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM note").fetchall()
        with pytest.raises(Unavailable, match="still in a database's log"):
            erasing.purge(writer)
