"""The tally of ``dvrs``."""

from typing import Any

from numba import int16

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.simd import convert, load, prefetch, store, zeros
from nearsay.methods.bundles import add_occurrence, finish_row, look_ahead, reach, row_at
from nearsay.methods.random import LANES
from nearsay.tally.occurrences import BREAK_SHIFT
from nearsay.text.tokens import SENTENCE


@kernel
def sum_rows(
    sequence: Array, text: Any, first: int, starts: Array, gains: Any, scratch: Any,
    columns: int, out: Array, sizes: Array,
) -> None:  # fmt: skip
    tokens, _, environment, _, _, bundles, _ = text
    order, terms = scratch[1], scratch[4]
    width, stride, window = bundles.shape[1], environment.shape[1], len(sequence) // 2
    end = 0
    for row in range(len(sizes)):
        for i in range(starts[row], starts[row + 1]):
            place, upcoming = look_ahead(text, i, window)
            before, after = reach(tokens, place, SENTENCE << BREAK_SHIFT, window)
            count = 0
            for step in range(2 * window if gains[1] else 0):
                offset = step - window + (step >= window)
                # Outside the sentence, the zero vector of offset 0 stands in. That saves a branch.
                inside = offset * ((-before <= offset) & (offset <= after))
                terms[count, 0], terms[count, 1] = row_at(text, place + inside), (window + inside) * stride
                terms[count, 2] = row_at(text, upcoming + offset)
                count += 1
                if stride > width:  # The second product of a convolution.
                    for field in range(3):
                        terms[count, field] = terms[count - 1, field] + width
                    count += 1
            for k in range(0, width, LANES):
                bound = zeros(int16, LANES)
                for term in range(count):
                    prefetch(environment, terms[term, 2] + k)
                    prefetch(environment, terms[term, 2] + k + 64)
                    vector = convert(load(environment, terms[term, 0] + k, LANES), int16)
                    bound = bound + vector * load(sequence, terms[term, 1] + k, LANES)
                store(order, k, bound)
            add_occurrence(text, first + row, place, upcoming, i - starts[row], gains, scratch)
        start, end = end, finish_row(scratch, columns, out, end)
        sizes[row] = end - start
