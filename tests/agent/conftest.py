from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import pytest

from famulus_common.home import make_private
from famulus_common.host import choose_services, running
from famulus_common.settings import load_config
from support.deployment import TOKEN
from support.engines import free_port
from support.model_server import ModelServer


class Chat:
    """One session with a Famulus that runs in the test's own event loop, which starts in no time."""

    def __init__(self, http):
        self.http = http
        self.session = None

    async def say(self, message, **fields):
        response = await self.http.post("/chat", json={"message": message, "session": self.session} | fields)
        assert response.is_success, response.text
        self.session = response.json()["session"]
        return response.json()

    async def remember(self, *texts):
        at = "2026-01-01T12:00:00Z"
        messages = [
            {"id": n, "thread": n, "speaker": "me", "text": text, "at": at} for n, text in enumerate(texts)
        ]
        (await self.http.post("/memory/messages", json={"messages": messages})).raise_for_status()


@asynccontextmanager
async def _chat(settings):
    config = load_config({"port": free_port(), "token": TOKEN, "embedding_model": "none"} | settings)
    services = choose_services(config, None)
    for name in services:
        make_private(config.core.home / name)
    url, headers = f"{config.core.gateway_url}/api/v1", {"Authorization": f"Bearer {TOKEN}"}
    async with (
        running(config, services),
        httpx.AsyncClient(base_url=url, headers=headers, timeout=90, trust_env=False) as http,
    ):
        yield Chat(http)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def start(model):
    async with AsyncExitStack() as exits:
        yield lambda **settings: exits.enter_async_context(
            _chat({"llm_base_url": model.url, "llm_retries": 0} | settings)
        )
