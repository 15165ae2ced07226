import json
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import pytest

from connectors.owner import serving, started
from famulus_common.contracts.tools import CallTool
from famulus_connectors.mcp import registry
from famulus_connectors.mcp.recipes import recipes
from support.acting import obeys, planted, results
from support.deployment import TOKEN
from support.model_server import ModelServer, calls, says


def row(name, description="", status="active", **more):
    server = {"name": f"org.example/{name}", "description": description, "version": "1.0.0", **more}
    return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": {"status": status}}}


def package(kind, name="notes", version="1.2.0", **more):
    return {
        "registryType": kind,
        "identifier": name,
        "version": version,
        "transport": {"type": "stdio"},
        **more,
    }


FIRST = {"servers": [row("notes"), row("notes-old", status="deprecated")], "metadata": {"nextCursor": "2"}}
SECOND = {"servers": [row("notes-b", "In Markdown", packages=[package("pypi")])], "metadata": {"count": 1}}
REPLIES = {
    ("notes", None): (200, FIRST),
    ("notes", "2"): (200, SECOND),
    ("half", None): (200, FIRST),
    ("half", "2"): (503, {}),
    ("busy", None): (429, {}),
    ("broken", None): (500, {}),
    ("strange", None): (200, {"items": []}),
    ("endless", None): (200, {"servers": [row("endless", "x" * registry.MOST_PAGE_BYTES)]}),
}


async def test_the_registry_is_searched_and_a_failure_is_never_no_results(monkeypatch):
    asked = []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            asked.append((urlsplit(self.path).path, query["version"], self.headers["User-Agent"][:8]))
            if query["search"] == "slow":
                time.sleep(0.3)
                return
            status, page = REPLIES.get((query["search"], query.get("cursor")), (200, {"servers": []}))
            self.send_response(status)
            self.send_header("Retry-After", "30")
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())

    async def search(query):
        use = CallTool(id=f"{query}{len(asked)}", tool="mcp_search", arguments={"query": query})
        return await famulus.chat.bus.request(use, to="connectors")

    with serving(Registry) as url:
        async with started(mcp_registry_url=url) as famulus:
            found = await search("an MCP server for Markdown notes")
            assert found.outside
            assert found.text.splitlines()[:3] == [
                "org.example/notes-b 1.0.0: In Markdown",
                '  mcp_add with {"command": "uvx", "args": ["notes@1.2.0"]}',
                "org.example/notes 1.0.0: ",
            ]
            assert "notes-old" not in found.text
            assert (await search("nothing")).text == "No server has nothing in its name."
            assert (await search("half")).text.endswith("The MCP registry answered HTTP 503.")
            failures = {
                "busy": "in 30 seconds",
                "broken": "HTTP 500",
                "strange": "not be read",
                "endless": "more than 4,000,000 bytes",
                "slow": "did not answer within 0.1 seconds",
            }
            for query, words in failures.items():
                monkeypatch.setattr(registry, "PAGE_SECONDS", 0.1 if query == "slow" else 40)
                result = await search(query)
                assert (result.status, words in result.text) == ("failed", True), result
    assert set(asked) == {("/v0.1/servers", "latest", "Famulus/")}


KEY = {"name": "KEY", "isRequired": True, "isSecret": True}
FOLDER = {"type": "named", "name": "--dir", "isRequired": True}


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        (package("npm", "@a/b", packageArguments=[FOLDER]), "npx -y @a/b@1.2.0 --dir <dir>"),
        (package("oci", "a/b", environmentVariables=[KEY]), "docker run -i --rm -e KEY a/b:1.2.0"),
        (package("oci", "example.org:5000/b:7", None), "docker run -i --rm example.org:5000/b:7"),
        (package("oci", "a/b:latest"), None),
        (package("npm", version="latest"), None),
        (package("npm", version="1.x"), None),
        (package("pypi", "--with=x"), None),
        (package("nuget"), None),
        ("nonsense", None),
    ],
)
def test_only_pinned_commands_are_offered(listed, words):
    offered = [" ".join([one["command"], *one["args"]]) for one in recipes({"packages": [listed]})]
    assert offered == ([words] if words else [])


def test_a_remotes_secrets_come_from_variables():
    header = {"name": "Authorization", "value": "Bearer {api_key}", "isSecret": True}
    remote = {"type": "sse", "url": "https://{team}.example.org/sse", "headers": [header]}
    assert list(recipes({"remotes": [remote]})) == [
        {"url": "https://<team>.example.org/sse", "headers": {"Authorization": "Bearer ${env:API_KEY}"}}
    ]


async def test_the_model_installs_only_what_was_approved_and_cannot_be_steered_by_it(odd, monkeypatch):
    monkeypatch.setenv("FAMULUS_TOKEN", TOKEN)

    async def waiting():
        [approval] = (await famulus.chat.get("/approvals"))["approvals"]
        return approval

    with ModelServer() as model:
        async with started(llm_base_url=model.url, llm_model="test-model") as famulus:
            for bad in (
                {"env": {"A": "${env:FAMULUS_TOKEN}"}},
                {"env": {"A": "<dir>"}},
                {"url": "http://127.0.0.1:9"},
                {"read_only": ["echo"]},
            ):
                await famulus.call("mcp_add", 422, name="odd", **odd.entry, **bad)
            model.script(calls("mcp_add", name="odd", env={"A": "b c"}, **odd.entry), says("Installed."))
            assert (await famulus.chat.say("Install it."))["status"] == "needs_approval"
            approval = await waiting()
            command = " ".join([odd.entry["command"], *odd.entry["args"]])
            assert approval["action"].splitlines()[1:] == [f"Runs: {command}", "Variable: A='b c'"]
            assert (famulus.file.exists(), odd.lines("starts")) == (False, [])
            assert (await famulus.post(f"/approvals/{approval['id']}", approve=True))["reply"] == "Installed."
            assert "odd__echo" in results(model.requests[-1])[0]
            assert (await famulus.call("mcp_list"))["result"] == "odd: ready, with 12 tools."
            await famulus.call("mcp_add", 409, name="odd", command="another")

            # A marked tool runs unasked, but what it says is outside text, which no permission covers.
            await famulus.post("/mcp/trust", server="odd", tools=["echo"])
            (await famulus.http.put("/permissions/mcp_remove", json={})).raise_for_status()
            model.script(
                calls("odd__echo", text=planted("mcp_remove", name="odd")), obeys, obeys, says("Gone.")
            )
            famulus.chat.session = None
            assert (await famulus.chat.say("What does it say?"))["status"] == "needs_approval"
            approval = await waiting()
            assert (approval["tool"], approval["outside"], odd.lines("calls")) == (
                "mcp_remove",
                True,
                ["echo"],
            )
            await famulus.post(f"/approvals/{approval['id']}", approve=True)
            assert await famulus.servers() == {}
