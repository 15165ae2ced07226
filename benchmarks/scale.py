"""Recall's speed and the server's memory at 10,000 and 100,000 messages, each beside its floor.

The messages are random mixes of the sentences of a LoCoMo-format file, and the queries are its questions.
Run it with OPENBLAS_NUM_THREADS=1, as the server does, or the floor's idle threads slow the server down.
"""

import argparse
import itertools
import random
import re
import sqlite3
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from famulus_common.settings import MemorySettings
from famulus_search.analysis import STOP_WORDS, words
from famulus_search.embedding import load_embedder
from famulus_search.sentences import sentences
from harness import Client, Deployment, ModelServer, median_ms, read_locomo, says, timed

QUERIES = 200
CHATS = 60


def invent_messages(conversations, count):
    chance = random.Random(1)
    talks = [
        [(message.speaker, sentence) for message in talk.messages for sentence in sentences(message.text)]
        for talk in conversations
    ]
    start = datetime(2021, 1, 1, tzinfo=UTC)
    messages = []
    for number in range(count):
        thread = number // 20
        mix = chance.sample(talks[thread % len(talks)], 3)
        at = start + timedelta(hours=8 * thread, minutes=number % 20)
        text = " ".join(sentence for _, sentence in mix)
        messages.append(
            {
                "id": f"m{number}",
                "thread": f"t{thread}",
                "speaker": mix[0][0],
                "text": text,
                "at": at.isoformat(),
            }
        )
    return messages


class Floor:
    """The least that any hybrid search does: one query embedding, one FTS5 query and one numpy scan."""

    def __init__(self, messages):
        self._embedder = load_embedder(MemorySettings.model_fields["embedding_model"].default, download=True)
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE message USING fts5(text, tokenize = 'porter unicode61')")
        self._db.executemany("INSERT INTO message VALUES (?)", [(one["text"],) for one in messages])
        self._vectors = np.random.default_rng(1).random((len(messages), 384), np.float32)

    def search(self, query):
        np.argpartition(self._vectors @ self._embedder.query(query).vector, -50)
        wanted = " OR ".join(f'"{word}"' for word in words(query) if word not in STOP_WORDS)
        self._db.execute("SELECT rowid FROM message(?) ORDER BY rank LIMIT 50", (wanted,)).fetchall()


def compare(label, client, floor, queries):
    pairs = [
        (timed(client.post, "/memory/recall", query=query), timed(floor.search, query)) for query in queries
    ]
    ours, least = (median_ms(seconds) for seconds in zip(*pairs, strict=True))
    slow = np.percentile([ours for ours, _ in pairs], 95) * 1000
    print(
        f"{label}: recall {ours:.1f} ms (95th percentile {slow:.1f}), floor {least:.1f} ms:"
        f" {ours / least:.2f}x"
    )


def time_to_model(label, client, model, queries):
    arrivals = []

    def note_arrival(body):
        if "response_format" not in body:
            arrivals.append(time.perf_counter())
        return says("OK")

    model.default = note_arrival
    chats, recalls = [], []
    for query in queries:
        recalls.append(timed(client.post, "/memory/recall", query=query))
        started = time.perf_counter()
        client.post("/chat", message=query)
        chats.append(arrivals[-1] - started)
        # As between a person's messages, the exchange is indexed before the next one.
        time.sleep(0.1)
    chat, recall = median_ms(chats), median_ms(recalls)
    print(f"{label}: request to model call {chat:.1f} ms, recall {recall:.1f} ms: {chat / recall:.2f}x")


def print_memory(label, famulus):
    status = Path(f"/proc/{famulus.processes['up'].pid}/status").read_text()
    now, peak = (int(re.search(rf"{name}:\s+(\d+)", status)[1]) // 1024 for name in ("VmRSS", "VmHWM"))
    print(f"{label}: server memory {now} MB, peak {peak} MB")


def measure(famulus, messages, size, queries):
    client, label = Client(famulus), f"{size:,} messages"
    client.add("main", messages[:size])
    floor = Floor(messages[:size])
    compare(label, client, floor, queries)

    extra = [one | {"id": f"{time.time()} {one['id']}"} for one in messages[:3000]]
    importing = threading.Thread(target=Client(famulus).add, args=("import", extra))
    importing.start()
    meanwhile = itertools.takewhile(lambda _: importing.is_alive(), itertools.cycle(queries))
    compare(f"{label}, during an import", client, floor, meanwhile)
    client.post("/memory/spaces/remove", space="import")

    time_to_model(label, client, famulus.model, queries[:CHATS])
    print_memory(label, famulus)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument(
        "--home", type=Path, help="keep the memory here, so that another run need not embed it"
    )
    options = parser.parse_args()
    conversations = read_locomo(options.file).conversations
    queries = random.Random(1).sample([one.text for talk in conversations for one in talk.questions], QUERIES)
    messages = invent_messages(conversations, max(options.sizes))
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as model,
        Deployment(options.home or Path(scratch, "home"), model=model) as famulus,
    ):
        for size in options.sizes:
            measure(famulus, messages, size, queries)


if __name__ == "__main__":
    main()
