"""What the benchmarks share: a real server, a lean client and a stopwatch."""

import http.client
import json
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from famulus_channels.evaluation.locomo import read_locomo
from support.deployment import TOKEN, Deployment
from support.model_server import ModelServer, says

__all__ = [
    "DATA",
    "Client",
    "Deployment",
    "ModelServer",
    "as_json",
    "median_ms",
    "read_locomo",
    "says",
    "timed",
]

DATA = Path(__file__).parent / "data"


class Client:
    """The standard library's, which adds the least of its own to what is measured."""

    def __init__(self, famulus):
        self._connection = http.client.HTTPConnection("127.0.0.1", famulus.settings["port"], timeout=3600)

    def post(self, path, **body):
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        self._connection.request("POST", f"/api/v1{path}", json.dumps(body).encode(), headers)
        response = self._connection.getresponse()
        answer = json.loads(response.read())
        assert response.status == 200, answer
        return answer

    def add(self, space, messages):
        for start in range(0, len(messages), 1000):
            self.post("/memory/messages", space=space, messages=messages[start : start + 1000])


def timed(work, *args, **kwargs):
    started = time.perf_counter()
    work(*args, **kwargs)
    return time.perf_counter() - started


def median_ms(seconds):
    return statistics.median(seconds) * 1000


def as_json(messages):
    return [message.model_dump(mode="json") for message in messages]
