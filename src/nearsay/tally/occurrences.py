"""An index from each word to its places in a batch.

Methods accumulate one word at a time through this index. The row being summed then stays in the
nearest cache, each thread owns the rows that it writes, and a row is packed as soon as it is done.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import uint32, uint64

from nearsay.base.arrays import Array, offsets_of, spans, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.simd import prefetch
from nearsay.base.workspace import Workspace
from nearsay.tally.addition import SignedRows, add_rows
from nearsay.tally.part import canonical_order
from nearsay.tally.rows import Band, Layout, Rows
from nearsay.text.batch import Batch
from nearsay.text.tokens import DOCUMENT
from nearsay.text.vocabulary import Vocabulary

BREAK_SHIFT = 30
WORD_MASK = (1 << BREAK_SHIFT) - 1

MARGIN = 32
"""Kernels read this many tokens at a time, so as many false ones stand at each end."""

_BAND_TOKENS = 1 << 17
_BAND_BYTES = 100 * _BAND_TOKENS


class Accumulator(NamedTuple):
    """``rows(first, starts)`` sums and packs the rows of a word and some that follow, given their ``starts``.

    ``sizes`` says what each word costs, counted in tokens of ordinary text. It is the word's occurrences
    if not given. Each thread needs ``scratch_bytes``.
    """

    rows: Callable[[int, Array], Band]
    sizes: Array | None = None
    scratch_bytes: int = 0


@dataclass(frozen=True)
class Occurrences:
    """Word ``w`` stands at ``places[starts[w] : starts[w + 1]]`` in ``tokens``.

    A token is a word's id, with what ends after it in the top two bits. Its place is its index
    in the batch plus ``MARGIN``.
    """

    words: Vocabulary
    counts: Array
    uses: Array
    tokens: Array
    places: Array
    starts: Array
    weights: Array

    @classmethod
    def of(cls, batch: Batch, work: Workspace) -> "Occurrences":
        size = len(batch.ids)
        slices = spans(size, max(-(-size // min(work.threads, 16)), _BAND_TOKENS))
        seen = np.zeros((len(slices), len(batch.words)), np.int32)
        work.run(lambda i: _count(batch.ids[slices[i]], seen[i]), range(len(slices)))
        counts = uses = totals = seen.sum(axis=0, dtype=np.int64)
        if len(batch.weights):  # Observations: each item is followed by its context.
            counts, uses = np.zeros_like(totals), np.zeros_like(totals)
            np.add.at(counts, batch.ids[::2], batch.weights)
            np.add.at(uses, batch.ids, batch.weights.repeat(2))
        order = canonical_order(batch.words, counts, uses)
        starts = offsets_of(totals[order])
        ranks, firsts = np.zeros(len(totals), np.uint32), np.zeros(len(totals), np.int32)
        ranks[order], firsts[order] = np.arange(len(order)), starts[:-1]
        for row in seen:
            row[:], firsts = firsts, firsts + row
        tokens, places = np.empty(size + 2 * MARGIN, np.uint32), np.empty(size, np.uint32)
        tokens[:MARGIN] = tokens[-MARGIN:] = DOCUMENT << BREAK_SHIFT

        def fill(i: int) -> None:
            _index(batch.ids, batch.breaks, slices[i].start, slices[i].stop, ranks, seen[i], tokens, places)

        work.run(fill, range(len(slices)))
        return cls(batch.words.take(order), counts[order], uses[order], tokens, places, starts, batch.weights)

    def bounds(self, level: int) -> Array:
        """The place where each sentence, paragraph or document starts, and where the last ends."""
        return np.flatnonzero(self.tokens[MARGIN - 1 : -MARGIN] >= level << BREAK_SHIFT) + MARGIN

    def stretches(self, level: int) -> list[slice]:
        """The tokens in stretches of whole sentences, paragraphs or documents, to share among threads."""
        edges = [MARGIN]
        while edges[-1] < (end := len(self.tokens) - MARGIN):
            edge = min(edges[-1] + 2 * _BAND_TOKENS, end)
            while self.tokens[edge - 1] < level << BREAK_SHIFT:
                edge += 1
            edges.append(edge)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def rows(self, accumulator: Accumulator, layout: Layout, work: Workspace) -> Rows:
        """Every word's row."""
        # A word too frequent for one thread's share is summed in pieces, which are then added.
        share = max(len(self.places) // (2 * work.threads), _BAND_TOKENS)
        heavy = int(np.argmax(np.append(np.diff(self.starts), 0) <= share))
        pieces = [
            (word, np.array([start, min(start + share, self.starts[word + 1])]))
            for word in range(heavy)
            for start in range(self.starts[word], self.starts[word + 1], share)
        ]
        work = work.threads_for(
            accumulator.scratch_bytes + _BAND_BYTES, f"Counting {len(self.words):,} words"
        )
        bands = []
        if heavy:
            done, owners = (
                Rows(work.run(lambda piece: accumulator.rows(*piece), pieces)),
                np.array([word for word, _ in pieces]),
            )
            term = SignedRows(1, done, owners, np.arange(len(self.words), dtype=np.int32))
            sizes = np.bincount(owners, np.diff(done.offsets)).astype(np.int64)
            bands = list(add_rows([term], sizes, layout, len(self.words), work))

        def band(span: slice) -> Band:
            first, last = heavy + span.start, heavy + span.stop
            data, sizes = accumulator.rows(first, self.starts[first : last + 1])
            return Band(work.shelve(data), sizes)

        row_cost = 4 + layout.width // 16 if layout.dense else 4
        sizes = np.diff(self.starts) if accumulator.sizes is None else accumulator.sizes
        costs = offsets_of(sizes[heavy:] + row_cost)
        return Rows(bands + work.run(band, spans_by_cost(costs, _BAND_TOKENS), "Counting"))


@kernel
def _count(ids: Array, counts: Array) -> None:
    for i in range(len(ids)):
        counts[uint64(ids[i])] += 1


@kernel
def _index(
    ids: Array,
    breaks: Array,
    start: int,
    stop: int,
    ranks: Array,
    cursors: Array,
    tokens: Array,
    places: Array,
) -> None:
    for i in range(start, stop):
        prefetch(places, cursors[uint64(ids[uint64(min(i + 16, stop - 1))])])
        word = uint64(ids[uint64(i)])
        tokens[uint64(i + MARGIN)] = ranks[word] | uint32(breaks[uint64(i)]) << BREAK_SHIFT
        places[uint64(cursors[word])] = i + MARGIN
        cursors[word] += 1
