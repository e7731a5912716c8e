"""Count the words around a word's occurrences. ``spectral`` keeps the counts; ``ri`` projects them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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

_BEFORE, _AFTER = range(2)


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
        if offset < 0:
            return cls(f"{offset:+}", within, before=weights)
        return cls(f"{offset:+}", within, after=weights)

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


class Scan(NamedTuple):
    """What ``gather`` needs to know of the text and the planes.

    ``firsts`` and ``edges`` hold each plane's first column, and the least token that ends its reach.
    ``reaches`` and ``weights`` are by plane and side. The rest are as in ``Occurrences``.
    """

    tokens: Array
    places: Array
    repeats: Array
    firsts: Array
    edges: Array
    reaches: Array
    weights: Array


class Gathered(NamedTuple):
    """One word's contexts: a sum for each column, and the columns touched."""

    sums: Array
    touched: Array

    @classmethod
    def empty(cls, columns: int) -> "Gathered":
        return cls(np.zeros(columns, np.int64), np.empty(columns + 1, np.uint32))


def scan_of(planes: Sequence[Plane], found: Occurrences) -> Scan:
    reaches = np.array([(len(plane.before), len(plane.after)) for plane in planes])
    weights = np.zeros((len(planes), 2, reaches.max()), np.int64)
    for own, plane in zip(weights, planes, strict=True):
        own[_BEFORE, : len(plane.before)], own[_AFTER, : len(plane.after)] = plane.before, plane.after
    firsts = np.arange(len(planes)) * len(found.words)
    edges = np.array([plane.within << BREAK_SHIFT for plane in planes])
    return Scan(found.tokens, found.places, found.weights, firsts, edges, reaches, weights)


@inline
def _add_side(
    scan: Scan, start: int, plane: int, side: int, times: int, out: Gathered, count: int, listing: bool
) -> int:
    """Add the words on one side of ``start``."""
    tokens, first, edge, direction = scan.tokens, scan.firsts[plane], scan.edges[plane], 2 * side - 1
    token = tokens[uint64(start)]
    for step in range(scan.reaches[plane, side]):
        following = tokens[uint64(min(start + direction * (step + 1), len(tokens) - 1))]
        if (token if side == _AFTER else following) >= edge:
            break
        token = following
        column = uint64(first + (token & WORD_MASK))
        weight = scan.weights[uint64(plane), uint64(side), uint64(step)] * times
        if listing:
            out.touched[uint64(count)] = column
            count += (out.sums[column] == 0) & (weight != 0)
        out.sums[column] += weight
    return count


@inline
def _gather(scan: Scan, start: int, stop: int, out: Gathered, listing: bool) -> int:
    count = 0
    for i in range(start, stop):
        ahead = int64(scan.places[uint64(min(i + 12, len(scan.places) - 1))])
        for offset in (-20, -4, 12, 20):
            prefetch(scan.tokens, ahead + offset)
        place = int64(scan.places[uint64(i)])
        times, planes = 1, range(len(scan.firsts))
        if len(scan.repeats):  # An observation's item looks forward, in plane 0, and its context back.
            times, side = scan.repeats[(place - 1) >> 1], (place - 1) & 1
            planes = range(side, min(side + 1, len(scan.firsts)))
        for plane in planes:
            count = _add_side(scan, place, plane, _BEFORE, times, out, count, listing)
            count = _add_side(scan, place, plane, _AFTER, times, out, count, listing)
    return count


@inline
def gather(scan: Scan, start: int, stop: int, out: Gathered) -> int:
    """Add the contexts of ``places[start:stop]`` to ``out``. Returns the count of columns touched."""
    if (stop - start) * min(scan.weights.shape[2], 20) * 16 < len(out.sums):
        return _gather(scan, start, stop, out, True)
    # A frequent word touches so many columns that it is quicker to look for them afterwards.
    count = _gather(scan, start, stop, out, False)
    for column in range(len(out.sums)):
        out.touched[uint64(count)] = column
        count += out.sums[column] != 0
    return count
