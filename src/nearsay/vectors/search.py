"""Exact search for the rows of a table that score highest."""

from collections.abc import Collection

from nearsay.base.arrays import Array
from nearsay.vectors.ranking import Ranking, best, best_among
from nearsay.vectors.table import Table

# A narrow copy pays for its making, and for loading Numba, after this many searches of a large table.
_SEARCHES_BEFORE_NARROW = 50
_LARGE = 1 << 22
_MOST_FROM_NARROW = 100
COSMUL_EPSILON = 1e-6


def cosines(table: Table, queries: Array, rows: slice | Array = slice(None)) -> Array:
    """The dot products of one query, or of each, with the unit vectors of ``rows``."""
    scores = queries @ table.matrix[rows].T
    scores *= table.inverse_norms[rows]
    return scores


def nearest(table: Table, query: Array, count: int, without: Collection[int], limit: int | None) -> Ranking:
    """The rows among the first ``limit`` that are nearest to a unit vector."""
    table.searches += 1
    is_busy = table.searches > _SEARCHES_BEFORE_NARROW and table.matrix.size >= _LARGE
    if not is_busy or limit is not None or count > _MOST_FROM_NARROW:
        return best(cosines(table, query, slice(limit)), count, without)
    if table.narrow is None:
        from nearsay.vectors.narrow import NarrowCopy

        table.narrow = NarrowCopy(table).contenders
    rows = table.narrow(query, count + len(without))
    return best_among(cosines(table, query, rows), rows, count, without)
