"""The owner's token, demanded before routing so that no route can be left open by mistake."""

import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from famulus_common.errors import FamulusError
from famulus_common.home import read_text, token_path, write_private
from famulus_common.settings import CoreSettings
from famulus_gateway.http.problems import problem_response

OPEN_PATHS = frozenset({"/healthz", "/readyz"})


def owner_token(settings: CoreSettings) -> str:
    if settings.token:
        return settings.token.get_secret_value()
    path = token_path(settings.home)
    if not (path.exists() and read_text(path).strip()):
        write_private(path, f"{secrets.token_urlsafe(32)}\n")
    return read_text(path).strip()


class RequireToken:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, offered = Headers(scope=scope).get("authorization", "").partition(" ")
        admitted = scheme.lower() == "bearer" and secrets.compare_digest(
            offered.strip().encode(), self._token
        )
        if admitted or scope["path"] in OPEN_PATHS:
            await self._app(scope, receive, send)
            return
        error = FamulusError(
            "The token is wrong." if offered else "The request has no token.",
            "Send `Authorization: Bearer TOKEN`, with the server's FAMULUS_TOKEN"
            " or the file gateway/token in its home folder.",
            code="unauthorized",
            status=401,
        )
        await problem_response(error, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
