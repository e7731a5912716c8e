"""The tally of ``spectral``: exact counts of contexts, which is Random Indexing with unary index vectors."""

from collections.abc import Sequence

import numpy as np
from numba import int64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.workspace import per_thread
from nearsay.methods.planes import Gathered, Plane, Scan, gather, most_contexts, scan_of
from nearsay.tally.cells import Scratch, mark, read_cell, write_sparse
from nearsay.tally.occurrences import Accumulate, Occurrences
from nearsay.tally.rows import Band, Layout


@kernel
def _count(scan: Scan, starts: Array, row: Scratch, touched: Array, out: Band) -> None:
    end = 0
    for word in range(len(out.sizes)):
        for i in range(gather(scan, starts[word], starts[word + 1], Gathered(row.sums, touched))):
            mark(row.marks, int64(touched[i]))
        start, end = end, write_sparse(row, out.data, end)
        out.sizes[word] = end - start


def counter(planes: Sequence[Plane], found: Occurrences) -> Accumulate:
    layout, scan = Layout(planes=len(planes)), scan_of(planes, found)
    columns, most = layout.columns(len(found.words)), most_contexts(planes, found)
    scratch = per_thread(lambda: (Scratch.empty(columns), np.empty(columns + 1, np.uint32)))

    def accumulate(first: int, starts: Array) -> Band:
        out = layout.room(most(starts), len(found.words))
        _count(scan, starts, *scratch(), out)
        return out.trimmed()

    return accumulate


@kernel
def _unpack_plane(
    data: Array, offsets: Array, first: int, words: int, values: Array, columns: Array, ends: Array
) -> None:
    count = 0
    for row in range(len(offsets) - 1):
        at, column = offsets[row], -first - 1
        while at < offsets[row + 1]:
            skipped, value, at = read_cell(data, at)
            column += skipped + 1
            if 0 <= column < words:
                values[count], columns[count] = value, column
                count += 1
        ends[row + 1] = count


def unpack_plane(data: Array, offsets: Array, plane: int, words: int) -> tuple[Array, Array, Array]:
    """One plane of some packed rows, as the three arrays of the CSR format."""
    values, columns, ends = (
        np.empty(len(data), np.int64),
        np.empty(len(data), np.int32),
        np.zeros_like(offsets),
    )
    _unpack_plane(data, offsets, plane * words, words, values, columns, ends)
    return values[: ends[-1]], columns[: ends[-1]], ends
