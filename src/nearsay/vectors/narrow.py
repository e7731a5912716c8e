"""A copy of a table at one byte a number, which rules out nearly all rows at a quarter of the cost.

A row's rounding error is known, and bounds how far its rough score can be from the true one. So
the rows that remain always hold the exact answer.
"""

from typing import NamedTuple

import numpy as np
from numba import int16, int32

from nearsay.base.arrays import Array, aligned_zeros, lengths, spans
from nearsay.base.jit import kernel
from nearsay.base.simd import convert, dot_pairs, load, prefetch, total, zeros
from nearsay.vectors.ranking import contenders
from nearsay.vectors.table import Table

_FLOAT_ERROR = 1e-5


class RoundedRows(NamedTuple):
    """Each unit row lies within ``errors`` of its ``codes`` times ``scales``."""

    codes: Array
    scales: Array
    errors: Array


class RoundedQuery(NamedTuple):
    """The query is about ``codes`` times ``scale``, which moves no score by more than ``error``."""

    codes: Array
    scale: float
    error: float


@kernel
def _bound_scores(rows: RoundedRows, query: RoundedQuery, low: Array, high: Array) -> None:
    width = rows.codes.shape[1]
    for row in range(len(rows.codes)):
        sums = zeros(int32, 32)
        for k in range(0, width, 64):
            prefetch(rows.codes, row * width + k + 4096)
            codes = convert(load(rows.codes, row * width + k, 64), int16)
            sums = sums + dot_pairs(codes, load(query.codes, k, 64))
        score = total(sums) * rows.scales[row] * query.scale
        error = rows.errors[row] + query.error
        low[row], high[row] = score - error, score + error


class NarrowCopy:
    def __init__(self, table: Table) -> None:
        size, self.dim = table.matrix.shape
        width = -(-self.dim // 64) * 64
        self.rows = RoundedRows(aligned_zeros((size, width), np.int8), *np.empty((2, size), np.float32))
        for span in spans(size, 1024):
            units = table.units(span)
            scales = self.rows.scales[span] = np.maximum(np.abs(units).max(axis=1), 1e-9) / 127
            codes = self.rows.codes[span, : self.dim] = np.rint(units / scales[:, None])
            self.rows.errors[span] = lengths(units - codes * scales[:, None])
        self.longest = 1 + float(self.rows.errors.max())

    def contenders(self, query: Array, count: int) -> Array:
        """The rows that may be among the ``count`` nearest to a unit vector."""
        size, width = self.rows.codes.shape
        factor = min(32000, 2**31 / 128 / self.dim**0.5 / 1.1)  # No sum of products can overflow.
        codes = np.zeros(width, np.int16)
        codes[: self.dim] = np.rint(query * factor)
        error = float(lengths(query - codes[: self.dim] / factor)) * self.longest + _FLOAT_ERROR
        low, high = np.empty((2, size), np.float32)
        _bound_scores(self.rows, RoundedQuery(codes, 1 / factor, error), low, high)
        return contenders(low, high, count)
