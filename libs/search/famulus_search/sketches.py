"""Word vectors cut down to their signs, 48 bytes a word, so that "kickboxing" can answer "martial arts".

A passage's single vector blurs a detail that is only mentioned in passing; its words do not.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from famulus_search.ports import Floats

# A query word's largest components count three times, which recovers most of what the signs lose.
STRONG_SHARE = 0.4
STRONG_EXTRA = 2


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), np.bool_)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1).view("<u8")


def sketch(words: Floats) -> bytes:
    return _bits(words > 0).tobytes()


def closest_words(query: Floats, sketches: Sequence[bytes]) -> Floats:
    """For each query word (rows) and passage (columns), its likeness to the closest word there, up to 1."""
    size = np.abs(query)
    weak = int(query.shape[1] * (1 - STRONG_SHARE))
    signs, strong = _bits(query > 0), _bits(size >= np.partition(size, weak, axis=1)[:, weak : weak + 1])
    counts = np.fromiter(map(len, sketches), np.int64, len(sketches)) // signs[0].nbytes
    likeness = np.zeros((len(query), len(sketches)), np.float32)
    if counts.any():
        # Words along the last axis, which is the long one.
        words = np.frombuffer(b"".join(sketches), "<u8").reshape(-1, signs.shape[1]).T.copy()
        differing = signs[:, :, None] ^ words
        distance = np.bitwise_count(differing)
        distance += STRONG_EXTRA * np.bitwise_count(differing & strong[:, :, None])
        starts = (np.cumsum(counts) - counts)[counts > 0]
        least = np.minimum.reduceat(distance.sum(axis=1, dtype=np.uint16), starts, axis=1)
        most = query.shape[1] + STRONG_EXTRA * (query.shape[1] - weak)
        likeness[:, counts > 0] = 1 - least * np.float32(2 / most)
    return likeness
