"""How a row of integers is packed into bytes. Equal rows give equal bytes.

A dense row is one byte for the width of its numbers (1, 2, 4 or 8), then the numbers.

A sparse row is its non-zero cells in column order. A cell starts with 1, 2, 3 or 6 bytes that
hold, from the lowest bit: two bits for that length, a four-bit code, and the count of columns
skipped. Codes 0 to 12 are the values 1 to 13. After codes 13, 14 and 15 the value follows, signed,
in 1, 3 or 8 bytes. All numbers are little-endian.
"""

from numba import int8, int64, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import inline
from nearsay.base.simd import peek, poke

MAX_CELL_BYTES = 14


@inline
def write_cells(heads: Array, values: Array, count: int, out: Array, at: int) -> int:
    """Pack cells at ``out[at]``, given in ``heads`` the columns that each skips. Returns the end."""
    for i in range(uint64(count)):  # Apart from the stores, this loop is vectorised.
        skipped, value = heads[i], values[i]
        size = int64(skipped >= 1 << 2) + int64(skipped >= 1 << 10) + int64(skipped >= 1 << 18)
        escape = (
            13
            + int64(uint64(value + (1 << 7)) >= uint64(1 << 8))
            + int64(uint64(value + (1 << 23)) >= uint64(1 << 24))
        )
        code = value - 1 if uint64(value - 1) < uint64(13) else escape
        lengths = uint64(0x6321) >> uint64(4 * size) & uint64(15) | (
            uint64(0x831 << 52) >> uint64(4 * code) & uint64(15)
        ) << uint64(8)
        heads[i] = size | code << 2 | skipped << 6 | int64(lengths) << 48
    for i in range(uint64(count)):
        poke(out, at, heads[i])
        at += heads[i] >> 48 & 255
        poke(out, at, values[i])
        at += heads[i] >> 56
    return at


@inline
def read_cell(data: Array, at: int) -> tuple[int, int, int]:
    """The columns skipped, the value, and where the next cell starts."""
    head = int64(peek(data, at))
    size, code = 0x6321 >> 4 * (head & 3) & 15, head >> 2 & 15
    more = int64(uint64(0x831 << 52) >> uint64(4 * code)) & 15
    spare = -8 * more & 63
    escaped = int64(peek(data, at + size)) << spare >> spare
    return (head & ((1 << 8 * size) - 1)) >> 6, escaped if more else code + 1, at + size + more


@inline
def write_dense(sums: Array, count: int, out: Array, at: int) -> int:
    """Pack ``sums[:count]`` at ``out[at]``. Returns the end."""
    bits = 0
    for i in range(count):
        bits |= sums[i] ^ (sums[i] >> 63)
    width = 1 if bits < 1 << 7 else 2 if bits < 1 << 15 else 4 if bits < 1 << 31 else 8
    out[at] = width
    if width == 1:  # Most words are rare, so this loop is the one to vectorise.
        for i in range(count):
            out[uint64(at + 1 + i)] = sums[i]
    else:
        for i in range(count):
            poke(out, at + 1 + i * width, sums[i])
    return at + 1 + count * width


@inline
def add_dense(data: Array, at: int, sign: int, sums: Array) -> None:
    """Add or subtract the dense row at ``data[at]``."""
    width = int64(data[at])
    if width == 1:
        for i in range(len(sums)):
            sums[i] += sign * int8(data[uint64(at + 1 + i)])
    else:
        spare = 64 - 8 * width
        for i in range(len(sums)):
            sums[i] += sign * (int64(peek(data, at + 1 + i * width)) << spare >> spare)
