"""The tally of ``ri``: count a word's contexts, then add each one's index vector that many times."""

from collections.abc import Sequence
from typing import NamedTuple

from numba import int64, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.simd import prefetch
from nearsay.base.workspace import per_thread
from nearsay.methods.planes import Bounds, Plane, Queue, Scan, gather, scan_of
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.rows import Band, Layout
from nearsay.tally.scratch import CROWDED, Scratch, add, drain, write_sparse


class Projection(NamedTuple):
    """Each word's index vector, each plane's permutation, and whether each word serves as a context."""

    index_vectors: Array
    permutations: Array
    is_context: Array


@kernel
def _project(
    scan: Scan, starts: Array, by: Projection, queue: Queue, counts: Scratch, row: Scratch, out: Band
) -> None:
    end, (words, nonzeros), columns = 0, by.index_vectors.shape, counts.columns
    for own in range(len(out.sizes)):
        cells = drain(counts, gather(scan, starts[own], starts[own + 1], queue, counts))
        plane = first = 0
        for i in range(cells):
            column = int64(columns[i])
            while column >= first + words:
                plane, first = plane + 1, first + words
            prefetch(by.index_vectors, (columns[min(i + 8, cells - 1)] - first) * nonzeros)
            word = uint64(column - first)
            times, counts.sums[uint64(column)] = int64(counts.sums[uint64(column)]), 0
            if by.is_context[word]:
                for k in range(nonzeros):
                    add(row, by.permutations[uint64(plane), by.index_vectors[word, k]], times, CROWDED)
                    times = -times
        start, end = end, write_sparse(row, CROWDED, out.data, end)
        out.sizes[own] = end - start


def projector(planes: Sequence[Plane], found: Occurrences, by: Projection) -> Accumulator:
    scan, bounds = scan_of(planes, found, len(found.words)), Bounds(planes, found)
    layout = Layout(width=by.permutations.shape[1])
    counts = per_thread(lambda dtype: Scratch.empty(len(planes) * len(found.words), dtype))
    row = per_thread(lambda: Scratch.empty(layout.width))

    def accumulate(first: int, starts: Array) -> Band:
        out = layout.room(bounds.contexts(starts) * by.index_vectors.shape[1], 0)
        _project(scan, starts, by, Queue.empty(scan), counts(bounds.dtype(starts)), row(), out)
        return out.trimmed()

    return Accumulator(accumulate, bounds.sizes(), 6 * len(planes) * len(found.words))
