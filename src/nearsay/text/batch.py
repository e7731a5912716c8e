"""Join tokenised blocks into batches: whole units of text under one vocabulary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.base.workspace import Workspace
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import DOCUMENT, PARAGRAPH, Tokens
from nearsay.text.vocabulary import Interner, Vocabulary

# Longer paragraphs and documents are cut into blocks of this many tokens, so that a text with no
# line ends still has local contexts and can be streamed. Saved models depend on both numbers.
MAX_PARAGRAPH = 256
MAX_DOCUMENT = 1 << 16
_MAX_BATCH = 1 << 29  # A word's id has 30 bits, and a token's place 31.


@dataclass(frozen=True)
class Batch:
    """Token ``i`` is ``words[ids[i]]``, and ``breaks[i]`` says what ends after it.

    ``weights`` is empty, except for observations: there it holds the count of each pair of tokens.
    """

    words: Vocabulary
    ids: Array
    breaks: Array
    weights: Array

    def bounds(self, level: int) -> Array:
        """Where each sentence, paragraph or document starts, and where the last ends."""
        return np.concatenate([[0], np.flatnonzero(self.breaks >= level) + 1])


@kernel
def _cut(breaks: Array, level: int, limit: int, run: int) -> int:
    """End a unit after each ``limit`` tokens. ``run`` tokens of the first came before."""
    for i in range(len(breaks)):
        run = 0 if breaks[i] >= level else run + 1
        if run == limit:
            breaks[i], run = level, 0
    return run


@kernel
def _renumber(ids: Array, new_ids: Array, out: Array) -> None:
    for i in range(len(ids)):
        out[i] = new_ids[uint64(ids[i])]


class _Piece(NamedTuple):
    """A block's tokens, with the collector's id for each of the block's ``words``."""

    start: int
    words: Array
    ids: Array
    breaks: Array
    raw: bool
    weights: Array | None


class Collector:
    """Gathers tokens, and finishes each distinct raw word once."""

    def __init__(self, settings: TextSettings, work: Workspace) -> None:
        self.settings, self.work = settings, work
        self.interners = {True: Interner(), False: Interner()}
        self.pieces: list[_Piece] = []
        self.count = 0

    def add(self, tokens: Tokens, span: slice = slice(None)) -> None:
        words, ids = self.interners[tokens.raw].add(tokens.words), tokens.ids[span]
        self.pieces.append(_Piece(self.count, words, ids, tokens.breaks[span], tokens.raw, tokens.weights))
        self.count += len(ids)

    @property
    def distinct(self) -> int:
        return sum(each.size for each in self.interners.values())

    def finish(self) -> Batch:
        final, raw = self.interners[False], self.interners[True].words
        changes = np.ones(len(raw), bool)
        if self.settings.lemmatize is None:  # ASCII words are finished already.
            changes[:] = False
            changes[np.searchsorted(raw.offsets, np.flatnonzero(raw.to_bytes() >= 0x80), "right") - 1] = True
        finished = np.empty(len(raw), np.int32)
        finished[~changes] = final.add(raw.take(np.flatnonzero(~changes)))
        if words := raw.take(np.flatnonzero(changes)).to_list():
            finished[changes] = final.add(Vocabulary.of(self.settings.finish(words)))
        ids, breaks = np.empty(self.count, np.int32), np.empty(self.count, np.uint8)

        def place(piece: _Piece) -> None:
            _renumber(piece.ids, finished[piece.words] if piece.raw else piece.words, ids[piece.start :])
            breaks[piece.start :][: len(piece.breaks)] = piece.breaks

        pieces, self.pieces = self.pieces, []
        self.work.run(place, pieces)
        breaks[-1:] = DOCUMENT
        weights = (piece.weights for piece in pieces if piece.weights is not None)
        return Batch(final.words, ids, breaks, np.concatenate([np.zeros(0, np.int64), *weights]))


def batches(
    stream: Iterable[Tokens], settings: TextSettings, unit: int, costs: tuple[int, int], work: Workspace
) -> Iterator[Batch]:
    """Batches that each end with a whole ``unit``, and take about a third of memory to tally.

    ``costs`` are the bytes needed for each token and for each distinct word.
    """
    collector, run = Collector(settings, work), 0
    for tokens in stream:
        run = _cut(tokens.breaks, unit, MAX_PARAGRAPH if unit == PARAGRAPH else MAX_DOCUMENT, run)
        whole = max(len(tokens.ids) - run, 0)
        cost = (collector.count + whole) * costs[0] + (collector.distinct + len(tokens.words)) * costs[1]
        if whole and (cost > work.memory // 3 or collector.count > _MAX_BATCH):
            collector.add(tokens, slice(whole))
            yield collector.finish()
            collector = Collector(settings, work)
            if run:
                used, ids = np.unique(tokens.ids[whole:], return_inverse=True)
                collector.add(
                    Tokens(tokens.words.take(used), ids.astype(np.int32), tokens.breaks[whole:], tokens.raw)
                )
        else:
            collector.add(tokens)
    if collector.count:
        yield collector.finish()
