"""Join tokenised blocks into batches: whole units of text under one vocabulary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numba import uint64

from nearsay.base.arrays import SLACK, Array, offsets_of
from nearsay.base.jit import kernel
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import DOCUMENT, PARAGRAPH, Tokens
from nearsay.text.vocabulary import Interner, Vocabulary

# Longer paragraphs and documents are cut into blocks of this many tokens, so that a text with no
# line ends still has local contexts and can be streamed. Saved models depend on both numbers.
MAX_PARAGRAPH = 256
MAX_DOCUMENT = 1 << 16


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
def renumber(ids: Array, new_ids: Array, out: Array) -> None:
    for i in range(len(ids)):
        out[i] = new_ids[uint64(ids[i])]


class Collector:
    """Gathers tokens, and finishes each distinct raw word once."""

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self.interners = {True: Interner(), False: Interner()}
        self.pieces: list[Tokens] = []
        self.count = 0

    def add(self, tokens: Tokens, span: slice = slice(None)) -> None:
        ids = tokens.ids[span]
        renumber(ids, self.interners[tokens.raw].add(tokens.words), ids)
        weights = None if tokens.weights is None else tokens.weights[span]
        self.pieces.append(Tokens(_NO_WORDS, ids, tokens.breaks[span], tokens.raw, weights))
        self.count += len(ids)

    def cost(self, token_cost: int, word_cost: int) -> int:
        return self.count * token_cost + sum(each.size for each in self.interners.values()) * word_cost

    def finish(self) -> Batch:
        final, raw = self.interners[False], self.interners[True].words
        as_given = np.arange(final.size, dtype=np.int32)
        changes = np.ones(len(raw), bool)
        if self.settings.lemmatize is None and len(raw):  # ASCII words are finished already.
            changes = np.maximum.reduceat(raw.to_bytes(), raw.offsets[:-1]) >= 0x80
        finished = np.empty(len(raw), np.int32)
        finished[~changes] = final.add(raw.take(np.flatnonzero(~changes)))
        if words := raw.take(np.flatnonzero(changes)).to_list():
            finished[changes] = final.add(Vocabulary.of(self.settings.finish(words)))
        breaks = np.concatenate([np.zeros(0, np.uint8), *(piece.breaks for piece in self.pieces)])
        breaks[-1:] = DOCUMENT
        weights = [piece.weights for piece in self.pieces if piece.weights is not None]
        ids = np.empty(self.count, np.int32)
        places = offsets_of(np.array([len(piece.ids) for piece in self.pieces], np.int64))
        while self.pieces:
            piece = self.pieces.pop()
            renumber(piece.ids, finished if piece.raw else as_given, ids[places[len(self.pieces)] :])
        return Batch(final.words, ids, breaks, np.concatenate([np.zeros(0, np.int64), *weights]))


_NO_WORDS = Vocabulary(np.zeros(SLACK, np.uint8), np.zeros(1, np.int64), np.zeros(0, np.uint64))


def batches(
    stream: Iterable[Tokens], settings: TextSettings, unit: int, memory: int, token_cost: int, word_cost: int
) -> Iterator[Batch]:
    """Batches that each end with a whole ``unit``, and cost about ``memory`` bytes to tally."""
    collector, run = Collector(settings), 0
    limit = MAX_PARAGRAPH if unit == PARAGRAPH else MAX_DOCUMENT
    for tokens in stream:
        run = _cut(tokens.breaks, unit, limit, run)
        whole = max(len(tokens.ids) - run, 0)
        is_full = (
            collector.cost(token_cost, word_cost) + whole * token_cost + len(tokens.words) * word_cost
            > memory
        )
        if whole and (is_full or collector.count > 1 << 30):
            collector.add(tokens, slice(whole))
            yield collector.finish()
            collector = Collector(settings)
            if run:
                used, ids = np.unique(tokens.ids[whole:], return_inverse=True)
                rest = replace(tokens, words=tokens.words.take(used), ids=ids.astype(np.int32))
                collector.add(replace(rest, breaks=tokens.breaks[whole:]))
        elif len(tokens.ids):
            collector.add(tokens)
    if collector.count:
        yield collector.finish()
