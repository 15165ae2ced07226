"""Reads request bodies: bounded in size, and strict JSON."""

import json
import traceback
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from famulus_common.contracts.limits import REQUEST_BYTES, REQUEST_VALUES
from famulus_common.errors import FamulusError

OPEN_REQUEST_BYTES = 4096


class _JsonRequest(Request):
    def __init__(self, request: Request, limit: int) -> None:
        super().__init__(request.scope, request.receive)
        self._limit = limit

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            received = await read_up_to(self, self._limit)
            if received and "json" not in self.headers.get("content-type", "").lower():
                fix = "Send it with the header `Content-Type: application/json`."
                raise FamulusError("The body is not labelled as JSON.", fix, code="not_json", status=415)
            self._body = received
        return self._body

    async def json(self) -> Any:
        # Unlike the standard parser, this one refuses lone surrogates and endless nesting.
        body = await self.body()
        try:
            if (encoding := json.detect_encoding(body)) != "utf-8":
                body = body.decode(encoding).encode()
            check_values(body)
            return from_json(body, allow_inf_nan=False, cache_strings="keys")
        except ValueError as error:
            fix = "Send one JSON object, in UTF-8."
            problem = f"The body is not valid JSON: {error}."
            raise FamulusError(problem, fix, code="malformed_json", status=400) from None


async def read_up_to(request: Request, limit: int) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)), limit)
    received = bytearray()
    try:
        async for chunk in request.stream():
            received += chunk
            _check_size(len(received), limit)
        return bytes(received)
    finally:
        # An error's traceback would keep it until the next full collection.
        received.clear()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        if limit >= 2**20:
            raise _too_large(f"{limit // 2**20} MiB")
        raise _too_large(f"{limit // 1024} KiB" if limit > OPEN_REQUEST_BYTES else f"{limit:,} bytes")


def check_values(body: bytes) -> None:
    """Before parsing, which makes some hundred bytes of each `{},` and ten times that of each mistake."""
    if _marks(body) <= REQUEST_VALUES:
        return
    # Those within strings do not count. A value and its key have at most four quotes.
    most_quotes = 4 * REQUEST_VALUES
    pieces = body.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', most_quotes + 1)
    if len(pieces) > most_quotes + 1 or _marks(b"".join(pieces[::2])) > REQUEST_VALUES:
        raise _too_large(f"{REQUEST_VALUES:,} values")


def _marks(text: bytes) -> int:
    """One of these comes before each value in a list or an object."""
    return sum(map(text.count, (b",", b"[", b"{")))


def _too_large(limit: str) -> FamulusError:
    problem = f"The request is over the limit of {limit}."
    return FamulusError(problem, "Send it in smaller parts.", code="too_large", status=413)


class JsonRoute(APIRoute):
    limit = REQUEST_BYTES

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            try:
                return await handle(_JsonRequest(request, self.limit))
            except (HTTPException, RequestValidationError) as refusal:
                # FastAPI's frame and the error hold each other, and so the body, until a full collection.
                traceback.clear_frames(refusal.__traceback__)
                raise

        return handle_strictly


class OpenJsonRoute(JsonRoute):
    """For a route that anyone may call."""

    limit = OPEN_REQUEST_BYTES
