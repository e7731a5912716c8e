"""A copy of a table at one byte a number, which rules out nearly all rows at a quarter of the cost.

A row's rounding error is known, and bounds how far its rough score can be from the true one. So
the rows that remain always hold the exact answer.
"""

import numpy as np
from numba import int16, int32

from nearsay.base.arrays import Array, aligned_zeros, lengths, spans
from nearsay.base.jit import kernel
from nearsay.base.simd import convert, dot_pairs, load, prefetch, total, zeros
from nearsay.vectors.search import contenders
from nearsay.vectors.table import Table

_FLOAT_ERROR = 1e-5


@kernel
def _scan(
    codes: Array,
    scales: Array,
    errors: Array,
    query: Array,
    factor: float,
    slack: float,
    low: Array,
    high: Array,
) -> None:
    width = codes.shape[1]
    for row in range(len(codes)):
        sums = zeros(int32, 32)
        for k in range(0, width, 64):
            prefetch(codes, row * width + k + 4096)
            sums = sums + dot_pairs(convert(load(codes, row * width + k, 64), int16), load(query, k, 64))
        score = total(sums) * scales[row] * factor
        low[row], high[row] = score - errors[row] - slack, score + errors[row] + slack


class NarrowCopy:
    def __init__(self, table: Table) -> None:
        size, self.dim = table.matrix.shape
        self.codes = aligned_zeros((size, -(-self.dim // 64) * 64), np.int8)
        self.scales, self.errors = np.empty((2, size), np.float32)
        for span in spans(size, 1024):
            units = table.units(span)
            scales = self.scales[span] = np.maximum(np.abs(units).max(axis=1), 1e-9) / 127
            codes = self.codes[span, : self.dim] = np.rint(units / scales[:, None])
            self.errors[span] = lengths(units - codes * scales[:, None])

    def contenders(self, query: Array, count: int) -> Array:
        """The rows that may be among the ``count`` nearest to a unit vector."""
        factor = min(32000, 2**31 / 128 / self.dim**0.5 / 1.1)  # No sum of products can overflow.
        codes = np.zeros(self.codes.shape[1], np.int16)
        codes[: self.dim] = np.rint(query * factor)
        slack = float(lengths(query - codes[: self.dim] / factor) * (1 + self.errors.max())) + _FLOAT_ERROR
        low, high = np.empty((2, len(self.codes)), np.float32)
        _scan(self.codes, self.scales, self.errors, codes, 1 / factor, slack, low, high)
        return contenders(low, high, count)
