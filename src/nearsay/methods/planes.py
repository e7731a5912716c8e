"""Count the words around a word's occurrences. ``spectral`` keeps the counts; ``ri`` projects them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import Array, offsets_of
from nearsay.base.errors import check_choice, check_range
from nearsay.base.jit import inline
from nearsay.base.simd import highest_bit, load, lowest_bit, prefetch, store, top_bits
from nearsay.tally.occurrences import BREAK_SHIFT, MARGIN, WORD_MASK, Occurrences
from nearsay.tally.scratch import CROWDED, FULL, SPARSE, Scratch, add, crowding_of

WEIGHTS: dict[str, Callable[[int, int], int]] = {
    "constant": lambda distance, window: 1,
    "linear": lambda distance, window: window + 1 - distance,
    "root": lambda distance, window: round(12 / math.sqrt(distance)),
    "harmonic": lambda distance, window: max(round(12 / distance), 1),
}
"""How a word's weight falls with distance. A weight of up to 13 packs into a cell's first byte."""

_USUAL_TAPS, _WIDE, _QUEUED = 32, 1000, 256


def window_weights(weights: str, window: int) -> tuple[int, ...]:
    check_range("window", window, 1, 100)
    check_choice("weights", weights, WEIGHTS)
    return tuple(WEIGHTS[weights](distance, window) for distance in range(1, window + 1))


@dataclass(frozen=True)
class Plane:
    """One kind of context: integer weights for the words ``before`` and ``after``, nearest first.

    It reaches no further than the sentence, paragraph or document that ``within`` names. If it
    ``is_halved``, each word has two columns, so that repeats can be damped.
    """

    name: str
    within: int
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    is_halved: bool = False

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


class Sides(NamedTuple):
    """Each side of each plane that reaches anything.

    Side ``i`` looks ``forward[i]`` or back, for up to ``reaches[i]`` tokens, and stops at the end of a
    unit of level ``levels[i]``. Its columns start at ``firsts[i]``. Its ``weights`` are in the text's order.
    """

    forward: Array
    reaches: Array
    weights: Array
    firsts: Array
    levels: Array


class Scan(NamedTuple):
    """What ``gather`` needs. ``repeats`` holds the count of each observation, if the tokens are those."""

    tokens: Array
    places: Array
    repeats: Array
    sides: Sides


class Queue(NamedTuple):
    """Additions that wait to be made. Listing them a vector at a time leaves a loop with few branches."""

    columns: Array
    weights: Array

    @classmethod
    def empty(cls, scan: Scan) -> "Queue":
        size = _QUEUED + int(scan.sides.reaches.sum()) + MARGIN
        return cls(np.empty(size, np.uint32), np.empty(size, np.int32))


def scan_of(planes: Sequence[Plane], found: Occurrences, plane_width: int) -> Scan:
    listed = [
        (forward, len(side), side, i * plane_width, plane.within)
        for i, plane in enumerate(planes)
        for forward, side in ((False, plane.before[::-1]), (True, plane.after))
        if side
    ]
    forward, reaches, sides, firsts, levels = zip(*listed, strict=True)
    weights = np.array([side + (0,) * (max(reaches) + MARGIN - len(side)) for side in sides], np.int32)
    own = Sides(np.array(forward), np.array(reaches), weights, np.array(firsts), np.array(levels))
    return Scan(found.tokens, found.places, found.weights, own)


class Bounds:
    """The most contexts that some words can have, and the most that one of their cells can hold."""

    def __init__(self, planes: Sequence[Plane], found: Occurrences) -> None:
        self._found, self._taps = found, sum(plane.taps for plane in planes)
        self._top_weight = max(plane.top_weight for plane in planes)
        self._totals: Array | None = None
        if self._taps >= _WIDE:  # A basket's reach is far more than it holds, so its real size is the bound.
            sizes = np.diff(found.bounds(planes[0].within)).astype(np.int16)
            self._totals = offsets_of(sizes.repeat(sizes)[found.places - MARGIN])

    def contexts(self, starts: Array) -> Array:
        return np.diff(starts) * self._taps if self._totals is None else np.diff(self._totals[starts])

    def dtype(self, starts: Array) -> type:
        """The narrowest integers for their sums. A row of 32-bit sums takes half as much of the caches."""
        fits = not len(self._found.weights) and self.contexts(starts).max() * self._top_weight < 1 << 31
        return np.int32 if fits else np.int64

    def sizes(self) -> Array | None:
        """The sizes of an ``Accumulator``."""
        return None if self._totals is None else self.contexts(self._found.starts) // _USUAL_TAPS + 1


@inline
def _ends(tokens: Array, start: int, level: int) -> int:
    """A bit for each of ``MARGIN`` tokens, set where a unit of ``level`` ends."""
    return top_bits((load(tokens, start, MARGIN) >> 1) + (4 - level << BREAK_SHIFT - 1))


@inline
def _reach(tokens: Array, place: int, forward: bool, level: int, most: int) -> int:
    """How many tokens stand on one side of ``place`` in its unit, up to ``most``."""
    found = 0
    while True:
        if forward:
            run = lowest_bit(_ends(tokens, place + found, level) | uint64(1 << MARGIN))
        else:
            run = MARGIN - highest_bit(_ends(tokens, place - found - MARGIN, level) << uint64(1) | uint64(1))
        found += run
        if (run < MARGIN) | (found >= most):
            return min(found, most)


@inline
def _enqueue(scan: Scan, place: int, queue: Queue, count: int) -> int:
    """List the contexts of one occurrence."""
    tokens, sides = scan.tokens, scan.sides
    for i in range(len(sides.firsts)):
        side = uint64(i)
        forward, most, level = sides.forward[side], sides.reaches[side], sides.levels[side]
        weights = i * sides.weights.shape[1]
        if most == 1:
            start = place + 1 if forward else place - 1
            queue.columns[uint64(count)] = sides.firsts[side] + (tokens[uint64(start)] & WORD_MASK)
            queue.weights[uint64(count)] = sides.weights[side, uint64(0)]
            count += tokens[uint64(min(start, place))] >> BREAK_SHIFT < level
            continue
        reach = _reach(tokens, place, forward, level, most)
        start, weights = (place + 1, weights) if forward else (place - reach, weights + most - reach)
        k = 0
        while True:
            store(
                queue.columns, count + k, (load(tokens, start + k, MARGIN) & WORD_MASK) + sides.firsts[side]
            )
            store(queue.weights, count + k, load(sides.weights, weights + k, MARGIN))
            k += MARGIN
            if k >= reach:
                break
        count += reach
    return count


@inline
def _dequeue(queue: Queue, count: int, times: int, row: Scratch, crowding: int) -> None:
    if crowding == FULL:  # Each call is compiled for its own case.
        for i in range(uint64(count)):
            add(row, queue.columns[i], queue.weights[i] * times, FULL)
    elif crowding == CROWDED:
        for i in range(uint64(count)):
            prefetch(row.sums, queue.columns[i + uint64(16)])
            add(row, queue.columns[i], queue.weights[i] * times, CROWDED)
    else:
        for i in range(uint64(count)):
            prefetch(row.sums, queue.columns[i])
            prefetch(row.lines, queue.columns[i] >> 4)
        for i in range(uint64(count)):
            add(row, queue.columns[i], queue.weights[i] * times, SPARSE)


@inline
def gather(scan: Scan, start: int, stop: int, queue: Queue, row: Scratch) -> int:
    """Add the contexts of ``places[start:stop]`` to ``row``. Returns its crowding."""
    crowding, count = crowding_of(row, (stop - start) * min(scan.sides.reaches[0], _USUAL_TAPS)), int64(0)
    for i in range(start, stop):
        ahead = int64(scan.places[uint64(min(i + 8, len(scan.places) - 1))])
        for offset in (-20, -4, 12, 20):
            prefetch(scan.tokens, ahead + offset)
        place = int64(scan.places[uint64(i)])
        count = _enqueue(scan, place, queue, count)
        if len(scan.repeats):
            _dequeue(queue, count, scan.repeats[(place - MARGIN) >> 1], row, crowding)
            count = 0
        elif count >= _QUEUED or i + 1 == stop:
            _dequeue(queue, count, 1, row, crowding)
            count = 0
    return crowding
