"""A wide row to add into, which is read off in column order at a cost that follows its cells.

Three levels of flags say where to look: one for each line of 16 sums, one for each page of 64 lines,
and one for each book of 64 pages. A flag is a whole byte, so raising it waits on no earlier store.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint8, uint64

from nearsay.base.arrays import Array, aligned_zeros
from nearsay.base.jit import inline
from nearsay.base.simd import bit_count, load, lowest_bit, store, top_bits, zeros
from nearsay.tally.cells import write_cells

_LINE, _FAN, _CELLS = 16, 64, 256
_RAISED = 0x80

SPARSE, CROWDED, FULL = range(3)
"""A row's crowding. A sparse row raises all three flags, a crowded one that of the line, and a full one none."""


class Scratch(NamedTuple):
    """``drain`` lists the cells' columns in ``columns``, and the arrays after it are room to work."""

    sums: Array
    lines: Array
    pages: Array
    books: Array
    columns: Array
    spare: Array
    heads: Array
    values: Array

    @classmethod
    def empty(cls, width: int, dtype: Any = np.int64) -> "Scratch":
        lines = -(-width // _LINE)
        pages = -(-lines // _FAN)
        books = -(-pages // _FAN)
        flags = [aligned_zeros((-(-count // _FAN) * _FAN,), np.uint8) for count in (lines, pages, books)]
        lists = np.empty(width + _FAN, np.uint32), np.empty(lines + _FAN, np.uint32)
        return cls._make(
            [aligned_zeros((lines * _LINE,), dtype), *flags, *lists, *np.empty((2, _CELLS), np.int64)]
        )


@inline
def crowding_of(row: Scratch, additions: int) -> int:
    """The quickest for so many additions. Without some flags, ``drain`` looks at all that they stand for."""
    if additions > 4 * len(row.lines):
        return FULL
    return CROWDED if additions * _FAN > 2 * len(row.lines) else SPARSE


@inline
def add(row: Scratch, column: int, value: int, crowding: int) -> None:
    at = uint64(column)
    row.sums[at] += value
    if crowding != FULL:
        row.lines[at >> uint64(4)] = _RAISED
    if crowding == SPARSE:
        row.pages[at >> uint64(10)] = _RAISED
        row.books[at >> uint64(16)] = _RAISED


@inline
def _list_bits(bits: int, first: int, out: Array, count: int, batch: int) -> int:
    """Append the set bits' places. It writes a ``batch`` at a time, since a branch for each would be missed."""
    stop, guard = count + bit_count(bits), uint64(1) << uint64(63)
    while True:
        for k in range(batch):
            out[uint64(count + k)] = first + lowest_bit(bits | guard)
            bits &= bits - uint64(1)
        count += batch
        if count >= stop:
            return stop


@inline
def _lower(flags: Array, group: int, out: Array, count: int, batch: int) -> int:
    """Append the raised flags of one group, and lower them."""
    bits = top_bits(load(flags, group * _FAN, _FAN))
    store(flags, group * _FAN, zeros(uint8, _FAN))
    return _list_bits(bits, group * _FAN, out, count, batch)


@inline
def drain(row: Scratch, crowding: int) -> int:
    """List the columns whose sums are not zero, rising, and return their count. The caller clears the sums."""
    lines = count = int64(0)
    if crowding == FULL:
        lines = len(row.sums) // _LINE
        for line in range(lines):
            row.spare[line] = line
    elif crowding == CROWDED:
        for page in range(len(row.lines) // _FAN):
            lines = _lower(row.lines, page, row.spare, lines, 4)
    else:
        books = pages = int64(0)
        for group in range(len(row.books) // _FAN):
            books = _lower(row.books, group, row.spare, books, 4)
        for i in range(books):
            pages = _lower(row.pages, int64(row.spare[i]), row.columns, pages, 4)
        for i in range(pages):
            lines = _lower(row.lines, int64(row.columns[i]), row.spare, lines, 3)
    for i in range(lines):
        first = int64(row.spare[i]) * _LINE
        sums = load(row.sums, first, _LINE)
        count = _list_bits(top_bits(sums | (sums * -1)), first, row.columns, count, 3)
    return count


@inline
def write_sparse(row: Scratch, crowding: int, out: Array, at: int) -> int:
    """Pack the row at ``out[at]`` and clear it. Returns the end."""
    following, count = 0, drain(row, crowding)
    for start in range(0, count, _CELLS):
        columns, size = row.columns[start:], min(count - start, _CELLS)
        for i in range(uint64(size)):
            column = int64(columns[i])
            row.heads[i], row.values[i] = column - following, row.sums[uint64(column)]
            row.sums[uint64(column)], following = 0, column + 1
        at = write_cells(row.heads, row.values, size, out, at)
    return at
