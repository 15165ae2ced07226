"""Every test that takes `famulus` or `deploy` runs twice: embedded, and as three processes over NATS."""

from contextlib import ExitStack, contextmanager

import pytest

from support.deployment import Deployment
from support.engines import NatsServer
from support.model_server import ModelServer


@contextmanager
def _deployment(profile, folder, settings):
    with ExitStack() as exits:
        nats = exits.enter_context(NatsServer(folder / "nats")) if profile == "nats" else None
        model = exits.enter_context(ModelServer())
        yield exits.enter_context(Deployment(folder / "home", model=model, nats=nats, **settings))


@pytest.fixture(scope="module", params=["embedded", "nats"])
def profile(request):
    return request.param


@pytest.fixture(scope="module")
def shared_famulus(request, profile, tmp_path_factory):
    """Started with the module's SETTINGS."""
    with _deployment(profile, tmp_path_factory.mktemp(profile), request.module.SETTINGS) as famulus:
        yield famulus


@pytest.fixture
def famulus(shared_famulus):
    shared_famulus.model.reset()
    return shared_famulus


@pytest.fixture
def model(famulus):
    return famulus.model


@pytest.fixture
def deploy(profile, tmp_path):
    """Starts a Famulus of the test's own."""
    with ExitStack() as exits:
        yield lambda **settings: exits.enter_context(
            _deployment(profile, tmp_path, {"embedding_model": "none"} | settings)
        )
