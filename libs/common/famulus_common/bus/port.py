"""What a transport does. tests/common/test_transports.py holds every implementation to it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

# How many events one subscription handles at a time.
EVENTS_AT_ONCE = 32
RETRY_SECONDS = 1.0


@dataclass(frozen=True)
class Packet:
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


Responder = Callable[[Packet], Awaitable[Packet]]
# Returns None to acknowledge, or the seconds after which to deliver again. Raising redelivers too.
Consumer = Callable[[Packet], Awaitable[float | None]]
Unsubscribe = Callable[[], Awaitable[None]]


class NoAnswer(Exception):
    """Nobody serves the subject, the answer came too late, or the bus is out of reach."""


class Transport(Protocol):
    @property
    def kind(self) -> Literal["in-process", "nats"]: ...

    @property
    def connected(self) -> bool: ...

    async def request(self, subject: str, packet: Packet, timeout: float) -> Packet:
        """Ask one responder. Bodies may be of any size, and are stored nowhere."""

    async def serve(self, subject: str, responder: Responder) -> Unsubscribe:
        """Answer requests side by side. A responder runs to its end even if the asker has given up."""

    async def publish(self, subject: str, packet: Packet, key: str) -> None:
        """Store an event until a consumer acknowledges it. A key that was just stored adds nothing."""

    async def consume(self, subject: str, consumer: Consumer) -> Unsubscribe:
        """Share the subject's events with its other consumers, at least once each, in no set order."""

    async def close(self) -> None: ...
