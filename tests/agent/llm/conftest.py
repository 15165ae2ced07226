import pytest
import stamina

from famulus_agent.llm import ModelClient, ModelError
from famulus_common.settings import load_config


class Screen:
    """A listener that shows what the owner would see."""

    def __init__(self):
        self.text = ""
        self.tokens = []
        self.waits = []

    def token(self, text):
        self.text += text
        self.tokens.append(text)

    def reset(self):
        self.text = ""

    def waiting(self, detail):
        self.waits.append(detail)


@pytest.fixture(autouse=True)
def retries_do_not_sleep():
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


@pytest.fixture
def screen():
    return Screen()


@pytest.fixture
async def connect(model):
    """Makes a client from config.toml values, pointed at the scripted server unless they say otherwise."""
    clients = []

    def connect(**settings):
        values = {"llm_base_url": model.url} | settings
        clients.append(ModelClient(load_config({key: v for key, v in values.items() if v is not None})))
        return clients[-1]

    yield connect
    for client in clients:
        await client.close()


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def chat(client, screen):
    async def chat(
        through=client, *, messages=({"role": "user", "content": "Hi"},), max_tokens=500, tools=()
    ):
        return await through.chat("test-model", messages, screen, max_tokens=max_tokens, tools=tools)

    return chat


@pytest.fixture
def chat_error(chat):
    async def chat_error(*args, **kwargs):
        with pytest.raises(ModelError) as raised:
            await chat(*args, **kwargs)
        assert raised.value.fix
        return raised.value

    return chat_error
