"""Famulus in the test's own event loop, where a test can play one of the services."""

from contextlib import asynccontextmanager

import httpx

from famulus_common.home import make_private
from famulus_common.host import choose_services, running
from famulus_common.settings import load_config
from support.deployment import TOKEN
from support.engines import free_port


class Chat:
    """One session with a Famulus that runs in the test's own event loop, which starts in no time."""

    def __init__(self, http, home):
        self.home = home
        self.http = http
        self.session = None

    async def say(self, message, **fields):
        response = await self.http.post("/chat", json={"message": message, "session": self.session} | fields)
        assert response.is_success, response.text
        self.session = response.json()["session"]
        return response.json()

    async def get(self, path, **params):
        return (await self.http.get(path, params=params)).raise_for_status().json()

    async def remember(self, *texts):
        at = "2026-01-01T12:00:00Z"
        messages = [
            {"id": n, "thread": n, "speaker": "me", "text": text, "at": at} for n, text in enumerate(texts)
        ]
        (await self.http.post("/memory/messages", json={"messages": messages})).raise_for_status()


@asynccontextmanager
async def in_process(settings, **stand_ins):
    """A service named in `stand_ins` is replaced by, or added as, that `Service`."""
    config = load_config({"port": free_port(), "token": TOKEN, "embedding_model": "none"} | settings)
    services = choose_services(config, None) | stand_ins
    for name in services:
        make_private(config.core.home / name)
    url, headers = f"{config.core.gateway_url}/api/v1", {"Authorization": f"Bearer {TOKEN}"}
    async with (
        running(config, services),
        httpx.AsyncClient(base_url=url, headers=headers, timeout=90, trust_env=False) as http,
    ):
        yield Chat(http, config.core.home)
