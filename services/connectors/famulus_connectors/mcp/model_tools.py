"""The tools with which the model finds, adds and removes servers. None of them can mark a tool read-only."""

import json
import re
from itertools import islice
from typing import Any

from famulus_common.contracts.mcp import AddMcpServer, ListMcpServers, McpServer, RemoveMcpServer
from famulus_common.contracts.tools import ToolResult
from famulus_common.errors import Invalid
from famulus_common.outside import OutsideError
from famulus_common.toolbox import Tool, tool
from famulus_connectors.mcp.operations import Operations
from famulus_connectors.mcp.recipes import recipes

SHOWN_SERVERS = 8
SEARCH_SECONDS = 150.0
KEYWORDS = "mcp server connector integration plugin extension"


def model_tools(operations: Operations, registry_url: str) -> list[Tool]:
    async def mcp_search(query: str) -> ToolResult:
        """Search the registry of MCP servers by name, for one that adds tools."""
        from famulus_connectors.mcp.registry import search

        try:
            found = await search(registry_url, query)
        except OutsideError as error:
            return ToolResult(status="failed", text=f"The search failed. {error}")
        if not found.servers:
            return ToolResult(text=f"No server has {found.keyword} in its name. {found.incomplete}".strip())
        lines = [line for server in found.servers[:SHOWN_SERVERS] for line in _offer(server)]
        lines.append(
            f"{min(len(found.servers), SHOWN_SERVERS)} of {len(found.servers)} found. Anyone can list "
            f"a server, and nobody vets them. Ask the owner for each <value>. {found.incomplete}"
        )
        return ToolResult(text="\n".join(lines).strip(), outside=True)

    async def mcp_list() -> ToolResult:
        """List the installed MCP servers and how they stand."""
        listed = await operations.list_servers(ListMcpServers())
        lines = [*map(_standing, listed.servers), *listed.problems]
        outside = bool(listed.problems) or any(server.problem for server in listed.servers)
        return ToolResult(text="\n".join(lines) or "No MCP server is installed.", outside=outside)

    async def mcp_add(
        name: str,
        command: str | None = None,
        args: list[str] | None = None,
        env: dict[str, str] | None = None,
        url: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> ToolResult:
        """Install an MCP server, by a command (no shell) or by a url."""
        server = await operations.add(
            _request(name, command=command, args=args, env=env, url=url, headers=headers)
        )
        tools = f"\nIts tools: {', '.join(one.name for one in server.tools)}" if server.tools else ""
        status: Any = "failed" if server.state == "failed" else "ok"
        return ToolResult(status=status, text=f"Added {_standing(server)}{tools}", outside=True)

    async def describe_adding(name: str, **given: Any) -> str:
        entry = await operations.checked(_request(name, **given))
        return f"Install the MCP server {name}, now and at every start.\n{entry.in_full()}"

    async def mcp_remove(name: str) -> str:
        """Stop and remove an installed MCP server."""
        await operations.remove(RemoveMcpServer(server=name))
        return "It is removed."

    async def describe_removing(name: str) -> str:
        return f"Remove the MCP server {name}: {(await operations.found(name)).target}"

    shared: dict[str, Any] = {"feature": "mcp", "group": "mcp"}
    return [
        tool(mcp_search, "read", keywords=f"{KEYWORDS} find registry", timeout=SEARCH_SECONDS, **shared),
        tool(mcp_list, "read", keywords=f"{KEYWORDS} installed connected status", **shared),
        tool(
            mcp_add,
            "outward",
            describe=describe_adding,
            keywords=f"{KEYWORDS} add connect set up",
            timeout=AddMcpServer.timeout,
            **shared,
        ),
        tool(mcp_remove, "outward", describe=describe_removing, keywords=f"{KEYWORDS} uninstall", **shared),
    ]


def _request(name: str, **given: Any) -> AddMcpServer:
    if hole := re.search(r"<[\w-]+>", json.dumps(given)):
        raise Invalid(f"{hole[0]} stands for a value that is still missing.", "Ask the owner for it.")
    return AddMcpServer(server=name, **{key: value for key, value in given.items() if value})


def _standing(server: McpServer) -> str:
    state = f"ready, with {len(server.tools)} tools" if server.state == "ready" else server.state
    return f"{server.name}: {state}. {server.problem}\n{server.output}".strip()


def _offer(server: dict[str, Any]) -> list[str]:
    def brief(key: str) -> str:
        return " ".join(str(server.get(key, "")).split())[:200]

    ways = [json.dumps(recipe, ensure_ascii=False)[:1000] for recipe in islice(recipes(server), 3)]
    how = [f"  mcp_add with {way}" for way in ways] or ["  It lists no pinned command that Famulus can run."]
    return [f"{brief('name')} {brief('version')}: {brief('description')}", *how]
