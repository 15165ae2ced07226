"""Scores the messages that either index offers."""

from dataclasses import dataclass

import numpy as np

from famulus_memory.recall.lookup import Lookup
from famulus_search.analysis import terms
from famulus_search.arrays import best
from famulus_search.ports import Floats, Ids

POOL = 50


@dataclass(frozen=True)
class Ranking:
    """Best first. A score is the sum of its signals."""

    rows: Ids
    scores: Floats
    signals: dict[str, Floats]
    # Each message's best passage.
    passages: Ids
    # The best cosine, None without vectors, and the largest share of the query's terms in one message.
    closeness: float | None
    coverage: float


def rank(lookup: Lookup, query: str, limit: int) -> Ranking:
    shelf = lookup.shelf
    owners = shelf.passage["message"]
    wanted = list(dict.fromkeys(terms(query[:2000])))
    bm25, held = np.zeros(len(owners), np.float32), np.zeros(len(owners), np.float32)
    lengths = shelf.passage["stop"] - shelf.passage["start"]
    for rows in lookup.postings(wanted):
        rarity = np.log(1 + (len(owners) - len(rows) + 0.5) / (len(rows) + 0.5))
        bm25[rows] += (
            rarity
            * 2.2
            / (1 + 1.2 * (0.25 + 0.75 * lengths[rows] / (lengths.sum() / max(len(lengths), 1) or 1)))
        )
        held[rows] += 1 / len(wanted)
    bm25[~lookup.visible[owners]] = 0
    found = best(bm25, max(POOL, limit))
    found = found[bm25[found] > 0]
    if (vector := lookup.embed(query)) is not None:
        found = np.concatenate([found, lookup.nearest(vector, max(POOL, limit))])
    rows = np.unique(owners[found])
    passages, starts = shelf.passages_of(rows)
    cosines = (
        np.zeros(len(passages), np.float32)
        if vector is None
        else lookup.vectors(passages, len(vector)) @ vector
    )
    parts = {"keywords": bm25[passages] / (bm25.max(initial=0) or 1), "meaning": 2 * cosines}
    total = parts["keywords"] + parts["meaning"]
    chosen = np.lexsort((-total, owners[passages]))[starts]
    order = best(total[chosen], len(rows))
    chosen = chosen[order]
    return Ranking(
        rows[order],
        total[chosen],
        {name: values[chosen] for name, values in parts.items()},
        passages[chosen],
        None if vector is None else float(cosines.max(initial=0)),
        float(held[passages].max(initial=0)),
    )
