import asyncio
import gc
import weakref
from contextlib import contextmanager

import numpy as np

from famulus_common import heap
from support.embedding import model_folder
from support.engines import soon
from support.in_process import in_process
from support.model_server import ModelServer
from support.vault import Vault


class Knot:
    def __init__(self):
        self.itself = self


async def test_a_cycle_that_outlived_the_young_collections_is_freed(monkeypatch):
    monkeypatch.setattr(heap, "EVERY_SECONDS", 0.01)
    knot = Knot()
    watched = weakref.ref(knot)
    gc.collect(1)
    del knot

    async def freed():
        return watched() is None

    gc.disable()
    trimming = asyncio.create_task(heap.keep_trimmed())
    try:
        assert not await freed()
        await soon(freed, "the collection")
    finally:
        trimming.cancel()
        gc.enable()


@contextmanager
def cycles_left():
    """Afterwards the list has all that only the collector could have freed."""
    left = []
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        yield left
        gc.collect()
        left += gc.garbage
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


async def test_no_search_leaves_its_shelf_to_the_collector():
    """A shelf is as large as the history and each write makes a new one, so waiting ones add up quickly."""
    with ModelServer() as model:
        settings = {"llm_base_url": model.url, "embedding_model": str(model_folder())}
        async with in_process(settings) as famulus:
            vault = Vault(famulus)
            with cycles_left() as left:
                for number, pet in enumerate(["cat", "dog", "owl"]):
                    await vault.add(f"{pet}.txt", f"The {pet} is insured under policy {number}.")
                    await famulus.add_fact(f"Pet {number}", "is", pet)
                    assert (await famulus.say(f"Is the {pet} insured?"))["status"] == "done"
                    assert await vault.hits(pet)
                    assert (await vault.post("/memory/recall", query=pet))["hits"]
                await vault.post("/memory/forget", about="owl", confirm=True)

    holders = [one for one in left if any(isinstance(held, np.ndarray) for held in gc.get_referents(one))]
    assert {type(one).__qualname__ for one in holders} == set()
