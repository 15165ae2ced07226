"""Five simulated years of use beside a tenth of that: does any cost grow faster than the data?

Each thing is done on a copy of each home, with the default embedder and a scripted model. Its processor time
is that of the server and of the browser until both are idle again, so background work counts. The two homes
take turns, as a shared machine's speed drifts from one minute to the next. Needs Linux.
"""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import sync_playwright

from famulus_gateway.page.screens import SCREENS
from harness import Deployment, ModelServer, says, timed
from invented import name
from lived_in import Use, fill
from support.chromium import FLAGS, chromium

YEARS = (0.5, 5)
MOST_GROWTH = YEARS[1] / YEARS[0]
# Of a core, for both servers and the browser.
IDLE_SECONDS, IDLE_SHARE = 0.5, 0.04
TURNS = 5
START = "Start, until a recall by meaning"
SHOWN = {f"Screen {screen.path}": screen for screen in SCREENS if screen.listed}
LISTS = [
    "/sessions",
    "/sessions?search=boiler",
    "/history",
    "/memory/facts",
    "/memory/entities",
    "/memory/graph",
    "/memory/review",
    "/memory/stats",
    "/memory/export",
    "/vault/documents",
    "/spaces",
    "/brief",
    "/status",
    "/usage",
    "/tasks",
    "/verdicts/rates",
]


def processor_times():
    """By process. psutil's own count in hundredths of a second, which is too coarse."""
    times = {}
    for child in psutil.Process().children(recursive=True):
        with suppress(OSError):
            times[child.pid] = time.clock_gettime(~child.pid << 3 | 2)
    return times


def used_since(before):
    return sum(now - before.get(pid, 0) for pid, now in processor_times().items())


def wait_until_idle():
    while True:
        before = processor_times()
        time.sleep(IDLE_SECONDS)
        if used_since(before) < IDLE_SECONDS * IDLE_SHARE:
            return


class Step(NamedTuple):
    label: str
    work: Callable[[], object]
    # In each turn.
    repeats: int = 1
    turns: int = TURNS


class Trial:
    def __init__(self, famulus, use):
        self._famulus, self._use = famulus, use
        self._life = use.life(seed=3)
        # By label, for each turn: the median time by the clock, and the mean processor time, in ms.
        self._turns = defaultdict(list)
        # By label, in MB.
        self.sizes = {}

    @property
    def times(self):
        """By label: the median of each over the turns."""
        return {
            label: [statistics.median(column) for column in zip(*turns, strict=True)]
            for label, turns in self._turns.items()
        }

    def steps(self):
        famulus = self._famulus
        famulus.http.timeout = None
        famulus.model.default = self._answer
        self.sizes["Disk"] = sum(file.stat().st_size for file in famulus.home.rglob("*")) / 2**20
        yield Step(START, self._start, turns=1)
        stats = famulus.get("/memory/stats")
        assert stats["messages"] == self._use.messages, stats
        self.note_memory("Memory after the start", "VmRSS")
        yield from self._converse()
        yield from self._look_after()
        for path in LISTS:
            yield Step(f"GET {path}", lambda path=path: famulus.http.get(path).raise_for_status(), 3)

    def screens(self, browser):
        with browser.new_page(base_url=self._famulus.url, reduced_motion="reduce") as page:
            page.set_default_timeout(300_000)
            page.goto(self._famulus.post("/login/links")["url"])
            page.wait_for_url(f"{self._famulus.url}/")

            def show(screen):
                page.goto(screen.path)
                page.wait_for_selector(f"body.on-{screen.name}:not(:has([aria-busy=true]))")

            for label, screen in SHOWN.items():
                yield Step(label, lambda screen=screen: show(screen), turns=1)

    def take_turn(self, step):
        before = processor_times()
        clock = [timed(step.work) for _ in range(step.repeats)]
        wait_until_idle()
        times = statistics.median(clock) * 1000, used_since(before) / step.repeats * 1000
        self._turns[step.label].append(times)
        print(step.label, *(f"{ms:,.0f} ms" for ms in times), file=sys.stderr, flush=True)

    def _start(self):
        self._famulus.start()
        while self._famulus.get("/memory/stats")["vectors"] != "ready":
            time.sleep(0.1)
        self._recall()

    def _converse(self):
        famulus, life, numbers = self._famulus, self._life, count(self._use.facts)
        yield Step("Recall", self._recall, 10)
        yield Step("Vault search", lambda: famulus.post("/vault/search", query=life.question()), 10)
        yield Step("Chat turn, a question", lambda: self._say(life.question()), 2)
        yield Step("Chat turn, a remark about someone", lambda: self._say(life.remark()))
        yield Step("Fact write", lambda: self._add_fact(next(numbers)))
        yield Step("Fact write, then recall", lambda: (self._add_fact(next(numbers)), self._recall()))
        yield Step("Profile", lambda: famulus.get("/profile"), 3)
        yield Step("Document upload", lambda: self._upload(next(numbers)))

    def _look_after(self):
        famulus = self._famulus
        # People who come up in the same share of the messages at either size.
        people = map(name, count(30))
        # A second one would find nothing to do.
        yield Step("Consolidation", lambda: famulus.post("/memory/consolidate"), turns=1)
        yield Step("Backup", lambda: famulus.http.post("/backup", json={}).raise_for_status())
        yield Step("Forget, preview", lambda: famulus.post("/memory/forget", about=name(30)))
        yield Step("Forget", lambda: self._forget(next(people)))

    def note_memory(self, label, field):
        status = Path(f"/proc/{self._famulus.processes['up'].pid}/status").read_text()
        self.sizes[label] = int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024

    def _answer(self, body):
        return says(json.dumps({"summary": ""}) if "response_format" in body else self._life.reply())

    def _recall(self):
        assert self._famulus.post("/memory/recall", query=self._life.question())["hits"]

    def _say(self, message):
        turn = self._famulus.say(message)
        assert (turn["status"], turn["author"]) == ("done", "model"), turn

    def _add_fact(self, number):
        self._famulus.post("/memory/facts", **self._life.fact(number))

    def _upload(self, number):
        file = (f"more{number}.txt", self._life.document().encode())
        self._famulus.http.post("/vault/documents", files={"file": file}).raise_for_status()

    def _forget(self, about):
        receipt = self._famulus.post("/memory/forget", about=about, confirm=True)
        assert receipt["status"] == "erased", receipt
        assert receipt["counts"]["messages"], receipt


def trial_on(homes, years, exits):
    home, use = homes / f"{years:g}", Use.of(years)
    if not home.exists():
        fill(unfinished := home.with_name(f"{home.name}-filling"), use)
        unfinished.rename(home)
    copy = shutil.copytree(home, Path(exits.enter_context(tempfile.TemporaryDirectory()), "home"))
    famulus = Deployment(copy, model=exits.enter_context(ModelServer()), backup_keep=0)
    exits.callback(famulus.stop, kill=True)
    return Trial(famulus, use)


def compare(homes, only):
    def measure(trials, steps):
        if steps[0].label == START or only.search(steps[0].label):
            wait_until_idle()
            for _ in range(steps[0].turns):
                for trial, step in zip(trials, steps, strict=True):
                    trial.take_turn(step)

    with ExitStack() as exits:
        trials = [trial_on(homes, years, exits) for years in YEARS]
        for steps in zip(*(trial.steps() for trial in trials), strict=True):
            measure(trials, steps)
        if any(map(only.search, SHOWN)):
            playwright = exits.enter_context(sync_playwright())
            browser = playwright.chromium.launch(executable_path=chromium(), args=FLAGS)
            # One home after the other, as an open page is never quite idle.
            for trial in trials:
                for step in trial.screens(browser):
                    measure([trial], [step])
        for trial in trials:
            trial.note_memory("Memory at its peak", "VmHWM")
    return trials


def report(small, large):
    """Whether nothing grew faster than the data."""
    growths = {}
    print(f"{'':36}{'by the clock, ms':>24}{'processor time, ms':>30}")
    for label, times in small.times.items():
        columns = [
            f"{less:9,.0f}{more:9,.0f}{more / less:7.1f}x"
            for less, more in zip(times, large.times[label], strict=True)
        ]
        growths[label] = large.times[label][1] / times[1]
        print(f"{label:36}", *columns)
    for label, size in small.sizes.items():
        growths[label] = large.sizes[label] / size
        print(f"{label + ', MB':36} {size:9,.0f}{large.sizes[label]:9,.0f}{growths[label]:7.1f}x")
    faster = [label for label, growth in growths.items() if growth > MOST_GROWTH]
    print(f"Faster than the data: {'; '.join(faster) or 'nothing'}")
    return not faster


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", type=Path, help="a folder that keeps the filled homes for later runs")
    parser.add_argument("--only", type=re.compile, default="", help="a pattern of the labels to measure")
    options = parser.parse_args()
    sys.exit(not report(*compare(options.homes, options.only)))


if __name__ == "__main__":
    main()
