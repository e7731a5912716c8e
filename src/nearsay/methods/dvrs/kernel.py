"""The tally of ``dvrs``."""

from typing import Any

from numba import int16, int64, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.simd import convert, load, store, zeros
from nearsay.methods.bundles import add_occurrence, finish_row, look_ahead, reach
from nearsay.tally.occurrences import BREAK_SHIFT, WORD_MASK
from nearsay.text.tokens import SENTENCE


@kernel
def sum_rows(
    sequence: Array, text: Any, first: int, starts: Array, gains: Any, scratch: Any,
    columns: int, out: Array, sizes: Array,
) -> None:  # fmt: skip
    tokens, _, environment, _, _, bundles, _ = text
    order, width, stride, window = scratch[1], bundles.shape[1], environment.shape[1], len(sequence) // 2
    end = 0
    for row in range(len(sizes)):
        for i in range(starts[row], starts[row + 1]):
            place = look_ahead(text, i, window)
            before, after = reach(tokens, place, SENTENCE << BREAK_SHIFT, window if gains[1] else 0)
            for k in range(0, stride, 64):
                at = k if k < width else k - width
                bound = zeros(int16, 64) if k < width else load(order, at, 64)
                for offset in range(-before, after + 1):  # The sequence vector of offset 0 is zero.
                    word = int64(tokens[uint64(place + offset)] & WORD_MASK)
                    factor = load(sequence, (window + offset) * stride + k, 64)
                    bound = bound + convert(load(environment, word * stride + k, 64), int16) * factor
                store(order, at, bound)
            add_occurrence(text, first + row, place, i - starts[row], gains, scratch)
        start, end = end, finish_row(scratch, columns, out, end)
        sizes[row] = end - start
