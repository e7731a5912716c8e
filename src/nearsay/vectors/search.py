"""Exact search for the rows of a table that score highest."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.vectors.table import Table

_SCORES_AT_ONCE = 1 << 25
# A narrow copy pays for its making, and for loading Numba, after this many searches of a large table.
_SEARCHES_BEFORE_NARROW = 50
_LARGE = 1 << 22
COSMUL_EPSILON = 1e-6

Ranking = tuple[Array, Array]
"""Rows and their scores, best first."""


def cosines(table: Table, queries: Array, rows: slice | Array = slice(None)) -> Array:
    """The dot products of one query, or of each, with the unit vectors of ``rows``."""
    scores = queries @ table.matrix[rows].T
    scores *= table.inverse_norms[rows]
    return scores


def contenders(low: Array, high: Array, count: int) -> Array:
    """The indices that may be among the best ``count``, given bounds on each score."""
    if len(low) >= 256 * count:  # The best of 32 scores each is quick to find, and leaves few to sort.
        low = low[: len(low) // 32 * 32].reshape(32, -1).max(axis=0)
    return (
        np.flatnonzero(high >= np.partition(low, -count)[-count])
        if count < len(low)
        else np.arange(len(high))
    )


def best(scores: Array, count: int, without: Collection[int] = ()) -> Ranking:
    """The highest scores, where the lower index wins a tie. This overwrites those left out."""
    scores[list(without)] = -np.inf
    found = (
        scores.argmax(0, keepdims=True) if count == 1 and len(scores) else contenders(scores, scores, count)
    )
    found = found[np.argsort(-scores[found], kind="stable")[:count]]
    found = found[scores[found] > -np.inf]
    return found, scores[found]


def best_among(scores: Array, rows: Array, count: int, without: Collection[int]) -> Ranking:
    """``best`` for the scores of chosen rows."""
    wanted = np.flatnonzero([row not in without for row in rows.tolist()])
    found, scores = best(scores[wanted], count)
    return rows[wanted[found]], scores


def nearest(table: Table, query: Array, count: int, without: Collection[int], limit: int | None) -> Ranking:
    """The rows among the first ``limit`` that are nearest to a unit vector."""
    table.searches += 1
    if (
        table.searches > _SEARCHES_BEFORE_NARROW
        and table.matrix.size >= _LARGE
        and limit is None
        and count <= 100
    ):
        if table.narrow is None:
            from nearsay.vectors.narrow import NarrowCopy

            table.narrow = NarrowCopy(table).contenders
        rows = table.narrow(query, count + len(without))
        return best_among(cosines(table, query, rows), rows, count, without)
    scores = cosines(table, query, slice(limit))
    return best(scores, count, [row for row in without if row < len(scores)])


def neighbours(
    table: Table, queries: Array, count: int, without: Sequence[Collection[int]], limit: int | None = None
) -> Iterator[Ranking]:
    """``nearest`` for many unit vectors at once."""
    matrix = table.matrix[:limit]
    block = np.empty(
        (min(max(_SCORES_AT_ONCE // max(len(matrix), 1), 1), len(queries)), len(matrix)), np.float32
    )
    for span in spans(len(queries), max(len(block), 1)):
        found = np.matmul(queries[span], matrix.T, out=block[: span.stop - span.start])
        for scores, left_out in zip(found, without[span], strict=True):
            scores *= table.inverse_norms[:limit]
            yield best(scores, count, [row for row in left_out if row < len(scores)])


def analogies(
    table: Table,
    questions: Array,
    count: int,
    multiply: bool,
    without: Sequence[Collection[int]],
    limit: int | None = None,
) -> Iterator[Ranking]:
    """Answers to "a is to b as c is to ?" for rows (a, b, c), by 3CosAdd or 3CosMul.

    Questions share their words, so each word's cosines are computed once and then combined.
    """
    size = len(table.keys[:limit])
    scores, start = np.empty(size, np.float32), 0
    while start < len(questions):
        slots: dict[int, int] = {}
        group: list[list[int]] = []
        while start + len(group) < len(questions) and (len(slots) + 1) * size <= max(_SCORES_AT_ONCE, size):
            group.append(
                [slots.setdefault(row, len(slots)) for row in questions[start + len(group)].tolist()]
            )
        units = table.units(np.array(list(slots)))
        near = cosines(table, units, slice(limit))
        if multiply:  # Levy and Goldberg shift the cosines to lie between 0 and 1.
            near += 1
            near /= 2
        for (a, b, c), left_out in zip(group, without[start : start + len(group)], strict=True):
            if multiply:
                np.divide(np.multiply(near[b], near[c], out=scores), near[a] + COSMUL_EPSILON, out=scores)
            else:
                np.subtract(np.add(near[b], near[c], out=scores), near[a], out=scores)
            rows, values = best(scores, count, [row for row in left_out if row < size])
            yield rows, values if multiply else values / (np.linalg.norm(units[b] + units[c] - units[a]) or 1)
        start += len(group)
