"""A sparse matrix times a dense one: where the read-out spends its time.

The product is bound by fetching rows of the dense operand. So the operand is held as bfloat16,
the top half of each float32, and in panels of 128 columns: a row of a panel is four cache lines,
its sums fit in registers, and a whole panel mostly fits in the last cache.

A cell of the sparse matrix is 32 bits. The low ones are its column. The others are its value, a
float from 1 to 2**32 with five bits of exponent and as many of fraction as remain.
"""

from dataclasses import dataclass

import numpy as np
from numba import float32, int64, uint32, uint64

from nearsay.base.arrays import Array, aligned_zeros, release, spans, spans_by_cost
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import float_bits, load, multiply_add, prefetch, store, view, zeros
from nearsay.base.workspace import Workspace

PANEL = 128
MAX_COLUMNS = 1 << 24
BAND_CELLS = 1 << 19

_HALF = PANEL // 2
_AHEAD = 24


@dataclass(frozen=True)
class Band:
    """Row ``first + i`` of a sparse matrix is ``cells[starts[i] : stops[i]]``."""

    first: int
    cells: Array
    starts: Array
    stops: Array


@dataclass(frozen=True)
class Sparse:
    bands: list[Band]
    column_mask: int

    @classmethod
    def of_ones(cls, columns: Array, offsets: Array, width: int) -> "Sparse":
        cells, rows = columns.astype(np.uint32), spans_by_cost(offsets, BAND_CELLS // 4)
        return cls(
            [Band(own.start, cells, offsets[own], offsets[1:][own]) for own in rows], column_mask(width)
        )

    def top(self, rows: int) -> "Sparse":
        """The first ``rows`` rows."""
        kept = [(band, slice(rows - band.first)) for band in self.bands if band.first < rows]
        return Sparse(
            [Band(band.first, band.cells, band.starts[own], band.stops[own]) for band, own in kept],
            self.column_mask,
        )


def column_mask(width: int) -> int:
    return (1 << max(width.bit_length(), 4)) - 1


@inline
def make_cell(column: int, value: float, mask: int) -> int:
    return ((int64(float_bits(value)) - 0x3F800000 << 4) + (mask >> 1)) & ~mask | column


def operand(rows: int, width: int) -> Array:
    """Zeros, in panels. Each uint32 holds columns j and j + 64 of its panel."""
    return aligned_zeros((width // PANEL, rows, _HALF), np.uint32)


@inline
def _narrow(low: Array, high: Array) -> Array:
    return ((view(low, uint32) + 0x8000) >> 16) | ((view(high, uint32) + 0x8000) & 0xFFFF0000)


@kernel
def pack(matrix: Array, scales: Array, first: int, out: Array) -> None:
    """Write each row of ``matrix``, times its scale, into an operand from row ``first`` on."""
    for row in range(len(matrix)):
        for panel in range(len(out)):
            at = row * matrix.shape[1] + panel * PANEL
            narrow = _narrow(
                load(matrix, at, _HALF) * scales[row], load(matrix, at + _HALF, _HALF) * scales[row]
            )
            store(out, (panel * out.shape[1] + first + row) * _HALF, narrow)


@kernel
def _multiply(
    cells: Array, starts: Array, stops: Array, mask: int, panel: Array, scales: Array,
    wide: Array, column: int, narrow: Array,
) -> None:  # fmt: skip
    last = len(cells) - 1
    for row in range(len(starts)):
        low = high = zeros(float32, _HALF)
        for i in range(starts[row], stops[row]):
            ahead = (cells[uint64(min(i + _AHEAD, last))] & mask) * _HALF
            for line in range(0, _HALF, 16):
                prefetch(panel, ahead + line)
            cell = cells[uint64(i)]
            value = view((((zeros(uint32, _HALF) + cell) & ~mask) >> 4) + 0x3F800000, float32)
            pairs = load(panel, (cell & mask) * _HALF, _HALF)
            low = multiply_add(view(pairs << 16, float32), value, low)
            high = multiply_add(view(pairs & 0xFFFF0000, float32), value, high)
        low, high = low * scales[row], high * scales[row]
        if len(narrow):
            store(narrow, row * _HALF, _narrow(low, high))
        else:
            at = row * wide.shape[1] + column
            store(wide, at, load(wide, at, _HALF) + low)
            store(wide, at + _HALF, load(wide, at + _HALF, _HALF) + high)


_NO_WIDE, _NO_NARROW = np.zeros((0, 0), np.float32), np.zeros((0, 0), np.uint32)


def multiply(
    matrix: Sparse, panel: Array, scales: Array, out: Array, work: Workspace, column: int = 0
) -> None:
    """``matrix @ panel``, each row times its scale.

    The result replaces ``out`` if that is a panel. Otherwise it is added to ``out[:, column:]``.
    """

    def band(own: Band) -> None:
        rows, cells = slice(own.first, own.first + len(own.starts)), own.cells.view()
        cells.flags.writeable = False  # As spilled cells are, so that one kernel serves both.
        wide, narrow = (_NO_WIDE, out[rows]) if out.dtype == np.uint32 else (out[rows], _NO_NARROW)
        _multiply(cells, own.starts, own.stops, matrix.column_mask, panel, scales[rows], wide, column, narrow)
        release(cells)

    work.run(band, matrix.bands)


def chunks(rows: int) -> list[slice]:
    """Dense work is split by a fixed size and not by threads, so its rounding never varies."""
    return spans(rows, 1024)
