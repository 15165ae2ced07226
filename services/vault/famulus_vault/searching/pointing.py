"""Tells "my lease", which is one of the owner's documents, from "a lease"."""

import re
from itertools import takewhile

from famulus_search.analysis import STOP_WORDS, terms, words
from famulus_vault.searching.shelf import Shelf

_POINTER = re.compile(
    r"\b(?:th(?:is|at|ese|ose|e)|my|our|last|latest|I(?: just)?(?= uploaded| added))"
    r"\s(?=([^,;:!?\n]{0,200}))",
    re.IGNORECASE,
)


def pointed_at(message: str) -> list[set[str]]:
    """The terms that follow each "this", "my" or "the", up to the next stop word."""
    runs = (takewhile(lambda word: word not in STOP_WORDS, words(rest)) for rest in _POINTER.findall(message))
    return [set(terms(" ".join(run))) for run in runs]


def documents_named(shelf: Shelf, message: str) -> set[int]:
    """Those whose whole name is pointed at."""
    return {
        document
        for run in pointed_at(message)
        for term in run
        for document in shelf.named.get(term, [])
        if term in shelf.names[document] and shelf.names[document] <= run
    }
