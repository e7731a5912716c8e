"""The tally of ``spectral``: exact counts of contexts, which is Random Indexing with unary index vectors."""

from collections.abc import Sequence

import numpy as np
from numba import int64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.workspace import per_thread
from nearsay.methods.planes import Bounds, Plane, Queue, Scan, gather, scan_of
from nearsay.tally.cells import read_cell
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.rows import Band, Layout
from nearsay.tally.scratch import Scratch, write_sparse


@kernel
def _count(scan: Scan, starts: Array, queue: Queue, row: Scratch, out: Band) -> None:
    end = int64(0)
    for word in range(len(out.sizes)):
        crowding = gather(scan, starts[word], starts[word + 1], queue, row)
        start, end = end, write_sparse(row, crowding, out.data, end)
        out.sizes[word] = end - start


def counter(planes: Sequence[Plane], layout: Layout, found: Occurrences) -> Accumulator:
    words, bounds = len(found.words), Bounds(planes, found)
    scan = scan_of(planes, found, layout.halves * words)
    scratch = per_thread(lambda dtype: Scratch.empty(layout.columns(words), dtype))

    def accumulate(first: int, starts: Array) -> Band:
        out = layout.room(bounds.contexts(starts), words)
        _count(scan, starts, Queue.empty(scan), scratch(bounds.dtype(starts)), out)
        return out.trimmed()

    return Accumulator(accumulate, bounds.sizes(), 6 * layout.columns(words))


@kernel
def _unpack_plane(
    data: Array, offsets: Array, first: int, width: int, values: Array, columns: Array, ends: Array
) -> None:
    count = 0
    for row in range(len(offsets) - 1):
        at, column = offsets[row], -first - 1
        while at < offsets[row + 1]:
            skipped, value, at = read_cell(data, at)
            column += skipped + 1
            if 0 <= column < width:
                values[count], columns[count] = value, column
                count += 1
        ends[row + 1] = count


def unpack_plane(data: Array, offsets: Array, plane: int, width: int) -> tuple[Array, Array, Array]:
    """One plane, ``width`` columns wide, of some packed rows, as the three arrays of the CSR format."""
    values, columns, ends = (
        np.empty(len(data), np.int64),
        np.empty(len(data), np.int32),
        np.zeros_like(offsets),
    )
    _unpack_plane(data, offsets, plane * width, width, values, columns, ends)
    return values[: ends[-1]], columns[: ends[-1]], ends
