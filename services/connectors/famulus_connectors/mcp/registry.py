"""Searches a registry of MCP servers."""

import re
from dataclasses import dataclass
from typing import Any

from famulus_common.errors import Invalid
from famulus_common.outside import OutsideError, OutsideService

# The official registry has been known to take over 20 seconds.
PAGE_SECONDS = 40.0
MOST_PAGES = 3
PAGE_SIZE = 100
MOST_PAGE_BYTES = 4_000_000
_IN_EVERY_NAME = frozenset({"mcp", "server", "servers", "tool", "tools", "the", "for", "and", "with", "that"})


@dataclass(frozen=True)
class Found:
    # Each as the registry describes it, the best match first.
    servers: list[dict[str, Any]]
    keyword: str
    # Why there may be more.
    incomplete: str = ""


async def search(url: str, query: str) -> Found:
    """The registry matches one piece of a name, so the other words only rank what it gives."""
    words = [word for word in re.findall(r"\w[\w./-]*\w", query.lower()) if word not in _IN_EVERY_NAME]
    keywords = [word for word in words if len(word) >= 3] or words
    if not keywords:
        raise Invalid("There is no word to search for.", "Name the product or the job, such as `postgres`.")
    registry = OutsideService(
        "The MCP registry",
        url,
        setting="FAMULUS_MCP_REGISTRY_URL",
        timeout=PAGE_SECONDS,
        rate=(MOST_PAGES, 1.0),
        max_bytes=MOST_PAGE_BYTES,
        headers={"Accept": "application/json"},
    )
    try:
        for keyword in keywords[:3]:
            servers, incomplete = await _all_pages(registry, keyword)
            if servers or incomplete:
                break
    finally:
        await registry.close()

    def rank(server: dict[str, Any]) -> tuple[int, bool]:
        text = f"{server['name']} {server.get('description')}".lower()
        return -sum(word in text for word in words), not (server.get("packages") or server.get("remotes"))

    return Found(sorted(servers, key=rank), keyword if servers else " or ".join(keywords[:3]), incomplete)


async def _all_pages(registry: OutsideService, keyword: str) -> tuple[list[dict[str, Any]], str]:
    servers: dict[str, dict[str, Any]] = {}
    query = {"search": keyword, "version": "latest", "limit": str(PAGE_SIZE)}
    for _ in range(MOST_PAGES):
        try:
            page, cursor = await _page(registry, query)
        except OutsideError as error:
            if not servers:
                raise
            return list(servers.values()), error.problem
        servers |= page
        if not cursor:
            return list(servers.values()), ""
        query["cursor"] = cursor
    return list(servers.values()), "The registry has more: search for a rarer word."


async def _page(registry: OutsideService, query: dict[str, str]) -> tuple[dict[str, Any], str]:
    page = await registry.json("/v0.1/servers", params=query)
    with registry.reading():
        active = [row["server"] for row in page["servers"] or [] if _status(row) == "active"]
        return {one["name"]: one for one in active}, str((page.get("metadata") or {}).get("nextCursor") or "")


def _status(row: dict[str, Any]) -> object:
    official = (row.get("_meta") or {}).get("io.modelcontextprotocol.registry/official") or {}
    return official.get("status", "active")
