"""What the up arrow brings back. It is in no file: the server has the messages, and can forget them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from famulus_channels.client.gateway import Gateway
from famulus_channels.conversation.slash import as_typed
from famulus_common.errors import FamulusError

MOST_MESSAGES = 200
PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class Entry:
    line: str
    # False for a slash command, or a message that never reached the server.
    stored: bool


class InputHistory:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._entries: list[Entry] = []

    def add(self, line: str, *, stored: bool) -> None:
        self._entries.append(Entry(line.strip(), stored))

    def clear(self) -> None:
        self._entries.clear()

    async def lines(self) -> list[str]:
        """Oldest first. The server is asked each time, since any client may have had it forget."""
        with suppress(FamulusError, TimeoutError):
            newest_first = await asyncio.wait_for(self._gateway.history(MOST_MESSAGES), PATIENCE_SECONDS)
            self._follow([as_typed(message) for message in reversed(newest_first)])
        return [entry.line for entry in self._entries]

    def _follow(self, messages: list[str]) -> None:
        known = [entry.line for entry in self._entries if entry.stored]
        missing = set(known) - set(messages)
        # The oldest ones leave a full list just by being old.
        aged = set(known[: len(known) // 2]) if len(messages) >= MOST_MESSAGES else set()
        if not known or missing - aged:
            # What was forgotten is unknown here, so any command might hold it.
            kept = [] if known else self._entries
            self._entries = [*(Entry(message, stored=True) for message in messages), *kept]
        else:
            self._entries = [entry for entry in self._entries if entry.line not in missing]
