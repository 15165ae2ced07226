import pytest

from support.deployment import Deployment
from support.model_server import ModelServer


@pytest.fixture(scope="session")
def shared_famulus(tmp_path_factory):
    home = tmp_path_factory.mktemp("gateway") / "home"
    with (
        ModelServer() as model,
        Deployment(home, model=model, llm_retries=0, embedding_model="none") as famulus,
    ):
        yield famulus


@pytest.fixture
def famulus(shared_famulus):
    shared_famulus.model.reset()
    return shared_famulus


@pytest.fixture
def model(famulus):
    return famulus.model


@pytest.fixture
def problem():
    def problem(response, status, code):
        """The detail of a response, which has to be that problem document."""
        assert response.status_code == status, response.text[:500]
        assert response.headers["Content-Type"] == "application/problem+json"
        body = response.json()
        assert (body["type"], body["status"], body["code"]) == ("about:blank", status, code)
        assert body["title"]
        assert body["fix"]
        return body["detail"]

    return problem
