"""What DVRS and BEAGLE share: each occurrence adds unit(context) and unit(order), in integers.

The context is the bundle (the sum) of the environment vectors of the other words in the paragraph
or sentence, less the stop words.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import int16, int32, int64, uint32, uint64

from nearsay.base.arrays import Array, aligned_zeros, spans_by_cost
from nearsay.base.errors import SettingError, check_range
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import convert, dot_pairs, load, prefetch, store, total, view, zeros
from nearsay.base.workspace import Workspace
from nearsay.methods.method import Superposition
from nearsay.methods.random import LANES, padded_width
from nearsay.tally.cells import write_dense
from nearsay.tally.occurrences import BREAK_SHIFT, WORD_MASK, Accumulator, Occurrences
from nearsay.tally.part import Part
from nearsay.tally.rows import Band, Layout
from nearsay.text.settings import word_list
from nearsay.text.stopwords import ENGLISH
from nearsay.text.vocabulary import Vocabulary

# A unit vector is scaled so that its elements have this deviation, and then rounded. Rounding adds
# 2% of noise, and a rare word's row fits in single bytes.
_DEVIATION = 12
# A unit of up to this many tokens is summed again for each of them, which costs less than storing it.
_SHORT = 12
_FLUSH = 1 << 16
_PAIRS = LANES // 2


class Text(NamedTuple):
    """A batch as the kernels see it. ``tokens`` and ``places`` are as in ``Occurrences``.

    A long unit's bundle is row ``slot_at[place]`` of ``bundles``, and a short one's slot is 0. A token
    of ``edge`` or more ends a unit. The gains are the lengths that an occurrence's two parts get.
    """

    tokens: Array
    places: Array
    environment: Array
    is_context: Array
    slot_at: Array
    bundles: Array
    edge: int
    context_gain: float
    order_gain: float


class Running(NamedTuple):
    """One occurrence's ``context`` and ``order``, and its word's row as ``recent`` plus ``sums``."""

    context: Array
    order: Array
    recent: Array
    sums: Array
    columns: int


@dataclass(frozen=True)
class Bundling(Superposition):
    """
    Attributes:
        context_weight: The weight of an occurrence's unit context vector. Zero switches it off.
        order_weight: The weight of its unit order vector. Zero switches it off.
        stop_words: Words left out of contexts. They still count for order.
    """

    largest_dim: ClassVar[int] = 4096
    """Beyond this a kernel's sum of squares could pass 32 bits."""

    context_weight: float = 1.0
    order_weight: float = 1.0
    stop_words: tuple[str, ...] = ENGLISH

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("dim", self.dim, 16, self.largest_dim)
        for name in ("context_weight", "order_weight"):
            check_range(name, getattr(self, name), 0, 10, whole=False)
            object.__setattr__(self, name, float(getattr(self, name)))
        if max(self.context_weight, self.order_weight) < 0.25:
            raise SettingError("One of context_weight and order_weight must be 0.25 or more.")
        object.__setattr__(self, "stop_words", word_list("stop_words", self.stop_words))

    @property
    def basis(self) -> Array | None:
        """Rows that turn the tally's coordinates into a vector's, if the two differ."""
        return None

    @property
    def layout(self) -> Layout:
        return Layout(width=self.dim if self.basis is None else len(self.basis), dense=True)

    @property
    def costs(self) -> tuple[int, int]:
        return 20 + self.dim // 12, 300 + 3 * self.dim

    @property
    def unit_length(self) -> float:
        return _DEVIATION * math.sqrt(self.dim)

    def _in_basis(self, rows: Array) -> Array:
        rows = rows[:, : self.layout.width].astype(np.float32)
        return rows if self.basis is None else rows @ self.basis

    def vectors(self, sums: Array) -> Array:
        return self._in_basis(sums) / np.float32(self.unit_length)

    def records(self, words: Vocabulary, position: str) -> Array:
        return Vocabulary.of(self.stop_words if position == "near" else ()).find(words) < 0

    @abstractmethod
    def environment(self, words: Vocabulary, work: Workspace | None = None) -> Array:
        """The words' environment vectors, as int8 in the tally's coordinates."""

    def _probe(self, rows: Array, weight: float, terms: float) -> Array:
        """Features that count, where each occurrence's part held about ``terms`` of them."""
        rows = self._in_basis(rows)
        return rows * (math.sqrt(terms) / weight / np.linalg.norm(rows, axis=1, keepdims=True))

    def _paragraph_length(self, part: Part) -> float:
        """The mean count of a paragraph's words that are not stop words."""
        stops = part.words.find(Vocabulary.of(self.stop_words))
        return max(float(part.tokens - part.counts[stops[stops >= 0]].sum()) / part.ledger.counts.sum(), 1.0)

    def _accumulator(
        self,
        sum_rows: Callable[[Text, int, Array, Running, Band], None],
        found: Occurrences,
        environment: Array,
        within: int,
        work: Workspace,
    ) -> Accumulator:
        """``sum_rows(text, first, starts, running, out)`` is the method's kernel."""
        layout, is_context = self.layout, self.records(found.words, "near")
        width, edge = padded_width(layout.width), within << BREAK_SHIFT
        bounds = found.bounds(within)
        is_long = (np.diff(bounds) > _SHORT) & bool(self.context_weight)
        slots = (np.cumsum(is_long) * is_long).astype(np.int32)
        bundles = aligned_zeros((int(is_long.sum()) + 1, width), np.int16)
        slot_at = np.zeros(len(found.tokens), np.int32)
        gains = (self.context_weight * self.unit_length, self.order_weight * self.unit_length)
        text = Text(found.tokens, found.places, environment, is_context, slot_at, bundles, edge, *gains)
        stretches = spans_by_cost(bounds, 1 << 18)
        work.run(lambda span: _bundle_units(text, bounds[span.start : span.stop + 1], slots[span]), stretches)

        def accumulate(first: int, starts: Array) -> Band:
            context, order, recent, sums = (
                aligned_zeros((width,), kind) for kind in (np.int16, np.int16, np.int32, np.int64)
            )
            out = layout.room(np.diff(starts), 0)
            sum_rows(text, first, starts, Running(context, order, recent, sums, layout.width), out)
            return out.trimmed()

        return Accumulator(accumulate)


@inline
def _bundle(text: Text, start: int, stop: int, out: Array, at: int) -> None:
    """Sum the context words among ``tokens[start:stop]`` into ``out[at:]``."""
    tokens, environment, is_context = text.tokens, text.environment, text.is_context
    for k in range(0, text.bundles.shape[1], LANES):
        bundle = zeros(int16, LANES)
        for place in range(start, stop):
            word = int64(tokens[uint64(place)] & WORD_MASK)
            vector = convert(load(environment, word * environment.shape[1] + k, LANES), int16)
            bundle = bundle + vector * int16(is_context[uint64(word)])
        store(out, at + k, bundle)


@inline
def row_at(text: Text, place: int) -> int:
    """Where the environment vector starts, of the word at ``place`` or at the batch's nearer end."""
    tokens, environment = text.tokens, text.environment
    return int64(tokens[uint64(min(max(place, 0), len(tokens) - 1))] & WORD_MASK) * environment.shape[1]


@kernel
def _bundle_units(text: Text, bounds: Array, slots: Array) -> None:
    environment, slot_at, bundles = text.environment, text.slot_at, text.bundles
    for unit in range(len(slots)):
        if slots[unit]:
            for place in range(bounds[unit], bounds[unit + 1]):
                slot_at[uint64(place)] = slots[unit]
                for k in range(0, bundles.shape[1], 64):
                    prefetch(environment, row_at(text, place) + k)
            _bundle(text, bounds[unit], bounds[unit + 1], bundles, slots[unit] * bundles.shape[1])


@inline
def reach(tokens: Array, place: int, edge: int, most: int) -> tuple[int, int]:
    """How many words stand before and after ``place``, up to ``most`` and within its unit."""
    before = after = 0
    while before < most and tokens[uint64(place - before - 1)] < edge:
        before += 1
    while after < most and tokens[uint64(place + after)] < edge:
        after += 1
    return before, after


@inline
def look_ahead(text: Text, i: int, window: int) -> tuple[int, int]:
    """The places of occurrence ``i`` and of an upcoming one, whose data the caller should prefetch.

    Prefetches are spread through the arithmetic, because in a burst they wait on each other.
    """
    tokens, places, slot_at = text.tokens, text.places, text.slot_at
    far = int64(places[uint64(min(i + 12, len(places) - 1))])
    prefetch(tokens, far - window)
    prefetch(tokens, far + window)
    prefetch(slot_at, far)
    return int64(places[uint64(i)]), int64(places[uint64(min(i + 2, len(places) - 1))])


@inline
def _gain(squares: Any, length: float) -> int:
    """The factor, times 2**16, that gives the wanted length to a vector with these sums of squares."""
    norm = total(convert(view(squares, uint32), int64))
    return int32(65536 * length / math.sqrt(norm) + 0.5) if norm else int32(0)


@inline
def add_occurrence(text: Text, word: int, place: int, upcoming: int, number: int, running: Running) -> None:
    """Add one occurrence of ``word``, the row's ``number``-th, whose order vector is in ``running``."""
    environment, is_context, slot_at, bundles = text.environment, text.is_context, text.slot_at, text.bundles
    context, order, recent = running.context, running.order, running.recent
    width, slot, soon = bundles.shape[1], int64(slot_at[uint64(place)]), int64(slot_at[uint64(upcoming)])
    if text.context_gain and not slot:
        before, after = reach(text.tokens, place, text.edge, _SHORT)
        _bundle(text, place - before, place + after + 1, context, 0)
    context_squares = order_squares = zeros(int32, _PAIRS)
    for k in range(0, width, LANES):
        others = load(bundles, slot * width + k, LANES) if slot else load(context, k, LANES)
        if is_context[uint64(word)] and text.context_gain:
            others = others - convert(load(environment, word * environment.shape[1] + k, LANES), int16)
        store(context, k, others)
        context_squares = context_squares + dot_pairs(others, others)
        order_squares = order_squares + dot_pairs(load(order, k, LANES), load(order, k, LANES))
    context_gain, order_gain = (
        _gain(context_squares, text.context_gain),
        _gain(order_squares, text.order_gain),
    )
    for k in range(0, width, 64):
        prefetch(bundles, soon * width + k)
        prefetch(bundles, soon * width + k + 32)
        scaled = convert(load(context, k, 64), int32) * context_gain + 32768
        scaled = scaled + convert(load(order, k, 64), int32) * order_gain
        store(recent, k, load(recent, k, 64) + (scaled >> 16))
    if number % _FLUSH == _FLUSH - 1:
        _flush(recent, running.sums)


@inline
def _flush(recent: Array, sums: Array) -> None:
    """Move 32-bit running sums to the 64-bit ones, before they can overflow."""
    for k in range(0, len(sums), 16):
        store(sums, k, load(sums, k, 16) + convert(load(recent, k, 16), int64))
        store(recent, k, zeros(int32, 16))


@inline
def finish_row(running: Running, out: Array, at: int) -> int:
    _flush(running.recent, running.sums)
    end = write_dense(running.sums, running.columns, out, at)
    for k in range(0, len(running.sums), 16):
        store(running.sums, k, zeros(int64, 16))
    return end
