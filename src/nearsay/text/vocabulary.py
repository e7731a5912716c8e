"""Sets of words that kernels can read: UTF-8 bytes in one array, with a hash table over them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import SLACK, Array, offsets_of, padded
from nearsay.base.jit import inline, kernel
from nearsay.base.locks import cached_property
from nearsay.base.simd import peek, poke, prefetch


@inline
def mix(value: int) -> int:
    """Scramble 64 bits, with the constants of SplitMix64. Saved models depend on this."""
    value = (uint64(value) ^ (uint64(value) >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> uint64(27))) * uint64(0x94D049BB133111EB)
    return value ^ (value >> uint64(31))


@inline
def first_bytes(data: Array, start: int, stop: int) -> int:
    """Up to eight bytes of ``data[start:stop]``."""
    return peek(data, start) & (~uint64(0) >> uint64(8 * max(8 - (stop - start), 0)))


@inline
def hash_bytes(data: Array, start: int, stop: int) -> int:
    """A word's hash, which seeds its random vectors. Saved models depend on this."""
    value = mix(first_bytes(data, start, stop) + uint64(stop - start) * uint64(0x9E3779B97F4A7C15))
    for at in range(start + 8, stop, 8):
        value = mix(value + first_bytes(data, at, stop))
    return value


@kernel
def _hash_spans(data: Array, starts: Array, stops: Array, hashes: Array) -> None:
    for i in range(len(starts)):
        hashes[i] = hash_bytes(data, starts[i], stops[i])


class WordArrays(NamedTuple):
    """A vocabulary's arrays, for kernels."""

    blob: Array
    offsets: Array
    hashes: Array


@inline
def _is_same(words: WordArrays, word: int, others: WordArrays, other: int) -> bool:
    start, stop = words.offsets[uint64(word)], words.offsets[uint64(word + 1)] - 1
    at, end = others.offsets[uint64(other)], others.offsets[uint64(other + 1)] - 1
    if words.hashes[uint64(word)] != others.hashes[uint64(other)] or stop - start != end - at:
        return False
    # Up to eight bytes, equal hashes mean equal words, since ``mix`` is one to one.
    differs = uint64(0)
    for k in range(8, stop - start, 8):
        differs |= first_bytes(words.blob, start + k, stop) ^ first_bytes(others.blob, at + k, end)
    return not differs


@kernel
def _look_up(
    words: WordArrays, chosen: Array, ids: Array, known: WordArrays, slots: Array, size: int, add: bool
) -> tuple[int, int]:
    """Find each ``chosen`` word among the first ``size`` that are ``known``: its id there, or -1.

    With ``add``, new words get new ids. Returns how far it came before the table filled, and the new size.
    """
    mask, last = uint64(len(slots) - 1), len(chosen) - 1
    for i in range(len(chosen)):
        # A large table misses the cache at each step, so each is started some words ahead.
        prefetch(slots, words.hashes[uint64(chosen[uint64(min(i + 24, last))])] & mask)
        ahead = slots[words.hashes[uint64(chosen[uint64(min(i + 12, last))])] & mask] - 1
        prefetch(known.hashes, ahead)
        prefetch(known.offsets, ahead)
        ahead = slots[words.hashes[uint64(chosen[uint64(min(i + 4, last))])] & mask]
        prefetch(known.blob, known.offsets[uint64(max(ahead - 1, 0))])
        word = chosen[i]
        slot = words.hashes[uint64(word)] & mask
        found = int64(slots[slot]) - 1
        while found >= 0 and not _is_same(words, word, known, found):
            slot = (slot + uint64(1)) & mask
            found = int64(slots[slot]) - 1
        if found < 0 and add:
            start, at = words.offsets[uint64(word)], known.offsets[size]
            length = words.offsets[uint64(word + 1)] - start
            if size == len(known.hashes) or at + length + SLACK >= len(known.blob):
                return i, size
            for k in range(0, length, 8):
                poke(known.blob, at + k, peek(words.blob, start + k))
            known.offsets[size + 1], known.hashes[size] = at + length, words.hashes[uint64(word)]
            found, size, slots[slot] = size, size + 1, size + 1
        ids[i] = found
    return len(chosen), size


@kernel
def _place(hashes: Array, slots: Array) -> None:
    mask = uint64(len(slots) - 1)
    for word in range(len(hashes)):
        prefetch(slots, hashes[uint64(min(word + 16, len(hashes) - 1))] & mask)
        slot = hashes[word] & mask
        while slots[slot]:
            slot = (slot + uint64(1)) & mask
        slots[slot] = word + 1


@kernel
def copy_spans(source: Array, starts: Array, stops: Array, target: Array, places: Array) -> None:
    """Copy each ``source[start:stop]`` to its place in ``target``."""
    for i in range(len(starts)):
        start, place = uint64(starts[i]), uint64(places[i])
        for k in range(uint64(stops[i] - starts[i])):
            target[place + k] = source[start + k]


def hash_spans(data: Array, starts: Array, stops: Array) -> Array:
    """The hash of each ``data[start:stop]``. ``data`` ends with ``SLACK`` spare bytes."""
    hashes = np.empty(len(starts), np.uint64)
    _hash_spans(data, starts, stops, hashes)
    return hashes


def _table(hashes: Array, capacity: int) -> Array:
    slots = np.zeros(2 << max(capacity - 1, 1).bit_length(), np.int32)
    _place(hashes, slots)
    return slots


class Vocabulary:
    """Words in a fixed order. In ``blob`` each word is followed by a zero byte."""

    def __init__(self, blob: Array, offsets: Array, hashes: Array) -> None:
        self.blob, self.offsets, self.hashes = blob, offsets, hashes

    @classmethod
    def from_bytes(cls, data: bytes | Array) -> "Vocabulary":
        blob = padded(data)
        offsets = np.concatenate([[0], np.flatnonzero(blob[:-SLACK] == 0) + 1])
        return cls(blob, offsets, hash_spans(blob, offsets[:-1], offsets[1:] - 1))

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        return cls.from_bytes("\0".join([*words, ""]).encode())

    def __len__(self) -> int:
        return len(self.hashes)

    def to_bytes(self, count: int | None = None) -> Array:
        """The bytes of the first ``count`` words, or of all."""
        return self.blob[: self.offsets[-1 if count is None else count]]

    def to_list(self, count: int | None = None) -> list[str]:
        return self.to_bytes(count).tobytes().decode().split("\0")[:-1]

    def take(self, ids: Array) -> "Vocabulary":
        starts, stops = self.offsets[ids], self.offsets[ids + 1]
        offsets = offsets_of(stops - starts)
        blob = np.zeros(offsets[-1] + SLACK, np.uint8)
        copy_spans(self.blob, starts, stops, blob, offsets)
        return Vocabulary(blob, offsets, self.hashes[ids])

    @classmethod
    def joined(cls, parts: Sequence["Vocabulary"]) -> "Vocabulary":
        """The words of each of ``parts`` in turn."""
        blob = np.concatenate([*(part.to_bytes() for part in parts), np.zeros(SLACK, np.uint8)])
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(blob, offsets, np.concatenate([part.hashes for part in parts]))

    @property
    def arrays(self) -> WordArrays:
        return WordArrays(self.blob, self.offsets, self.hashes)

    @cached_property
    def _slots(self) -> Array:
        return _table(self.hashes, len(self))

    def find(self, words: "Vocabulary") -> Array:
        """The id here of each of ``words``, or -1."""
        ids = np.empty(len(words), np.int32)
        _look_up(words.arrays, np.arange(len(words)), ids, self.arrays, self._slots, len(self), False)
        return ids


class Interner:
    """A vocabulary that grows: it gives each new word the next id."""

    def __init__(self, capacity: int = 1024) -> None:
        self.size = 0
        self._known = WordArrays(np.zeros(SLACK, np.uint8), np.zeros(1, np.int64), np.zeros(0, np.uint64))
        self._grow(max(capacity, 16), 0)

    def _grow(self, capacity: int, spare_bytes: int) -> None:
        def longer(array: Array, used: int, length: int) -> Array:
            if length <= len(array):
                return array
            grown = np.empty(length, array.dtype)
            grown[:used] = array[:used]
            return grown

        blob, offsets, hashes = self._known
        used = int(offsets[self.size])
        if capacity > len(hashes):
            self._slots = _table(hashes[: self.size], capacity)
        self._known = WordArrays(
            longer(blob, used, max(16 * capacity, 2 * (used + spare_bytes)) + 2 * SLACK),
            longer(offsets, self.size + 1, capacity + 1),
            longer(hashes, self.size, capacity),
        )

    def add(self, words: Vocabulary, chosen: Array | None = None) -> Array:
        """The id of each of ``words``, or of those whose ids there are ``chosen``."""
        chosen = np.arange(len(words)) if chosen is None else chosen
        ids, done = np.empty(len(chosen), np.int32), 0
        while True:
            more, self.size = _look_up(
                words.arrays, chosen[done:], ids[done:], self._known, self._slots, self.size, True
            )
            if (done := done + more) == len(ids):
                return ids
            length = int(words.offsets[chosen[done] + 1] - words.offsets[chosen[done]])
            self._grow(4 * self.size if self.size == len(self._known.hashes) else 0, length)

    @property
    def words(self) -> Vocabulary:
        blob, offsets, hashes = self._known
        return Vocabulary(blob, offsets[: self.size + 1], hashes[: self.size])
