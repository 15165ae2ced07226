"""Small numpy helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from famulus_search.ports import Ids


def best(scores: NDArray[Any], limit: int) -> Ids:
    """Positions of the highest scores, highest first."""
    top = np.argpartition(-scores, limit)[:limit] if limit < len(scores) else np.arange(len(scores))
    ranked: Ids = top[np.argsort(-scores[top], kind="stable")]
    return ranked


def locate(ascending: Ids, wanted: Ids) -> Ids:
    """Positions in `ascending` of those wanted values that it holds."""
    if not len(ascending):
        return np.empty(0, np.int64)
    positions = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    found: Ids = positions[ascending[positions] == wanted]
    return found
