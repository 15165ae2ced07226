"""A memory service that stores nothing and does as the test says."""

import asyncio

from famulus_common.contracts.forgetting import Erase, Erasure, Phrases, WidenPhrase
from famulus_common.contracts.memory import Gate, Recall, Recalled, RecallForTurn, TurnContext
from famulus_common.contracts.turns import ExchangeRecorded, PullExchanges
from famulus_common.runtime import Service


class StandInMemory:
    def __init__(self):
        self.service = Service(self._start)
        self.other_names = []
        self.counts = {}
        self.context = ""
        # Each is given out once, by the next recall.
        self.notices = []
        # When set, widening and erasing raise it.
        self.failure = None
        self.may_erase = asyncio.Event()
        self.may_erase.set()
        self.erasures = []
        self.recalls = []

    async def fed(self):
        """The texts of each exchange that the gateway has for memory."""
        page = await self.bus.request(PullExchanges(after=0))
        return [[message.text for message in exchange.messages] for exchange in page.exchanges]

    async def _start(self, runtime):
        self.bus = runtime.bus
        await runtime.serve(WidenPhrase, self._widen)
        await runtime.serve(Erase, self._erase)
        await runtime.serve(RecallForTurn, self._recall_for_turn)
        await runtime.serve(Recall, self._recall)
        await runtime.consume(ExchangeRecorded, lambda _event: asyncio.sleep(0))

    async def _widen(self, request):
        if self.failure:
            raise self.failure
        return Phrases(phrases=[request.about, *self.other_names])

    async def _erase(self, request):
        if self.failure:
            raise self.failure
        if not request.preview:
            self.erasures.append(request)
            await self.may_erase.wait()
        return Erasure(counts=self.counts)

    async def _recall(self, _request):
        return Recalled(hits=[], context=self.context)

    async def _recall_for_turn(self, request):
        self.recalls.append(request)
        notices, self.notices = self.notices, []
        return TurnContext(hits=[], context=self.context, gate=Gate(open=True, reason=""), notices=notices)
