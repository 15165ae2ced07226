"""An hour of steady, mixed use of one server, to see whether its memory stays flat.

All that a round says carries a label, which is forgotten some rounds later, so the stored text stays level.
The run is cut into six parts, and the first is warm-up. It passes if no request fails, no error is logged,
and from the second part to the last the median memory grows by at most 3%, and the median numbers of
threads and of open files by at most 2 each. Needs Linux.
"""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from famulus_gateway.page.screens import SCREENS
from harness import Deployment, ModelServer, logged_errors, says
from invented import Life, name
from support.deployment import until
from support.model_server import calls

PARTS = 6
MOST_GROWTH, MOST_HANDLES = 1.03, 2
ROUNDS_PER_LABEL, ROUNDS_PER_UPLOAD = 10, 5
# Background work runs throughout, and does not stop at the day's cap.
SETTINGS = {"daily_tokens": 10**9, "reflection": True, "reflect_after_minutes": 1}
PAGES = [screen.path for screen in SCREENS if screen.listed]
LISTS = [
    "/sessions",
    "/memory/facts",
    "/memory/graph",
    "/memory/review",
    "/profile",
    "/vault/documents",
    "/reminders",
    "/inbox",
    "/status",
    "/usage",
    "/brief",
    "/mood",
    "/audit",
    "/verdicts/rates",
]


class Owner:
    def __init__(self, famulus):
        self._famulus = famulus
        self._life = Life(people=50)
        self._session = None
        self._seen = 0
        famulus.model.default = self._answer
        famulus.model.extract = self._extract

    def live(self, round_):
        famulus, life = self._famulus, self._life
        batch, step = divmod(round_, ROUNDS_PER_LABEL)
        self._label = label = name(140_000 + batch)
        self._fact = f"My friend {label} plays the {('violin', 'piano', 'guitar')[step % 3]}."

        turn = famulus.say(self._fact, session=self._session if step else None)
        self._session = turn["session"]
        assert turn["status"] == "done", turn
        with famulus.stream(f"Look up {label}: {life.question()}", session=self._session) as events:
            seen = until(events, "done")
        assert seen[-1][1]["status"] == "done", seen
        assert any(kind == "tool" and data["status"] == "ok" for kind, data in seen), seen

        famulus.post("/memory/facts", **life.fact(round_ * 50 + 1) | {"subject": label})
        assert famulus.post("/memory/recall", query=f"What does {label} play?")["hits"]
        self._remind(label)
        if step % ROUNDS_PER_UPLOAD == 0:
            self._upload(round_ // ROUNDS_PER_UPLOAD % 5)
        famulus.post("/vault/search", query=life.question())
        famulus.http.get(famulus.url + PAGES[round_ % len(PAGES)]).raise_for_status()
        famulus.get(LISTS[round_ % len(LISTS)])
        if step == ROUNDS_PER_LABEL - 1 and batch >= 2:
            receipt = famulus.post("/memory/forget", about=name(140_000 + batch - 2), confirm=True)
            assert receipt["status"] == "erased", receipt
            assert receipt["counts"]["messages"], receipt
            famulus.post("/memory/consolidate")
        # The scripted model would otherwise keep every prompt.
        for kept in (famulus.model.requests, famulus.model.extractions, famulus.model.visits):
            kept.clear()

    def _remind(self, label):
        self._famulus.post("/reminders", text=f"Call {label}", when="in 2 seconds")
        for item in self._famulus.get("/inbox", after=self._seen)["items"]:
            self._seen = item["number"]
            if item["kind"] == "reminder":
                self._famulus.post("/reminders/done", id=item["source"])

    def _upload(self, slot):
        file = (f"notes{slot}.txt", self._life.document().encode())
        self._famulus.http.post(
            "/vault/documents", files={"file": file}, data={"source": f"desk/{slot}"}
        ).raise_for_status()

    def _answer(self, body):
        last = body["messages"][-1]
        if "response_format" in body:
            return says("{}")
        if last["role"] == "user" and f"Look up {self._label}" in last["content"] and body.get("tools"):
            return calls("memory_recall", query=self._label)
        return says(f"For {self._label}: {self._life.reply()}")

    def _extract(self, body):
        if self._fact not in body["messages"][-1]["content"]:
            return says('{"facts": []}')
        played = self._fact.split()[-1].rstrip(".")
        fact = {"quote": self._fact, "subject": self._label, "predicate": "plays", "object": played}
        return says(json.dumps({"facts": [fact]}))


def sample(server):
    family = [one.memory_info() for one in (server, *server.children(recursive=True))]
    return {
        # Without the pages of files: the system drops idle ones, which would hide growth.
        "memory": sum(one.rss - one.shared for one in family) / 2**20,
        "threads": server.num_threads(),
        "files": server.num_fds(),
    }


def soak(famulus, minutes, pace):
    """The median of each part's samples."""
    owner, server = Owner(famulus), psutil.Process(famulus.processes["up"].pid)
    rounds, started, parts = itertools.count(), time.monotonic(), []
    print("minute  rounds  memory MB  threads  open files  disk MB  share of a core", flush=True)
    for part in range(1, PARTS + 1):
        samples, began, used = [], time.monotonic(), sum(server.cpu_times()[:4])
        while (now := time.monotonic()) < started + minutes * 60 * part / PARTS:
            owner.live(round_ := next(rounds))
            # The vault's reader ends when idle, so only just after an upload is it sure to be counted.
            if round_ % ROUNDS_PER_UPLOAD == 0:
                samples.append(sample(server))
            time.sleep(max(0, now + pace - time.monotonic()))
        medians = {key: statistics.median(one[key] for one in samples) for key in samples[0]}
        disk = sum(file.stat().st_size for file in famulus.home.rglob("*") if file.is_file()) / 2**20
        share = (sum(server.cpu_times()[:4]) - used) / (now - began)
        print(
            f"{(now - started) / 60:6.1f}  {round_ + 1:6}  {medians['memory']:9.1f}"
            f"  {medians['threads']:7.0f}  {medians['files']:10.0f}  {disk:7.1f}  {share:15.2f}",
            flush=True,
        )
        parts.append(medians)
    return parts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pace", type=float, default=3, help="seconds from one round to the next")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as model,
        Deployment(Path(scratch, "home"), model=model, **SETTINGS) as famulus,
    ):
        _, early, *_, late = soak(famulus, options.minutes, options.pace)
        errors = logged_errors(famulus.home)
    growth = late["memory"] / early["memory"]
    handles = max(late[key] - early[key] for key in ("threads", "files"))
    passed = growth <= MOST_GROWTH and handles <= MOST_HANDLES and not errors
    print(*errors[:5], sep="\n")
    print(f"{'Passed' if passed else 'Failed'}: memory {growth - 1:+.1%}, {len(errors)} errors logged")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
