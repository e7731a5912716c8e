"""What DVRS and BEAGLE share: each occurrence adds unit(context) and unit(order), in integers.

The context is the bundle (the sum) of the environment vectors of the other words in the paragraph
or sentence, less the stop words.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import int16, int32, int64, uint32, uint64

from nearsay.base.arrays import Array, aligned_zeros, spans_by_cost
from nearsay.base.errors import SettingError, check_range
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import convert, load, prefetch, store, total, view, zeros
from nearsay.base.workspace import Workspace
from nearsay.methods.method import Superposition
from nearsay.methods.random import padded_width
from nearsay.tally.cells import write_dense
from nearsay.tally.occurrences import BREAK_SHIFT, WORD_MASK, Accumulate, Occurrences
from nearsay.tally.part import Part
from nearsay.tally.rows import Band, Layout, trim
from nearsay.text.settings import word_list
from nearsay.text.stopwords import ENGLISH
from nearsay.text.vocabulary import Vocabulary

# A unit vector is scaled so that its elements have this deviation, and then rounded. Rounding adds
# 2% of noise, and a rare word's row fits in single bytes.
_DEVIATION = 12
# A unit of up to this many tokens is summed again for each of them, which costs less than storing it.
_SHORT = 12
_FLUSH = 1 << 16


@dataclass(frozen=True)
class Bundling(Superposition):
    """
    Attributes:
        context_weight: The weight of an occurrence's unit context vector. Zero switches it off.
        order_weight: The weight of its unit order vector. Zero switches it off.
        stop_words: Words left out of contexts. They still count for order.
    """

    context_weight: float = 1.0
    order_weight: float = 1.0
    stop_words: tuple[str, ...] = ENGLISH

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("dim", self.dim, 16, 4096)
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

    def records(self, words: Vocabulary, kind: str) -> Array:
        return Vocabulary.of(self.stop_words if kind == "near" else ()).find(words) < 0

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
        sum_rows: Callable[..., Any],
        found: Occurrences,
        environment: Array,
        within: int,
        work: Workspace,
    ) -> Accumulate:
        """``sum_rows(text, first, starts, gains, scratch, columns, out, sizes)`` is the method's kernel."""
        layout, is_context = self.layout, self.records(found.words, "near")
        width, edge = padded_width(layout.width), within << BREAK_SHIFT
        bounds = np.flatnonzero(found.tokens >= edge) + 1
        is_long = (np.diff(bounds) > _SHORT) & bool(self.context_weight)
        slots = (np.cumsum(is_long) * is_long).astype(np.int32)
        bundles = aligned_zeros((int(is_long.sum()) + 1, width), np.int16)
        slot_at = np.zeros(len(found.tokens), np.int32)
        text = (found.tokens, found.places, environment, is_context, slot_at, bundles, edge)
        stretches = spans_by_cost(bounds, 1 << 18)
        work.run(lambda span: _bundle_units(text, bounds[span.start : span.stop + 1], slots[span]), stretches)
        gains = (self.context_weight * self.unit_length, self.order_weight * self.unit_length)

        def accumulate(first: int, starts: Array) -> Band:
            sizes = np.empty(len(starts) - 1, np.int64)
            kinds = (np.int16, np.int16, np.int32, np.int64)
            scratch = tuple(aligned_zeros((width + 64,), kind) for kind in kinds)
            out = layout.room(sizes, 0)
            sum_rows(text, first, starts, gains, scratch, layout.width, out, sizes)
            return trim(out, sizes)

        return accumulate


@inline
def _bundle(text: Any, start: int, stop: int, out: Array, at: int) -> None:
    """Sum the context words among ``tokens[start:stop]`` into ``out[at:]``."""
    tokens, _, environment, is_context, _, bundles, _ = text
    for k in range(0, bundles.shape[1], 64):
        store(out, at + k, zeros(int16, 64))
    for place in range(start, stop):
        word = int64(tokens[uint64(place)] & WORD_MASK)
        if is_context[uint64(word)]:
            for k in range(0, bundles.shape[1], 64):
                term = convert(load(environment, word * environment.shape[1] + k, 64), int16)
                store(out, at + k, load(out, at + k, 64) + term)


@inline
def prefetch_word(text: Any, place: int) -> None:
    """Start to fetch the environment vector of the word at ``place``."""
    tokens, _, environment, _, _, _, _ = text
    word = int64(tokens[uint64(min(max(place, 0), len(tokens) - 1))] & WORD_MASK)
    for k in range(0, environment.shape[1], 64):
        prefetch(environment, word * environment.shape[1] + k)


@kernel
def _bundle_units(text: Any, bounds: Array, slots: Array) -> None:
    _, _, _, _, slot_at, bundles, _ = text
    for unit in range(len(slots)):
        if slots[unit]:
            for place in range(bounds[unit], bounds[unit + 1]):
                slot_at[uint64(place)] = slots[unit]
                prefetch_word(text, place)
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
def look_ahead(text: Any, i: int, window: int) -> int:
    """The place of occurrence ``i``. Later occurrences' data starts on its way from memory."""
    tokens, places, _, _, slot_at, bundles, _ = text
    far, near = (
        int64(places[uint64(min(i + 12, len(places) - 1))]),
        int64(places[uint64(min(i + 2, len(places) - 1))]),
    )
    prefetch(tokens, far - window)
    prefetch(tokens, far + window)
    prefetch(slot_at, far)
    for k in range(0, bundles.shape[1], 32):
        prefetch(bundles, slot_at[uint64(near)] * bundles.shape[1] + k)
    for offset in range(1, window + 1):
        prefetch_word(text, near - offset)
        prefetch_word(text, near + offset)
    return int64(places[uint64(i)])


@inline
def _gain(vector: Array, width: int, length: float) -> int:
    """The factor, times 2**16, that gives ``vector`` the wanted length."""
    squares = zeros(int64, 32)
    for k in range(0, width, 64):
        low, high = convert(load(vector, k, 32), int32), convert(load(vector, k + 32, 32), int32)
        squares = squares + convert(view(low * low + high * high, uint32), int64)
    norm = total(squares)
    return int32(65536 * length / math.sqrt(norm) + 0.5) if norm else int32(0)


@inline
def add_occurrence(text: Any, word: int, place: int, number: int, gains: Any, scratch: Any) -> None:
    """Add one occurrence of ``word``, the row's ``number``-th, whose order vector is in ``scratch``."""
    tokens, _, environment, is_context, slot_at, bundles, edge = text
    context, order, recent, sums = scratch
    width, context_gain = bundles.shape[1], int32(0)
    if gains[0]:
        slot = int64(slot_at[uint64(place)])
        if not slot:
            before, after = reach(tokens, place, edge, _SHORT)
            _bundle(text, place - before, place + after + 1, context, 0)
        for k in range(0, width, 64):
            bundle = load(bundles, slot * width + k, 64) if slot else load(context, k, 64)
            own = convert(load(environment, word * environment.shape[1] + k, 64), int16)
            store(context, k, bundle - own * int16(is_context[uint64(word)]))
        context_gain = _gain(context, width, gains[0])
    order_gain = _gain(order, width, gains[1])
    for k in range(0, width, 32):
        scaled = (
            convert(load(context, k, 32), int32) * context_gain
            + convert(load(order, k, 32), int32) * order_gain
        )
        store(recent, k, load(recent, k, 32) + ((scaled + 32768) >> 16))
    if number % _FLUSH == _FLUSH - 1:
        _flush(recent, sums)


@inline
def _flush(recent: Array, sums: Array) -> None:
    """Move 32-bit running sums to the 64-bit ones, before they can overflow."""
    for k in range(0, len(sums), 16):
        store(sums, k, load(sums, k, 16) + convert(load(recent, k, 16), int64))
        store(recent, k, zeros(int32, 16))


@inline
def finish_row(scratch: Any, columns: int, out: Array, at: int) -> int:
    _, _, recent, sums = scratch
    _flush(recent, sums)
    end = write_dense(sums, columns, out, at)
    for k in range(0, len(sums), 16):
        store(sums, k, zeros(int64, 16))
    return end
