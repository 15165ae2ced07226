"""Evidence recall with each signal switched off in turn."""

import argparse
import asyncio
import dataclasses
import functools
from pathlib import Path

import numpy as np

from famulus_common.contracts.memory import Recall
from famulus_memory.knowledge.graph import Graph
from famulus_memory.recall.searcher import Searcher
from famulus_memory.recall.signals import Weights
from harness import memory_in_process, read_locomo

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


async def ablate(talks):
    async with memory_in_process() as memory:
        store, indexes, knowledge = memory.store, memory.indexes, memory.knowledge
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
            searcher = Searcher(indexes, knowledge.zone, BUDGET, weights=Weights(**changes))
            first, packed = await knowledge.database.read(measure, searcher, shelves, talks)
            print(f"{label:20} {first:8.1f}  {packed:8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    asyncio.run(ablate(read_locomo(parser.parse_args().file).conversations))


if __name__ == "__main__":
    main()
