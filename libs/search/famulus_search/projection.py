"""Keeps an index in step with the record that it is made from."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from famulus_common.tasks import keep_doing, wait_for_signal
from famulus_search.ports import Content, Cursor, Entry, Index, Key

T = TypeVar("T")


@dataclass(frozen=True)
class Changes:
    added: list[Entry[str]]
    removed: list[Key]
    cursor: Cursor


class Record(Protocol):
    async def head(self) -> Cursor: ...

    async def changes(self, after: Cursor, limit: int) -> Changes: ...


class Projection(Generic[Content]):
    def __init__(
        self,
        index: Index[Content],
        source: str,
        record: Record,
        prepare: Callable[[Sequence[str]], Sequence[Content]],
        batch: int,
    ) -> None:
        self._index = index
        self._source = source
        self._record = record
        self._prepare = prepare
        self._batch = batch
        self._thread = ThreadPoolExecutor(1, "projection")
        self._record_changed = asyncio.Event()
        # Held from reading a batch to applying it.
        self._stepping = asyncio.Lock()
        self._moved = asyncio.Condition()
        # None until the index is known to be of this source, and may be searched.
        self.cursor: Cursor | None = None
        self.failing = False

    async def open(self) -> Cursor:
        """Find where the index stands, and empty it if it was made from something else."""
        cursor = await self._in_thread(self._index.cursor)
        head = await self._record.head()
        # Being ahead means that the record was put back from an older copy.
        if cursor.source != self._source or cursor.added > head.added or cursor.removed > head.removed:
            await self._in_thread(self._index.clear)
            cursor = Cursor(self._source, removed=head.removed)
        self.cursor = cursor
        return cursor

    async def follow(self) -> None:
        await keep_doing(self._step, "updating an index")

    def wake(self) -> None:
        self._record_changed.set()

    async def reach(self, added: int) -> bool:
        """Wait until that row can be found. False if the index is failing."""
        async with self._moved:
            await self._moved.wait_for(lambda: self.failing or (self.cursor or Cursor()).added >= added)
        return not self.failing

    async def purge(self) -> None:
        """Apply every removal now, ahead of any backlog, and clear what is left of them in the files."""
        async with self._stepping:
            await self._advance(await self.open(), 0)
            await self._in_thread(self._index.purge)

    async def restart(self) -> None:
        async with self._stepping:
            await self._in_thread(self._index.clear)
            await self.open()
        self.wake()

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)

    async def _step(self) -> None:
        try:
            async with self._stepping:
                cursor = self.cursor if self.cursor and not self.failing else await self.open()
                moved = await self._advance(cursor, self._batch)
            self.failing = False
        except Exception:
            self.failing = True
            raise
        finally:
            async with self._moved:
                self._moved.notify_all()
        if not moved:
            await wait_for_signal(self._record_changed, None)

    async def _advance(self, cursor: Cursor, limit: int) -> bool:
        changes = await self._record.changes(cursor, limit)
        if changes.cursor != cursor:
            await self._in_thread(lambda: self._apply(changes))
            self.cursor = changes.cursor
        return changes.cursor != cursor

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _apply(self, changes: Changes) -> None:
        contents = self._prepare([text for _, text in changes.added]) if changes.added else []
        entries = [Entry(key, content) for (key, _), content in zip(changes.added, contents, strict=True)]
        self._index.apply(entries, changes.removed, changes.cursor)
