"""Count the words around a word's occurrences. ``spectral`` keeps the counts; ``ri`` projects them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import Array
from nearsay.base.errors import check_choice, check_range
from nearsay.base.jit import inline
from nearsay.base.simd import prefetch
from nearsay.tally.occurrences import BREAK_SHIFT, WORD_MASK, Occurrences

WEIGHTS: dict[str, Callable[[int, int], int]] = {
    "constant": lambda distance, window: 1,
    "linear": lambda distance, window: window + 1 - distance,
    "root": lambda distance, window: round(12 / math.sqrt(distance)),
    "harmonic": lambda distance, window: max(round(12 / distance), 1),
}
"""How a word's weight falls with distance. A weight of up to 13 packs into a cell's first byte."""


def window_weights(weights: str, window: int) -> tuple[int, ...]:
    check_range("window", window, 1, 100)
    check_choice("weights", weights, WEIGHTS)
    return tuple(WEIGHTS[weights](distance, window) for distance in range(1, window + 1))


@dataclass(frozen=True)
class Plane:
    """One kind of context: integer weights for the words ``before`` and ``after``, nearest first.

    It reaches no further than the sentence, paragraph or document that ``within`` names.
    """

    name: str
    within: int
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    @classmethod
    def at(cls, offset: int, within: int, weight: int = 1) -> "Plane":
        """The word at one offset."""
        weights = (0,) * (abs(offset) - 1) + (weight,)
        return cls(f"{offset:+}", within, weights * (offset < 0), weights * (offset > 0))

    @property
    def top_weight(self) -> int:
        return max(self.before + self.after)

    @property
    def taps(self) -> int:
        return sum(map(bool, self.before + self.after))


def most_contexts(planes: Sequence[Plane], found: Occurrences) -> Callable[[Array], Array]:
    """A function from the ``starts`` of some words to a bound on each one's count of contexts."""
    taps = sum(plane.taps for plane in planes)
    if taps < 1000:
        return lambda starts: np.diff(starts) * taps
    # A basket's reach is far more than it holds, so its real size is the bound.
    sizes = np.diff(np.flatnonzero(found.tokens >= planes[0].within << BREAK_SHIFT)).astype(np.int16)
    at = sizes.repeat(sizes)
    return lambda starts: np.add.reduceat(
        at[found.places[starts[0] : starts[-1]] - 1], starts[:-1] - starts[0], dtype=np.int64
    )


def gather_arguments(planes: Sequence[Plane], found: Occurrences) -> tuple[Array, ...]:
    """What ``gather`` needs to know of the planes and the text."""
    sides = [side for plane in planes for side in (plane.before, plane.after)]
    weights = np.zeros((len(sides), max(map(len, sides))), np.int64)
    for row, side in zip(weights, sides, strict=True):
        row[: len(side)] = side
    shapes = [
        (i * len(found.words), plane.within << BREAK_SHIFT, len(plane.before), len(plane.after))
        for i, plane in enumerate(planes)
    ]
    return found.tokens, found.places, found.weights, np.array(shapes), weights


@inline
def _scan(
    text: tuple[Array, ...], start: int, plane: int, side: int, times: int,
    sums: Array, touched: Array, count: int, listing: bool,
) -> int:  # fmt: skip
    """Add the words before ``start`` (side 0) or after it (side 1)."""
    tokens, _, _, shapes, weights = text
    base, edge, steps = shapes[plane, 0], shapes[plane, 1], shapes[plane, 2 + side]
    direction, row = 2 * side - 1, 2 * plane + side
    token = tokens[uint64(start)]
    for step in range(steps):
        following = tokens[uint64(min(start + direction * (step + 1), len(tokens) - 1))]
        if (token if direction > 0 else following) >= edge:
            break
        token = following
        column, weight = uint64(base + (token & WORD_MASK)), weights[uint64(row), uint64(step)] * times
        if listing:
            touched[uint64(count)] = column
            count += (sums[column] == 0) & (weight != 0)
        sums[column] += weight
    return count


@inline
def _gather(
    text: tuple[Array, ...], start: int, stop: int, sums: Array, touched: Array, listing: bool
) -> int:
    tokens, places, repeats, shapes, _ = text
    count = 0
    for i in range(start, stop):
        ahead = int64(places[uint64(min(i + 12, len(places) - 1))])
        for offset in (-20, -4, 12, 20):
            prefetch(tokens, ahead + offset)
        place = int64(places[uint64(i)])
        times, planes = 1, range(len(shapes))
        if len(repeats):  # An observation's item looks forward, in plane 0, and its context back.
            times, side = repeats[(place - 1) >> 1], (place - 1) & 1
            planes = range(side, min(side + 1, len(shapes)))
        for plane in planes:
            count = _scan(text, place, plane, 0, times, sums, touched, count, listing)
            count = _scan(text, place, plane, 1, times, sums, touched, count, listing)
    return count


@inline
def gather(text: tuple[Array, ...], start: int, stop: int, sums: Array, touched: Array) -> int:
    """Add the contexts of ``places[start:stop]`` to ``sums``. List and count the columns touched."""
    if (stop - start) * min(text[4].shape[1], 20) * 16 < len(sums):
        return _gather(text, start, stop, sums, touched, True)
    # A frequent word touches so many columns that it is quicker to look for them afterwards.
    count = _gather(text, start, stop, sums, touched, False)
    for column in range(len(sums)):
        touched[uint64(count)] = column
        count += sums[column] != 0
    return count
