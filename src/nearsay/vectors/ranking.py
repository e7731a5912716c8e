"""Pick the highest of some scores."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array


class Ranking(NamedTuple):
    """Rows and their scores, best first."""

    rows: Array
    scores: Array


def contenders(low: Array, high: Array, count: int) -> Array:
    """The indices that may be among the best ``count``, given bounds on each score."""
    if count >= len(low):
        return np.arange(len(high))
    if len(low) >= 256 * count:  # The best of 32 scores each is quick to find, and leaves few to sort.
        low = low[: len(low) // 32 * 32].reshape(32, -1).max(axis=0)
    return np.flatnonzero(high >= np.partition(low, -count)[-count])


def best(scores: Array, count: int, without: Collection[int] = ()) -> Ranking:
    """The highest scores, where the lower index wins a tie. This overwrites those left out."""
    scores[[row for row in without if row < len(scores)]] = -np.inf
    is_single = count == 1 and len(scores) > 0
    found = scores.argmax(0, keepdims=True) if is_single else contenders(scores, scores, count)
    found = found[np.argsort(-scores[found], kind="stable")[:count]]
    found = found[scores[found] > -np.inf]
    return Ranking(found, scores[found])


def best_among(scores: Array, rows: Array, count: int, without: Collection[int]) -> Ranking:
    """``best`` for the scores of chosen rows."""
    wanted = np.flatnonzero([row not in without for row in rows.tolist()])
    found = best(scores[wanted], count)
    return Ranking(rows[wanted[found.rows]], found.scores)
