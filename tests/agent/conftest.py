from contextlib import AsyncExitStack

import pytest

from support.in_process import in_process
from support.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def start(model):
    async with AsyncExitStack() as exits:
        yield lambda **settings: exits.enter_async_context(
            in_process({"llm_base_url": model.url, "llm_retries": 0} | settings)
        )
