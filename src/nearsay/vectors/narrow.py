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
    """Unit rows, each about its ``codes`` times its entry in ``scales``. The codes are padded to whole lanes."""

    codes: Array
    scales: Array

    @classmethod
    def empty(cls, size: int, dim: int) -> "RoundedRows":
        return cls(aligned_zeros((size, padded_width(dim)), np.int8), np.empty(size, np.float32))

    def put(self, span: slice, units: Array) -> None:
        scales = self.scales[span] = np.maximum(np.abs(units).max(axis=1), 1e-9) / 127
        self.codes[span, : units.shape[1]] = np.rint(units / scales[:, None])

    def get(self, rows: Array | slice, dim: int) -> Array:
        return self.codes[rows, :dim] * self.scales[rows, None]

    def cosines(self, query: Array) -> tuple[Array, float]:
        """Every row's product with a unit vector, and how far that vector moved when it was rounded in turn."""
        factor = min(32000, 2**31 / 128 / len(query) ** 0.5 / 1.1)  # No sum of products can overflow.
        codes, scores = np.zeros(self.codes.shape[1], np.int16), np.empty(len(self.codes), np.float32)
        codes[: len(query)] = np.rint(query * factor)
        _products(self, codes, 1 / factor, scores)
        return scores, float(lengths(query - codes[: len(query)] / factor))


def padded_width(dim: int) -> int:
    return -(-dim // 64) * 64


@kernel
def _products(rows: RoundedRows, query: Array, scale: float, scores: Array) -> None:
    width = rows.codes.shape[1]
    for row in range(len(rows.codes)):
        sums = zeros(int32, 32)
        for k in range(0, width, 64):
            prefetch(rows.codes, row * width + k + 4096)
            codes = convert(load(rows.codes, row * width + k, 64), int16)
            sums = sums + dot_pairs(codes, load(query, k, 64))
        scores[row] = total(sums) * rows.scales[row] * scale


class NarrowCopy:
    def __init__(self, table: Table) -> None:
        size, dim = table.matrix.shape
        self.rows, self.errors = RoundedRows.empty(size, dim), np.empty(size, np.float32)
        for span in spans(size, 1024):
            self.rows.put(span, units := table.units(span))
            self.errors[span] = lengths(units - self.rows.get(span, dim))
        self.longest = 1 + float(self.errors.max())

    def contenders(self, query: Array, count: int) -> Array:
        """The rows that may be among the ``count`` nearest to a unit vector."""
        scores, moved = self.rows.cosines(query)
        errors = self.errors + (moved * self.longest + _FLOAT_ERROR)
        return contenders(scores - errors, scores + errors, count)
