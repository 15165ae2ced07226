"""What a contract is: a frozen type that names its subject, its reply and, if public, its route."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict


class Message(BaseModel):
    # Unknown fields are ignored, so that a newer service can talk to an older one.
    # Values are mostly ids and the owner's words, which the parser's cache would only hoard.
    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True, cache_strings="keys")


class WithBytes(Message):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Done(Message):
    """The reply of an operation that has nothing to report."""


Reply = TypeVar("Reply", bound=Message)


@dataclass(frozen=True)
class Route:
    """Where the gateway mounts an operation, under `/api/v1`."""

    method: Literal["GET", "POST", "PUT"]
    path: str
    scope: Literal["read", "write"]


class Operation(Message, Generic[Reply]):
    """A request that one service answers. Nothing on the way stores it, so it may carry text."""

    # The service that answers; None where every service does, and the caller names one.
    service: ClassVar[str | None]
    name: ClassVar[str]
    # The services that NATS lets send it.
    callers: ClassVar[tuple[str, ...]] = ("gateway",)
    route: ClassVar[Route | None] = None
    timeout: ClassVar[float] = 10.0


@cache
def reply_type(operation: type[BaseModel]) -> type[Message]:
    for base in operation.__mro__:
        arguments = getattr(base, "__pydantic_generic_metadata__", {}).get("args")
        if arguments and isinstance(arguments[0], type):
            return arguments[0]
    raise TypeError(f"{operation.__name__} does not name its reply")


class Event(Message):
    """A durable message, delivered at least once. It carries ids, never the owner's words."""

    name: ClassVar[str]
    publisher: ClassVar[str] = "gateway"
    consumers: ClassVar[tuple[str, ...]]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


NotBlank = AfterValidator(_not_blank)
