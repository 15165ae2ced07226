"""How many of a conversation's questions get memories in a chat, and how many off-topic messages get none."""

import argparse
import json
import tempfile
from pathlib import Path

from harness import DATA, Client, Deployment, as_json, read_locomo


def share_given_memories(talk, messages):
    """On a fresh server, as every turn becomes a memory itself."""
    with tempfile.TemporaryDirectory() as scratch, Deployment(Path(scratch, "home")) as famulus:
        client = Client(famulus)
        client.add("main", as_json(talk.messages))
        given = [
            bool(client.post("/chat", message=text, debug=True)["debug"]["recalled"]) for text in messages
        ]
    return 100 * sum(given) / len(given)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    off_topic = json.loads((DATA / "off-topic.json").read_text())["held_out"]
    for number, talk in enumerate(read_locomo(parser.parse_args().file).conversations, 1):
        kept = share_given_memories(talk, [question.text for question in talk.questions])
        rejected = 100 - share_given_memories(talk, off_topic)
        print(
            f"conversation {number}: keeps {kept:.1f}% of its questions, rejects {rejected:.1f}% of off-topic"
        )


if __name__ == "__main__":
    main()
