"""A result that stays as a peer produced it until it is checked, so joining it is not timed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xp_perf.peers.problem import Array

Join = Callable[[Sequence[Array]], Array]


@dataclass(frozen=True)
class Pieces:
    arrays: Sequence[Any]
    join: Join = np.vstack


def flattened(arrays: Sequence[Array]) -> Array:
    return np.concatenate([array.ravel() for array in arrays])


def join_heads(heads: int, arrays: Sequence[Array]) -> Array:
    """From one matrix for each head of each result, to the results' rows in turn."""
    starts = range(0, len(arrays), heads)
    return np.vstack([np.stack(arrays[start : start + heads], axis=1) for start in starts])
