"""The tally of ``dvrs``."""

from typing import NamedTuple

import numpy as np
from numba import int16

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.simd import convert, load, prefetch, store, zeros
from nearsay.methods.bundles import Running, Text, add_occurrence, finish_row, look_ahead, reach, row_at
from nearsay.methods.random import LANES
from nearsay.tally.occurrences import BREAK_SHIFT
from nearsay.tally.rows import Band
from nearsay.text.tokens import SENTENCE


class _Terms(NamedTuple):
    """Where each product's environment vector and sequence vector start, and one to prefetch."""

    words: Array
    factors: Array
    upcoming: Array


def sum_rows(sequence: Array, text: Text, first: int, starts: Array, running: Running, out: Band) -> None:
    terms = _Terms(*np.zeros((3, 2 * len(sequence)), np.int64))
    _sum_rows(sequence, terms, text, first, starts, running, out)


@kernel
def _sum_rows(
    sequence: Array, terms: _Terms, text: Text, first: int, starts: Array, running: Running, out: Band
) -> None:
    tokens, environment, order = text.tokens, text.environment, running.order
    width, stride, window = text.bundles.shape[1], environment.shape[1], len(sequence) // 2
    end = 0
    for row in range(len(out.sizes)):
        for i in range(starts[row], starts[row + 1]):
            place, upcoming = look_ahead(text, i, window)
            before, after = reach(tokens, place, SENTENCE << BREAK_SHIFT, window)
            count = 0
            for step in range(2 * window if text.order_gain else 0):
                offset = step - window + (step >= window)
                # Outside the sentence, the zero vector of offset 0 stands in. That saves a branch.
                inside = offset * ((-before <= offset) & (offset <= after))
                terms.words[count] = row_at(text, place + inside)
                terms.factors[count] = (window + inside) * stride
                terms.upcoming[count] = row_at(text, upcoming + offset)
                count += 1
                if stride > width:  # The second product of a convolution.
                    for field in terms:
                        field[count] = field[count - 1] + width
                    count += 1
            for k in range(0, width, LANES):
                bound = zeros(int16, LANES)
                for term in range(count):
                    prefetch(environment, terms.upcoming[term] + k)
                    prefetch(environment, terms.upcoming[term] + k + 64)
                    vector = convert(load(environment, terms.words[term] + k, LANES), int16)
                    bound = bound + vector * load(sequence, terms.factors[term] + k, LANES)
                store(order, k, bound)
            add_occurrence(text, first + row, place, upcoming, i - starts[row], running)
        start, end = end, finish_row(running, out.data, end)
        out.sizes[row] = end - start
