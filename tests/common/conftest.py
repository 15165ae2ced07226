from contextlib import AsyncExitStack

import pytest

from famulus_common.bus.local import LocalTransport
from famulus_common.bus.nats import NatsTransport
from support.engines import NatsServer


class Wire:
    """One bus, and what can befall it. `near` and `far` are two processes wherever there can be two."""

    def __init__(self, folder, nats):
        self.nats = nats
        self._folder = folder
        self._exits = AsyncExitStack()

    async def open(self):
        if self.nats:
            self.near, self.far = [await NatsTransport.connect(self.nats.url) for _ in range(2)]
        else:
            self.near = self.far = await LocalTransport.open(self._folder)
        for transport in {self.near, self.far}:
            self._exits.push_async_callback(transport.close)

    async def close(self):
        await self._exits.aclose()

    async def restart(self, *, wiped=False):
        await self.close()
        if self.nats:
            self.nats.restart(wiped=wiped)
        elif wiped:
            for file in self._folder.glob("bus.db*"):
                file.unlink()
        await self.open()

    async def keep(self, subscribing):
        """Ends the subscription with the bus, unless the test ends it first."""
        once = AsyncExitStack()
        once.push_async_callback(await subscribing)
        self._exits.push_async_callback(once.aclose)
        return once.aclose


@pytest.fixture(params=["local", "nats"])
async def wire(request, tmp_path):
    async with AsyncExitStack() as exits:
        nats = exits.enter_context(NatsServer(tmp_path / "nats")) if request.param == "nats" else None
        wire = Wire(tmp_path, nats)
        await wire.open()
        exits.push_async_callback(wire.close)
        yield wire
