"""One turn at the terminal, from the first event to the reply or Ctrl+C."""

import asyncio
from contextlib import aclosing

from famulus_channels.cli.terminal.keyboard import echo_off, on_interrupt
from famulus_channels.cli.terminal.live import animated
from famulus_channels.cli.terminal.reply import ReplyView
from famulus_channels.cli.terminal.screen import Screens
from famulus_channels.client.gateway import Accepted, Gateway, TurnEvents
from famulus_channels.client.http import Unreachable
from famulus_common.contracts.chat import Turn

STOP_SECONDS = 5


class TurnRunner:
    def __init__(self, gateway: Gateway, screens: Screens, *, stream: bool, print_reply: bool = True) -> None:
        self.interrupted = False
        self._gateway = gateway
        self._screens = screens
        self._view = ReplyView(screens, stream=stream, print_reply=print_reply)
        self._turn_id = ""
        self._accepted = asyncio.Event()

    async def run(self, events: TurnEvents) -> Turn:
        """Ctrl+C cancels the turn on the server, which keeps the reply so far."""
        turn = None
        interrupt = asyncio.Event()
        tasks = [asyncio.create_task(self._follow(events)), asyncio.create_task(self._stop_on(interrupt))]
        with on_interrupt(interrupt.set), echo_off():
            try:
                async with animated(self._screens.out, self._view.frame):
                    turn = await next(asyncio.as_completed(tasks))
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
                self._view.finish(turn)
        if turn.status == "cancelled":
            self._screens.err.hint("Stopped.")
        elif turn.status == "failed" and not turn.notices:
            self._screens.err.warn(f"The turn failed. `famulus logs --turn {turn.turn}` may say why.")
        return turn

    async def _follow(self, events: TurnEvents) -> Turn:
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Turn):
                    return event
                if isinstance(event, Accepted):
                    self._turn_id = event.turn
                    self._accepted.set()
                self._view.take(event)
        raise Unreachable("The reply ended early.")

    async def _stop_on(self, interrupt: asyncio.Event) -> Turn:
        await interrupt.wait()
        self.interrupted = True
        try:
            async with asyncio.timeout(STOP_SECONDS):
                await self._accepted.wait()
                return await self._gateway.cancel(self._turn_id)
        except (TimeoutError, Unreachable):
            raise Unreachable("The server could not be told to stop, so the turn may still finish.") from None
