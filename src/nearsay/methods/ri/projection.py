"""The tally of ``ri``: count a word's contexts, then add each one's index vector that many times."""

from collections.abc import Sequence
from typing import NamedTuple

from numba import int64, uint32, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.simd import prefetch
from nearsay.base.workspace import per_thread
from nearsay.methods.planes import Gathered, Plane, Scan, gather, most_contexts, scan_of
from nearsay.tally.cells import Scratch, mark, write_sparse
from nearsay.tally.occurrences import Accumulate, Occurrences
from nearsay.tally.rows import Band, Layout


class Projection(NamedTuple):
    """Each word's index vector, each plane's permutation, and whether each word serves as a context."""

    index_vectors: Array
    permutations: Array
    is_context: Array


@kernel
def _project(scan: Scan, starts: Array, by: Projection, gathered: Gathered, row: Scratch, out: Band) -> None:
    end, (words, nonzeros), touched = 0, by.index_vectors.shape, gathered.touched
    for own in range(len(out.sizes)):
        count = gather(scan, starts[own], starts[own + 1], gathered)
        is_full = count * nonzeros > len(row.sums)
        for i in range(count):
            prefetch(by.index_vectors, uint32(touched[min(i + 8, count - 1)]) % uint32(words) * nonzeros)
            column = touched[i]
            plane = uint64(uint32(column) // uint32(words))
            word = uint64(column - plane * uint64(words))
            times, gathered.sums[column] = gathered.sums[column], 0
            if by.is_context[word]:
                for k in range(nonzeros):
                    position = by.permutations[plane, by.index_vectors[word, k]]
                    row.sums[position] += times
                    times = -times
                    if not is_full:
                        mark(row.marks, int64(position))
        for position in range(len(row.sums) * is_full):
            mark(row.marks, position)
        start, end = end, write_sparse(row, out.data, end)
        out.sizes[own] = end - start


def projector(planes: Sequence[Plane], found: Occurrences, by: Projection) -> Accumulate:
    scan, columns = scan_of(planes, found), len(planes) * len(found.words)
    layout, most = Layout(width=by.permutations.shape[1]), most_contexts(planes, found)
    scratch = per_thread(lambda: (Gathered.empty(columns), Scratch.empty(layout.width)))

    def accumulate(first: int, starts: Array) -> Band:
        out = layout.room(most(starts) * by.index_vectors.shape[1], 0)
        _project(scan, starts, by, *scratch(), out)
        return out.trimmed()

    return accumulate
