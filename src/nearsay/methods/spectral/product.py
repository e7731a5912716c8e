"""A sparse matrix times a dense one: where the read-out spends its time.

The product is bound by fetching rows of the dense operand. So the operand is held as bfloat16,
the top half of each float32, and in panels of 64 columns: a row of a panel is two cache lines,
its sums fit in registers, and a whole panel mostly fits in the last cache.

A cell of the sparse matrix is 32 bits. The low ones are its column. The others are its value, a
float from 1 to 2**32 with five bits of exponent and as many of fraction as remain.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import float32, int64, uint32, uint64

from nearsay.base.arrays import Array, aligned_zeros, offsets_of, release, spans, spans_by_cost
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import float_bits, float_of, load, multiply_add, prefetch, store, view, zeros
from nearsay.base.workspace import Workspace

PANEL = 64
MAX_COLUMNS = 1 << 24
STRIP_CELLS = 1 << 19
AHEAD = 24
"""The product looks so many cells ahead, so as many of any value follow the last."""
NONZEROS = 3
"""In an index vector of ``sketch``."""

_HALF = PANEL // 2
_WEIGHT_SCALE = 1 << 20


class Strip(NamedTuple):
    """Row ``first + i`` of a sparse matrix is ``cells[starts[i] : stops[i]]``."""

    first: int
    cells: Array
    starts: Array
    stops: Array


class Cells(NamedTuple):
    """A sparse matrix as three lists."""

    rows: Array
    columns: Array
    values: Array

    def take(self, which: Array) -> "Cells":
        return Cells(*(each[which] for each in self))


@dataclass(frozen=True)
class Sparse:
    strips: list[Strip]
    column_mask: int

    @classmethod
    def of(cls, weights: Cells, shape: tuple[int, int]) -> "Sparse":
        """From values between 0 and 4,000, which its cells hold times ``_WEIGHT_SCALE``."""
        mask, rows, keys = column_mask(shape[1]), weights.rows, np.empty(len(weights.rows), np.int64)
        kinds = np.uint32, np.uint32, np.float32
        _sort_keys(Cells(*map(np.asarray, weights, kinds)), mask, keys)
        keys.sort()
        cells = np.zeros(len(keys) + AHEAD, np.uint32)
        cells[: len(keys)], offsets = keys, offsets_of(np.bincount(rows, minlength=shape[0]))
        strips = [
            Strip(span.start, cells, offsets[span], offsets[1:][span])
            for span in spans_by_cost(offsets, STRIP_CELLS // 8)
        ]
        return cls(strips, mask)

    @cached_property
    def scales(self) -> Array:
        """Row scales that undo ``_WEIGHT_SCALE``."""
        return np.full(sum(len(strip.starts) for strip in self.strips), 1 / _WEIGHT_SCALE, np.float32)

    def top(self, rows: int) -> "Sparse":
        """The first ``rows`` rows."""
        kept = [(strip, slice(rows - strip.first)) for strip in self.strips if strip.first < rows]
        return Sparse(
            [Strip(strip.first, strip.cells, strip.starts[own], strip.stops[own]) for strip, own in kept],
            self.column_mask,
        )


def column_mask(width: int) -> int:
    return (1 << max(width.bit_length(), 4)) - 1


@inline
def make_cell(column: int, value: float, mask: int) -> int:
    return ((int64(float_bits(value)) - 0x3F800000 << 4) + (mask >> 1)) & ~mask | column


def new_panel(rows: int) -> Array:
    """Zeros. Each uint32 holds columns j and j + 32."""
    return aligned_zeros((rows, _HALF), np.uint32)


@kernel
def _sort_keys(weights: Cells, mask: int, keys: Array) -> None:
    for i in range(len(keys)):
        value = float32(max(weights.values[i] * _WEIGHT_SCALE, 1))
        keys[i] = int64(weights.rows[i]) << 32 | make_cell(weights.columns[i], value, mask)


@inline
def _narrow(low: Array, high: Array) -> Array:
    return ((view(low, uint32) + 0x8000) >> 16) | ((view(high, uint32) + 0x8000) & 0xFFFF0000)


@kernel
def _pack(matrix: Array, column: int, scales: Array, panel: Array) -> None:
    for row in range(len(matrix)):
        at = row * matrix.shape[1] + column
        low, high = load(matrix, at, _HALF), load(matrix, at + _HALF, _HALF)
        store(panel, row * _HALF, _narrow(low * scales[row], high * scales[row]))


def pack(matrix: Array, column: int, scales: Array, panel: Array, work: Workspace) -> None:
    """Fill a panel from ``matrix[:, column:]``, each row times its scale."""
    work.run(lambda span: _pack(matrix[span], column, scales[span], panel[span]), spans(len(matrix), 1 << 15))


@kernel
def _heavy(strip: Strip, mask: int, floors: Array, rows: Array, cells: Array) -> int:
    count = 0
    for row in range(strip.first, strip.first + len(strip.starts)):
        floor = make_cell(0, floors[row], mask)
        for i in range(strip.starts[row - strip.first], strip.stops[row - strip.first]):
            cell = strip.cells[uint64(i)]
            if cell & mask >= row:
                break
            rows[uint64(count)], cells[uint64(count)] = row, cell
            count += cell >= floor
    return count


def heavy_cells(strip: Strip, mask: int, floors: Array) -> Cells:
    """The cells below the diagonal that reach their row's floor."""
    rows, cells = np.empty((2, len(strip.cells) + 1), np.uint32)
    count = _heavy(_read_only(strip), mask, floors, rows, cells)
    release(strip.cells)
    cells, low = cells[:count], np.uint32(mask)
    return Cells(rows[:count], cells & low, (((cells & ~low) >> 4) + 0x3F800000).view(np.float32))


def _read_only(strip: Strip) -> Strip:
    """Spilled cells are read-only, so with this one kernel serves both kinds."""
    cells = strip.cells.view()
    cells.flags.writeable = False
    return strip._replace(cells=cells)


class _Target(NamedTuple):
    """Where sums go, times ``scales``: over ``panel`` if that has rows, or else onto ``wide[:, column:]``."""

    scales: Array
    panel: Array
    wide: Array
    column: int


@kernel
def _multiply(strip: Strip, mask: int, panel: Array, out: _Target) -> None:
    cells = strip.cells
    for row in range(len(strip.starts)):
        low = high = zeros(float32, _HALF)
        for i in range(uint64(strip.starts[row]), uint64(strip.stops[row])):
            ahead = (cells[i + uint64(AHEAD)] & mask) * _HALF
            for line in range(0, _HALF, 16):
                prefetch(panel, ahead + line)
            cell = cells[i]
            value = view((((zeros(uint32, _HALF) + cell) & ~mask) >> 4) + 0x3F800000, float32)
            pairs = load(panel, (cell & mask) * _HALF, _HALF)
            low = multiply_add(view(pairs << 16, float32), value, low)
            high = multiply_add(view(pairs & 0xFFFF0000, float32), value, high)
        place = strip.first + row
        low, high = low * out.scales[place], high * out.scales[place]
        if len(out.panel):
            store(out.panel, place * _HALF, _narrow(low, high))
        else:
            at = place * out.wide.shape[1] + out.column
            store(out.wide, at, load(out.wide, at, _HALF) + low)
            store(out.wide, at + _HALF, load(out.wide, at + _HALF, _HALF) + high)


def multiply(
    matrix: Sparse, panel: Array, scales: Array, out: Array, work: Workspace, column: int = 0
) -> None:
    """``matrix @ panel``, each row times its scale.

    The result replaces ``out`` if that is a panel. Otherwise it is added to ``out[:, column:]``.
    """
    if out.dtype == np.uint32:
        target = _Target(scales, out, np.zeros((0, 0), np.float32), column)
    else:
        target = _Target(scales, np.zeros((0, 0), np.uint32), out, column)

    _by_strips(matrix, lambda strip: _multiply(strip, matrix.column_mask, panel, target), work)


@kernel
def _sketch(strip: Strip, mask: int, places: Array, scales: Array, out: Array) -> None:
    for row in range(len(strip.starts)):
        sums = out[strip.first + row]
        for i in range(uint64(strip.starts[row]), uint64(strip.stops[row])):
            cell = strip.cells[i]
            column = uint64(cell & mask)
            value = float_of(((cell & ~mask) >> 4) + 0x3F800000) * scales[column]
            for k in range(NONZEROS):
                sums[places[column * uint64(NONZEROS) + uint64(k)]] += -value if k & 1 else value


def sketch(matrix: Sparse, places: Array, scales: Array, out: Array, work: Workspace) -> None:
    """Add to ``out`` the product of ``matrix`` and a ternary index vector for each column, times its scale."""
    _by_strips(matrix, lambda strip: _sketch(strip, matrix.column_mask, places.ravel(), scales, out), work)


def _by_strips(matrix: Sparse, function: Callable[[Strip], None], work: Workspace) -> None:
    def some(first: int) -> None:
        for strip in matrix.strips[first::tasks]:
            function(_read_only(strip))
            release(strip.cells)

    tasks = min(len(matrix.strips), 6 * work.threads)
    work.run(some, range(tasks))
