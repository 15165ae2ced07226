"""What the memory service answers."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from famulus_common.contracts.base import Done
from famulus_common.contracts.memory import (
    MAIN_SPACE,
    Added,
    AddMessages,
    Excerpts,
    GetMemoryStats,
    MemoryStats,
    ReadExcerpts,
    Recall,
    Recalled,
    RecallForTurn,
    Removed,
    RemoveSpace,
    ResetRecent,
    TurnContext,
    Wording,
)
from famulus_common.database import Database
from famulus_memory import record
from famulus_memory.indexes import Indexes
from famulus_memory.recall.recent import reset_recent
from famulus_memory.recall.searcher import Searcher
from famulus_memory.store import Store


@dataclass(frozen=True)
class Operations:
    database: Database
    store: Store
    indexes: Indexes
    searcher: Searcher

    async def add_messages(self, request: AddMessages) -> Added:
        added, last_passage = await self.store.add(request.space, request.messages)
        await self.indexes.reach(last_passage)
        return Added(added=added, notices=self.indexes.notices())

    async def recall(self, request: Recall) -> Recalled:
        await self.store.catch_up(request.watermark)
        if (shelf := await self.store.shelf(request.space)) is None:
            return Recalled(hits=[], context="", notices=[f"There is no space called {request.space}."])
        return await self.database.read(self.searcher.recall, shelf, request)

    async def recall_for_turn(self, request: RecallForTurn) -> TurnContext:
        await self.store.catch_up(request.watermark)
        shelf = await self.store.shelf(MAIN_SPACE)
        assert shelf
        return await self.database.read(self.searcher.for_turn, shelf, request)

    async def read_excerpts(self, request: ReadExcerpts) -> Excerpts:
        texts = await self.database.read(lambda db: [record.excerpt(db, one) for one in request.excerpts])
        return Excerpts(wordings=[None if text is None else Wording(text=text) for text in texts])

    async def remove_space(self, request: RemoveSpace) -> Removed:
        return Removed(removed=await self.store.remove_space(request.space))

    async def reset_recent(self, request: ResetRecent) -> Done:
        await self.store.catch_up(request.watermark)
        await self.database.write(reset_recent)
        return Done()

    async def stats(self, request: GetMemoryStats) -> MemoryStats:
        await self.store.catch_up(request.watermark)
        spaces = await self.database.read(record.space_stats)
        vectors, waiting = await self.indexes.vector_state()
        return MemoryStats(
            messages=sum(space.messages for space in spaces),
            spaces=spaces,
            facts=0,
            notes=0,
            awaiting_review=0,
            awaiting_distilling=0,
            embedding_model=self.indexes.model,
            vectors=vectors,
            awaiting_vectors=waiting,
            size_bytes=await asyncio.to_thread(_size_of, self.database.path.parent),
        )


def _size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.db*"))
