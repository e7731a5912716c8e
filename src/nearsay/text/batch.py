"""Join tokenised blocks into batches: whole units of text under one vocabulary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array, offsets_of, spans
from nearsay.base.jit import kernel
from nearsay.base.simd import load, lowest_bit, top_bits
from nearsay.base.workspace import Workspace
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import DOCUMENT, LEVEL, PARAGRAPH, Tokens
from nearsay.text.vocabulary import Interner, Vocabulary

# Longer paragraphs and documents are cut into blocks of this many tokens, so that a text with no
# line ends still has local contexts and can be streamed. Saved models depend on both numbers.
MAX_PARAGRAPH = 256
MAX_DOCUMENT = 1 << 16
_MAX_BATCH = 1 << 29  # A word's id has 30 bits, and a token's place 31.
_MAX_SHARDS = 16  # Each costs a call from Python for each block, and that is serial.
_BLOCKS_A_THREAD = 2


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
    at = 0
    while at < len(breaks):
        if at + 64 <= len(breaks) and run + 64 < limit:
            ends = top_bits((load(breaks, at, 64) & LEVEL) + (0x80 - level))
            at, run = (at + lowest_bit(ends) + 1, 0) if ends else (at + 64, run + 64)
            continue
        run = 0 if breaks[at] & LEVEL >= level else run + 1
        if run == limit:
            breaks[at], run = level, 0
        at += 1
    return run


@kernel
def _renumber(ids: Array, new_ids: Array, out: Array) -> None:
    for i in range(len(ids)):
        out[i] = new_ids[uint64(ids[i])]


@kernel
def _choose(hashes: Array, unfinished: Array, shard: int, shards: int, chosen: Array) -> int:
    """List the words that belong to ``shard``. The unfinished belong to one past the last."""
    count = 0
    for word in range(len(hashes)):
        # The top of the hash picks the shard, since the bottom picks the slot in it.
        owner = (hashes[word] >> uint64(32)) * uint64(shards) >> uint64(32)
        chosen[uint64(count)] = word
        count += (uint64(shards) if unfinished[word] else owner) == uint64(shard)
    return count


class _Waiting(NamedTuple):
    """A block whose tokens go to ``start`` in the batch. ``codes`` will have one for each of its words."""

    tokens: Tokens
    start: int
    codes: Array


class Collector:
    """Gathers blocks under one vocabulary, a few at a time, on all threads.

    Words are dealt to ``shards`` by their hashes, so that each shard grows on one thread with no lock.
    One more shard has the words that Python must finish, which it does once for each. Until ``finish``
    a token is a code: its word's id in the shard, times the count of all shards, plus the shard.
    """

    def __init__(self, settings: TextSettings, work: Workspace, shards: int = 1, room: int = 0) -> None:
        """``room`` is the most tokens expected. Memory that they leave untouched costs nothing."""
        self.settings, self.work, self.room = settings, work, room
        self.shards = [Interner() for _ in range(shards + 1)]
        self.waiting: list[_Waiting] = []
        self.weights = [np.zeros(0, np.int64)]
        self.ids, self.breaks = np.empty(0, np.int32), np.empty(0, np.uint8)
        self.count = 0

    def add(self, tokens: Tokens) -> None:
        if len(self.waiting) >= _BLOCKS_A_THREAD * self.work.threads:
            self.settle(self.room)
        self.waiting.append(_Waiting(tokens, self.count, np.empty(len(tokens.words), np.int32)))
        self.count += len(tokens.ids)
        if tokens.weights is not None:
            self.weights.append(tokens.weights)

    @property
    def distinct(self) -> int:
        """The count of words, at most. It is exact after ``settle``."""
        return sum(shard.size for shard in self.shards) + sum(len(block.codes) for block in self.waiting)

    def _intern(self, shard: int, words: Vocabulary, unfinished: Array, codes: Array) -> None:
        chosen = np.empty(len(words), np.int64)
        chosen = chosen[: _choose(words.hashes, unfinished, shard, len(self.shards) - 1, chosen)]
        codes[chosen] = self.shards[shard].add(words, chosen) * len(self.shards) + shard

    def settle(self, room: int = 0) -> None:
        """Intern the words of the blocks that wait, and write their tokens."""
        waiting, self.waiting = self.waiting, []
        if self.count > len(self.ids):
            used, size = waiting[0].start, max(self.count, room, 4 * len(self.ids))
            ids, breaks = np.empty(size, np.int32), np.empty(size, np.uint8)
            ids[:used], breaks[:used] = self.ids[:used], self.breaks[:used]
            self.ids, self.breaks = ids, breaks

        def intern(shard: int) -> None:
            for block in waiting:
                self._intern(shard, block.tokens.words, block.tokens.unfinished, block.codes)

        def write(block: _Waiting) -> None:
            _renumber(block.tokens.ids, block.codes, self.ids[block.start :])
            self.breaks[block.start :][: len(block.tokens.ids)] = block.tokens.breaks

        shards = range(len(self.shards))
        if len(waiting) > 1:
            self.work.run(intern, shards)
        else:  # Threads would cost a short text more than the work does.
            list(map(intern, shards))
        self.work.run(write, waiting)

    def finish(self) -> Batch:
        self.settle()
        *shards, rest = self.shards
        finished = Vocabulary.of(self.settings.finish(rest.words.to_list()))
        codes, none = np.empty(len(finished), np.int32), np.zeros(len(finished), np.bool_)
        for number in range(len(shards)):
            self._intern(number, finished, none, codes)
        firsts = offsets_of(np.array([shard.size for shard in shards])).astype(np.int32)
        by_code = np.arange(max(shard.size for shard in self.shards), dtype=np.int32)[:, None] + firsts
        by_code[: len(codes), -1] = by_code.ravel()[codes]
        ids, breaks = self.ids[: self.count], self.breaks[: self.count]
        self.work.run(lambda span: _renumber(ids[span], by_code.ravel(), ids[span]), spans(len(ids), 1 << 21))
        breaks[-1:] = DOCUMENT
        words = Vocabulary.joined([shard.words for shard in shards])
        return Batch(words, ids, breaks, np.concatenate(self.weights))


def whole(stream: Iterable[Tokens], settings: TextSettings, work: Workspace) -> Batch:
    """All the tokens as one batch, with no paragraph cut. Its words' order depends on the text alone."""
    collector = Collector(settings, work)
    for tokens in stream:
        collector.add(tokens)
    return collector.finish()


def batches(
    stream: Iterable[Tokens], settings: TextSettings, unit: int, costs: tuple[int, int], work: Workspace
) -> Iterator[Batch]:
    """Batches that each end with a whole ``unit``, and take about a third of memory to tally.

    ``costs`` are the bytes needed for each token and for each distinct word. The order of a batch's
    words varies with the count of threads.
    """
    (token_cost, word_cost), budget = costs, work.room() // 3

    def fresh() -> Collector:
        room = min(budget // token_cost, _MAX_BATCH) + (1 << 21)
        return Collector(settings, work, min(work.threads, _MAX_SHARDS), room)

    collector, run = fresh(), 0

    def is_full(more: Tokens) -> bool:
        count, distinct = collector.count + len(more.ids), collector.distinct + len(more.words)
        return count * token_cost + distinct * word_cost > budget or collector.count > _MAX_BATCH

    def last_batch() -> Batch:
        nonlocal collector
        full, collector = collector, fresh()
        return full.finish()

    for tokens in stream:
        run = _cut(tokens.breaks, unit, MAX_PARAGRAPH if unit == PARAGRAPH else MAX_DOCUMENT, run)
        end = len(tokens.ids) - run
        if is_full(tokens):
            collector.settle(collector.room)
        if end > 0 and is_full(tokens):
            collector.add(replace(tokens, ids=tokens.ids[:end], breaks=tokens.breaks[:end]))
            yield last_batch()
            if run:
                collector.add(_tail(tokens, end))
        else:
            collector.add(tokens)
        del tokens
    if collector.count:
        yield last_batch()


def _tail(tokens: Tokens, start: int) -> Tokens:
    used, ids = np.unique(tokens.ids[start:], return_inverse=True)
    words, unfinished = tokens.words.take(used), tokens.unfinished[used]
    return Tokens(words, ids.astype(np.int32), tokens.breaks[start:], tokens.raw, unfinished)
