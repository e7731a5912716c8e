"""Damp repeated text, while the tally stays a sum.

Each paragraph falls in one of two halves of the tally, by one bit of the smallest hash among its runs
of five tokens. Copies and near copies fall in the same half, and unrelated paragraphs at random. So
the halves of a cell differ by about the root of its count if its evidence is independent, and by its
whole count if that comes from copies. The read-out caps the difference.
"""

import math

from numba import float32, uint32, uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import inline, kernel
from nearsay.base.workspace import Workspace
from nearsay.methods.planes import Plane
from nearsay.tally.occurrences import BREAK_SHIFT, WORD_MASK, Occurrences
from nearsay.text.tokens import PARAGRAPH
from nearsay.text.vocabulary import mix

# Saved models depend on these. After five shifts a word has left the 64-bit hash of a run.
_RUN, _SHIFT = 5, 13

DEVIATIONS = 3.0
"""How far chance may part a cell's halves. Tuned on English Wikipedia, with and without copies."""


@kernel
def _halve(tokens: Array, hashes: Array) -> None:
    start, run, least = 0, uint64(0), uint64(0)
    for place in range(len(tokens)):
        run = (run << uint64(_SHIFT)) + hashes[tokens[place] & WORD_MASK]
        least = run if place - start < _RUN else min(least, run)
        if tokens[place] >= PARAGRAPH << BREAK_SHIFT:
            half = uint32(mix(least) & uint64(1))
            for i in range(uint64(start), uint64(place + 1)):
                tokens[i] += (tokens[i] & WORD_MASK) + half
            start, run = place + 1, uint64(0)


def halve(found: Occurrences, work: Workspace) -> None:
    """In ``found.tokens``, turn each word w into its column in its paragraph's half: 2w or 2w + 1."""
    work.run(lambda span: _halve(found.tokens[span], found.words.hashes), found.stretches(PARAGRAPH))


def step_of(plane: Plane) -> float:
    """About what one occurrence adds to a cell. Without halves it is endless, and nothing is damped."""
    return max(plane.top_weight / 2, 1) if plane.is_halved else math.inf


@inline
def damped(first: float, second: float, step: float) -> float:
    """The count of a cell with these halves, to which one occurrence adds about ``step``."""
    shared = float32(2) * min(first, second)
    return shared + min(abs(first - second), float32(DEVIATIONS) * math.sqrt(step * (shared + step)))
