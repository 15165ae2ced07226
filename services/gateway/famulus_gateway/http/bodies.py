"""Reads request bodies: bounded in size, and strict JSON."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from famulus_common.contracts.limits import REQUEST_BYTES
from famulus_common.errors import FamulusError


class _JsonRequest(Request):
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            _check_size(int(self.headers.get("content-length", 0)))
            received = bytearray()
            async for chunk in self.stream():
                received += chunk
                _check_size(len(received))
            if received and "json" not in self.headers.get("content-type", "").lower():
                fix = "Send it with the header `Content-Type: application/json`."
                raise FamulusError("The body is not labelled as JSON.", fix, code="not_json", status=415)
            self._body = bytes(received)
        return self._body

    async def json(self) -> Any:
        # Unlike the standard parser, this one refuses lone surrogates and endless nesting.
        body = await self.body()
        try:
            return from_json(body.decode(json.detect_encoding(body)), allow_inf_nan=False)
        except ValueError as error:
            fix = "Send one JSON object, in UTF-8."
            problem = f"The body is not valid JSON: {error}."
            raise FamulusError(problem, fix, code="malformed_json", status=400) from None


def _check_size(size: int) -> None:
    if size > REQUEST_BYTES:
        problem = f"The request is over the limit of {REQUEST_BYTES // 2**20} MiB."
        raise FamulusError(problem, "Send it in smaller parts.", code="too_large", status=413)


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_strictly
