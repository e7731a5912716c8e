"""The tally of ``beagle``.

With E a word's spectrum, bind(a, b)[t] is a[t + 1] * b[t + RIGHT_SHIFT]. Take an n-gram that has
``r`` words after the placeholder, and let u = t + r. Its first word, ``l`` places before the
placeholder, gives the factor E[u + l]. Each later word, at offset ``j``, gives E[u + RIGHT_SHIFT - j].
The factors before the placeholder do not depend on ``r``, nor those after it on ``l``, so 23
products make all 27 n-grams.

The floats are only added and multiplied, in a fixed order, so every CPU rounds them alike.
"""

import math
from typing import Any, NamedTuple

from numba import float32, int16, int32, int64, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import convert, load, prefetch, store, zeros
from nearsay.methods.bundles import Running, Text, add_occurrence, finish_row, look_ahead, reach, row_at
from nearsay.tally.occurrences import WORD_MASK
from nearsay.tally.rows import Band

LONGEST = 7
RIGHT_SHIFT = 8
MARGIN = 32


class Binding(NamedTuple):
    """The placeholder's spectrum, the ``scale`` that gives a spectrum unit variance, and room to work."""

    placeholder: Array
    scale: float
    spectra: Array
    lefts: Array


@inline
def _spectrum(table: Array, at: int, gap: int, scale: float) -> Any:
    return convert(load(table, at, 32), float32) * scale, convert(load(table, at + gap, 32), float32) * scale


@inline
def _times(a: Any, b: Any) -> Any:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@inline
def _bind_ngrams(text: Text, place: int, upcoming: int, binding: Binding) -> int:
    """Fill ``spectra[r]`` with the sum of the n-grams that end ``r`` words after ``place``."""
    tokens, table, bundles, edge = text.tokens, text.environment, text.bundles, text.edge
    placeholder, scale, spectra, lefts = binding.placeholder, binding.scale, binding.spectra, binding.lefts
    before, after = reach(tokens, place, edge, LONGEST - 1)
    width, stride, gap = bundles.shape[1], table.shape[1], spectra.shape[1] // 2
    for u in range(0, gap - MARGIN, 32):
        # lefts[l] sums the beginnings that have from 1 to l words before the placeholder.
        inner = _spectrum(placeholder, width + u + RIGHT_SHIFT, gap, scale)
        for offset in range(1 - LONGEST, LONGEST):
            prefetch(table, row_at(text, upcoming + offset) + width + 2 * u)
        real = imaginary = zeros(float32, 32)
        for left in range(1, before + 1):
            at = int64(tokens[uint64(place - left)] & WORD_MASK) * stride + width + u + left
            begun = _times(_spectrum(table, at, gap, scale), inner)
            real, imaginary = real + begun[0], imaginary + begun[1]
            store(lefts, 64 * left, real)
            store(lefts, 64 * left + 32, imaginary)
            inner = _times(_spectrum(table, at + RIGHT_SHIFT, gap, scale), inner)
        store(spectra, u, real)
        store(spectra, gap + u, imaginary)
        alone, ending = (
            _spectrum(placeholder, width + u, gap, scale),
            (zeros(float32, 32) + 1, zeros(float32, 32)),
        )
        for right in range(1, after + 1):
            at = int64(tokens[uint64(place + right)] & WORD_MASK) * stride + width + u + RIGHT_SHIFT - right
            ending = _times(_spectrum(table, at, gap, scale), ending)
            left = 64 * min(before, LONGEST - 1 - right)
            whole = _times((alone[0] + load(lefts, left, 32), alone[1] + load(lefts, left + 32, 32)), ending)
            store(spectra, 2 * gap * right + u, whole[0])
            store(spectra, 2 * gap * right + gap + u, whole[1])
    return after


@inline
def _quantise(spectra: Array, after: int, half: int, lefts: Array, order: Array) -> None:
    """Sum the spectra, each shifted back to t, and write them to ``order`` at a length that fits."""
    gap = spectra.shape[1] // 2
    summed, squares = 2 * gap * LONGEST, zeros(float32, 32)
    for part in range(2):
        for t in range(0, half, 32):
            values = load(spectra, part * gap + t, 32)
            for right in range(1, after + 1):
                values = values + load(spectra, 2 * gap * right + part * gap + t + right, 32)
            store(spectra, summed + part * half + t, values)
    store(spectra, summed + 2 * half, zeros(float32, 32))
    for t in range(0, 2 * half, 32):
        squares = squares + load(spectra, summed + t, 32) * load(spectra, summed + t, 32)
    store(lefts, 64, squares)
    norm = 0.0
    for lane in range(32):
        norm += lefts[1, lane]
    factor = float32(16384 / math.sqrt(norm) if norm else 0)
    for t in range(0, 2 * half, 32):
        store(order, t, convert(convert(load(spectra, summed + t, 32) * factor, int32), int16))


@kernel
def sum_rows(binding: Binding, text: Text, first: int, starts: Array, running: Running, out: Band) -> None:
    end = 0
    for row in range(len(out.sizes)):
        for i in range(starts[row], starts[row + 1]):
            place, upcoming = look_ahead(text, i, LONGEST - 1)
            if text.order_gain:
                after = _bind_ngrams(text, place, upcoming, binding)
                _quantise(binding.spectra, after, running.columns // 2, binding.lefts, running.order)
            add_occurrence(text, first + row, place, upcoming, i - starts[row], running)
        start, end = end, finish_row(running, out.data, end)
        out.sizes[row] = end - start
