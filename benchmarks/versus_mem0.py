"""Indexing and search speed beside mem0, on the same messages, questions and embedding model.

mem0 runs in an environment of its own: `pip install mem0ai sentence-transformers`.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from harness import Client, Deployment, as_json, median_ms, read_locomo, timed

LIMITS = (10, 200)


def famulus_side(talks, scratch):
    with Deployment(scratch / "home") as famulus:
        client = Client(famulus)
        adding = sum(timed(client.add, str(space), talk["messages"]) for space, talk in enumerate(talks))
        searches = {
            str(limit): [
                timed(client.post, "/memory/recall", space=str(space), query=query, limit=limit)
                for space, talk in enumerate(talks)
                for query in talk["queries"]
            ]
            for limit in LIMITS
        }
    return {"adding": adding, "searches": searches}


def mem0_side(talks, scratch, python):
    job = json.dumps({"talks": talks, "limits": LIMITS, "folder": str(scratch)})
    script = Path(__file__).with_name("mem0_side.py")
    output = subprocess.run([python, script], input=job, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(output.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("python", help="the Python of mem0's environment")
    options = parser.parse_args()
    talks = [
        {"messages": as_json(talk.messages), "queries": [question.text for question in talk.questions]}
        for talk in read_locomo(options.file).conversations
    ]
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = famulus_side(talks, Path(scratch)), mem0_side(talks, Path(scratch), options.python)
    count = sum(len(talk["messages"]) for talk in talks)
    print(f"mem0ai {theirs['version']}, {count:,} messages")
    rate, their_rate = count / ours["adding"], count / theirs["adding"]
    print(f"indexed per second: Famulus {rate:.0f}, mem0 {their_rate:.0f}: {rate / their_rate:.1f}x")
    for limit in map(str, LIMITS):
        own, other = (median_ms(side["searches"][limit]) for side in (ours, theirs))
        print(f"search for {limit}: Famulus {own:.1f} ms, mem0 {other:.1f} ms: {own / other:.2f}x")


if __name__ == "__main__":
    main()
