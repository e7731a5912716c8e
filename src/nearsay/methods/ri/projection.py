"""The tally of ``ri``: count a word's contexts, then add each one's index vector that many times."""

from collections.abc import Sequence

import numpy as np
from numba import int64, uint32, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.simd import prefetch
from nearsay.base.workspace import per_thread
from nearsay.methods.planes import Plane, gather, gather_arguments, most_contexts
from nearsay.tally.cells import mark, sparse_scratch, write_sparse
from nearsay.tally.occurrences import Accumulate, Occurrences
from nearsay.tally.rows import Band, Layout, trim


@kernel
def _project(
    text: tuple[Array, ...], starts: Array, index_vectors: Array, permutations: Array, is_context: Array,
    counts: Array, touched: Array, sums: Array, marks: Array, out: Array, sizes: Array,
) -> None:  # fmt: skip
    end, (words, nonzeros) = 0, index_vectors.shape
    for row in range(len(sizes)):
        contexts = gather(text, starts[row], starts[row + 1], counts, touched)
        is_full = contexts * nonzeros > len(sums)
        for i in range(contexts):
            prefetch(index_vectors, uint32(touched[min(i + 8, contexts - 1)]) % uint32(words) * nonzeros)
            column = touched[i]
            plane = uint64(uint32(column) // uint32(words))
            word = uint64(column - plane * uint64(words))
            count, counts[column] = counts[column], 0
            if is_context[word]:
                for k in range(nonzeros):
                    position = permutations[plane, index_vectors[word, k]]
                    sums[position] += count
                    count = -count
                    if not is_full:
                        mark(marks, int64(position))
        for position in range(len(sums) * is_full):
            mark(marks, position)
        start, end = end, write_sparse(sums, marks, out, end)
        sizes[row] = end - start


def projector(
    planes: Sequence[Plane], found: Occurrences, index_vectors: Array, permutations: Array, is_context: Array
) -> Accumulate:
    text, columns = gather_arguments(planes, found), len(planes) * len(found.words)
    layout = Layout(width=permutations.shape[1])
    most = most_contexts(planes, found)
    scratch = per_thread(
        lambda: (np.zeros(columns, np.int64), np.empty(columns + 1, np.uint32), *sparse_scratch(layout.width))
    )

    def accumulate(first: int, starts: Array) -> Band:
        out, sizes = (
            layout.room(most(starts) * index_vectors.shape[1], 0),
            np.empty(len(starts) - 1, np.int64),
        )
        _project(text, starts, index_vectors, permutations, is_context, *scratch(), out, sizes)
        return trim(out, sizes)

    return accumulate
