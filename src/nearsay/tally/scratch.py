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
from nearsay.tally.cells import write_cell

_LINE, _FAN = 16, 64
_RAISED = 0x80


class Scratch(NamedTuple):
    """``drain`` lists the cells' columns in ``columns``, and uses ``spare`` on the way."""

    sums: Array
    lines: Array
    pages: Array
    books: Array
    columns: Array
    spare: Array

    @classmethod
    def empty(cls, width: int, dtype: Any = np.int64) -> "Scratch":
        lines = -(-width // _LINE)
        pages = -(-lines // _FAN)
        books = -(-pages // _FAN)
        flags = [aligned_zeros((-(-count // _FAN) * _FAN,), np.uint8) for count in (lines, pages, books)]
        lists = np.empty(width + _FAN, np.uint32), np.empty(lines + _FAN, np.uint32)
        return cls._make([aligned_zeros((lines * _LINE,), dtype), *flags, *lists])


@inline
def is_crowded(row: Scratch, additions: int) -> bool:
    """Whether so many additions are quicker with the flags of lines alone, and a look at every page."""
    return additions * _FAN > len(row.lines)


@inline
def add(row: Scratch, column: int, value: int, crowded: bool) -> None:
    at = uint64(column)
    row.sums[at] += value
    row.lines[at >> uint64(4)] = _RAISED
    if not crowded:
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
def drain(row: Scratch, crowded: bool) -> int:
    """List the columns whose sums are not zero, rising, and return their count. The caller clears the sums."""
    lines = count = 0
    if crowded:
        for page in range(len(row.lines) // _FAN):
            lines = _lower(row.lines, page, row.spare, lines, 4)
    else:
        books = pages = 0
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
def write_sparse(row: Scratch, crowded: bool, out: Array, at: int) -> int:
    """Pack the row at ``out[at]`` and clear it. Returns the end."""
    following = 0
    for i in range(drain(row, crowded)):
        column = int64(row.columns[i])
        value, row.sums[uint64(column)] = int64(row.sums[uint64(column)]), 0
        at = write_cell(out, at, column - following, value)
        following = column + 1
    return at
