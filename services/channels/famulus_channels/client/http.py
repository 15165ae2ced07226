"""HTTP as channels use it: direct on this machine, with failures put into words."""

import ipaddress
from collections.abc import AsyncIterator
from typing import Literal
from urllib.parse import urlsplit

import httpx

from famulus_common.errors import BadSetting, FamulusError, Unavailable

Listener = Literal["famulus", "stranger", "nobody"]


class Unreachable(Unavailable):
    code = "unreachable"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def without_login(url: str) -> str:
    """An address that is safe to show."""
    parts = urlsplit(url)
    _, at, host = parts.netloc.rpartition("@")
    return parts._replace(netloc=f"***@{host}").geturl() if at else url


def http_client(url: str, *, direct: bool = False) -> httpx.AsyncClient:
    """A client for one address. Proxy variables apply unless it is `direct` or on loopback."""
    direct = direct or is_loopback(url)
    try:
        # Loading certificates is slow, and a direct http:// call has no use for them.
        return httpx.AsyncClient(trust_env=not direct, verify=not (direct and url.startswith("http://")))
    except (ImportError, ValueError, OSError, httpx.InvalidURL):
        raise BadSetting(
            "The proxy or certificate variables of this shell are not usable.",
            "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
        ) from None


async def who_listens(url: str, *, direct: bool = False) -> Listener:
    """Asked with no token, which only Famulus may be sent."""
    async with http_client(url, direct=direct) as http:
        try:
            response = await http.get(f"{url}/healthz", timeout=5)
        except (httpx.ConnectError, httpx.TimeoutException, httpx.InvalidURL):
            return "nobody"
        except httpx.HTTPError:
            return "stranger"
    if response.status_code in (502, 503, 504):  # a proxy with nothing behind it
        return "nobody"
    return "famulus" if json_object(response).get("name") == "famulus" else "stranger"


async def is_ready(url: str) -> bool:
    async with http_client(url, direct=True) as http:
        try:
            return (await http.get(f"{url}/readyz", timeout=5)).is_success
        except httpx.HTTPError:
            return False


def json_object(response: httpx.Response) -> dict[str, object]:
    try:
        document = response.json()
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def problem_in(response: httpx.Response) -> FamulusError:
    status, document = response.status_code, json_object(response)
    if status == 401:
        return FamulusError(
            f"The server at {response.url.netloc.decode()} refused the token.",
            "Set FAMULUS_TOKEN to that server's own, which is in gateway/token in its home folder.",
            code="unauthorized",
            status=status,
        )
    if "code" not in document:
        kind = Unreachable if status in (502, 503, 504) else FamulusError
        return kind(f"The server answered HTTP {status}.", "`famulus logs` may say why.", status=status)
    fix = str(document.get("fix") or "")
    problem = str(document.get("detail") or document.get("title")).removesuffix(fix).strip()
    return FamulusError(problem, fix, code=str(document["code"]), status=status)


async def server_sent_events(response: httpx.Response) -> AsyncIterator[tuple[str, bytes]]:
    """Each event's name and data. Split as bytes, because text splitters also break at U+2028."""
    name, rest = "", b""
    data: list[bytes] = []
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            field, colon, value = line.removesuffix(b"\r").partition(b":")
            if field == b"event":
                name = value.strip().decode(errors="replace")
            elif field == b"data":
                data.append(value.removeprefix(b" "))
            elif not field and not colon:
                if data:
                    yield name, b"\n".join(data)
                name, data = "", []
