"""Starts the memory service."""

from famulus_common.contracts.memory import (
    MAIN_SPACE,
    AddMessages,
    GetMemoryStats,
    ReadExcerpts,
    Recall,
    RecallForTurn,
    RemoveSpace,
    ResetRecent,
)
from famulus_common.contracts.turns import ExchangeRecorded
from famulus_common.runtime import Runtime, Service
from famulus_memory.evaluation import service as evaluation
from famulus_memory.indexes import Indexes
from famulus_memory.operations import Operations
from famulus_memory.recall.searcher import Searcher
from famulus_memory.schema import MIGRATIONS
from famulus_memory.store import Store


async def start(runtime: Runtime) -> None:
    zone = runtime.config.core.zone
    database = await runtime.open_database(MIGRATIONS)
    indexes = await Indexes.start(runtime, database)
    store = Store(database, indexes, runtime.bus, zone)
    await store.shelf(MAIN_SPACE)
    operations = Operations(
        database, store, indexes, Searcher(indexes, zone, runtime.config.memory.recall_chars)
    )

    runtime.add_check(indexes.check)
    await runtime.serve(AddMessages, operations.add_messages)
    await runtime.serve(Recall, operations.recall)
    await runtime.serve(RecallForTurn, operations.recall_for_turn)
    await runtime.serve(ReadExcerpts, operations.read_excerpts)
    await runtime.serve(RemoveSpace, operations.remove_space)
    await runtime.serve(ResetRecent, operations.reset_recent)
    await runtime.serve(GetMemoryStats, operations.stats)
    await evaluation.start(runtime, database, operations)
    await runtime.consume(ExchangeRecorded, lambda event: store.catch_up(event.watermark))


memory = Service(start)
