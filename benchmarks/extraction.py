"""Precision and recall of fact extraction with a real model, on model-written utterances.

A stored fact is right if it is about the labelled subject and has one of the labelled values.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from famulus_search.analysis import terms
from harness import Deployment


def has(text, wanted):
    return bool(terms(wanted)) and set(terms(wanted)) <= set(terms(text.replace("_", " ")))


def is_label(fact, label):
    said = f"{fact['subject']} {fact['predicate']} {fact['object']}"
    about = fact["subject"] == "me" if label["about"] == "me" else has(said, label["about"])
    return about and any(has(said, value) for value in label["value"])


def distil(famulus, number, text):
    """Each utterance meets an empty memory."""
    famulus.post("/memory/clear", confirm=True)
    message = {"id": str(number), "speaker": "me", "text": text, "at": "2026-01-05T10:00:00"}
    famulus.post("/memory/messages", messages=[message], distil=True)
    while (review := famulus.get("/memory/review"))["waiting"]:
        assert not review["paused"], review["paused"]
        time.sleep(0.5)
    return famulus.get("/memory/facts", history=True)["facts"], review


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="such as data/utterances-held-out.json")
    parser.add_argument("base_url")
    parser.add_argument("model")
    options = parser.parse_args()
    utterances = json.loads(options.file.read_text())
    stored = right = found = junk = unquoted = proposed = parked = 0
    settings = {"llm_base_url": options.base_url, "llm_model": options.model, "llm_timeout": 900}
    with tempfile.TemporaryDirectory() as scratch, Deployment(Path(scratch, "home"), **settings) as famulus:
        for number, utterance in enumerate(utterances):
            labels = utterance["facts"]
            facts, review = distil(famulus, number, utterance["text"])
            stored += len(facts)
            right += sum(any(is_label(fact, label) for label in labels) for fact in facts)
            found += sum(any(is_label(fact, label) for fact in facts) for label in labels)
            junk += bool(facts and not labels)
            quotes = [fact["sources"][0]["quote"] for fact in facts + review["facts"]]
            unquoted += sum(not quote or quote not in utterance["text"] for quote in quotes)
            proposed, parked = proposed + len(review["facts"]), parked + len(review["parked"])
            print(utterance["text"], "->", [fact["text"] for fact in facts], flush=True)
        calls = sum(purpose["calls"] for purpose in famulus.get("/usage")["purposes"])
    labelled = sum(len(utterance["facts"]) for utterance in utterances)
    empty = sum(not utterance["facts"] for utterance in utterances)
    print(f"precision {right} of {stored}, recall {found} of {labelled}")
    print(
        f"{junk} of {empty} utterances with nothing to store left a fact; {unquoted} facts lack their quote"
    )
    print(f"{calls} model calls, {proposed} facts held for review, {parked} messages parked")


if __name__ == "__main__":
    main()
