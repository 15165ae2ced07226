"""Evidence recall with each signal switched off in turn. Weights are no setting, so this runs in process."""

import argparse
import asyncio
import contextlib
import dataclasses
import functools
import tempfile
from pathlib import Path

import numpy as np

from famulus_common.bus.local import LocalTransport
from famulus_common.bus.typed import Bus
from famulus_common.contracts.memory import Recall
from famulus_common.runtime import Runtime
from famulus_common.settings import Config, CoreSettings, LlmSettings, MemorySettings
from famulus_memory.indexes import Indexes
from famulus_memory.knowledge.graph import Graph
from famulus_memory.recall.searcher import Searcher
from famulus_memory.recall.signals import Weights
from famulus_memory.schema import MIGRATIONS
from famulus_memory.store import Store
from harness import read_locomo

BUDGET = 6000


def measure(db, searcher, shelves, talks):
    rows = []
    for shelf, talk in zip(shelves, talks, strict=True):
        for question in talk.questions:
            recalled = searcher.recall(db, shelf, Graph(), Recall(query=question.text))
            first = {hit.id for hit in recalled.hits}
            found = [(id_ in first, text in recalled.context) for id_, text in question.evidence.items()]
            rows.append(np.mean(found, axis=0))
    return 100 * np.mean(rows, axis=0)


async def ablate(talks, home):
    config = Config(CoreSettings(home=home, tz="UTC"), LlmSettings(), MemorySettings())
    (home / "memory").mkdir()
    async with contextlib.AsyncExitStack() as exits:
        transport = await LocalTransport.open(home)
        exits.push_async_callback(transport.close)
        runtime = Runtime(config, Bus(transport, "memory"), exits, [], asyncio.Event())
        database = await runtime.open_database(MIGRATIONS)
        indexes = await Indexes.start(runtime, database)
        store = Store(database, indexes, runtime.bus, config.core.zone, on_added=lambda: None)
        shelves = []
        for space, talk in enumerate(talks):
            _, last_passage = await store.add(str(space), talk.messages)
            await indexes.reach(last_passage)
            shelves.append(await store.shelf(str(space)))
        if indexes.embedder:
            indexes.embedder.query = functools.cache(indexes.embedder.query)
        variants = {"all signals": {}} | {
            f"without {one.name}": {one.name: 0.0} for one in dataclasses.fields(Weights)
        }
        print(f"{'':20} first 10  {BUDGET:,} characters")
        for label, changes in variants.items():
            searcher = Searcher(indexes, config.core.zone, BUDGET, weights=Weights(**changes))
            first, packed = await database.read(measure, searcher, shelves, talks)
            print(f"{label:20} {first:8.1f}  {packed:8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    talks = read_locomo(parser.parse_args().file).conversations
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(ablate(talks, Path(scratch)))


if __name__ == "__main__":
    main()
