"""Sets of words that kernels can read: UTF-8 bytes in one array, with a hash table over them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import SLACK, Array, offsets_of, padded
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import peek, poke, prefetch


@inline
def mix(value: int) -> int:
    """Scramble 64 bits, with the constants of SplitMix64. Saved models depend on this."""
    value = (uint64(value) ^ (uint64(value) >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> uint64(27))) * uint64(0x94D049BB133111EB)
    return value ^ (value >> uint64(31))


@inline
def _piece(data: Array, start: int, stop: int) -> int:
    """Up to eight bytes of ``data[start:stop]``."""
    return peek(data, start) & (~uint64(0) >> uint64(8 * max(8 - (stop - start), 0)))


@inline
def hash_bytes(data: Array, start: int, stop: int) -> int:
    """A word's hash, which seeds its random vectors. Saved models depend on this."""
    value = mix(_piece(data, start, stop) + uint64(stop - start) * uint64(0x9E3779B97F4A7C15))
    for at in range(start + 8, stop, 8):
        value = mix(value + _piece(data, at, stop))
    return value


@kernel
def _hash_spans(data: Array, starts: Array, stops: Array, hashes: Array) -> None:
    for i in range(len(starts)):
        hashes[i] = hash_bytes(data, starts[i], stops[i])


@kernel
def _look_up(
    data: Array, starts: Array, stops: Array, wanted: Array, ids: Array, first: int,
    slots: Array, blob: Array, offsets: Array, hashes: Array, size: int, add: bool,
) -> tuple[int, int]:  # fmt: skip
    """Find the id of each span from ``first`` on, or -1. With ``add``, new words get new ids.

    Returns how far it came before the table filled, and the new size.
    """
    mask = uint64(len(slots) - 1)
    for i in range(first, len(starts)):
        prefetch(slots, wanted[min(i + 8, len(starts) - 1)] & mask)
        start, stop = starts[i], stops[i]
        slot = wanted[i] & mask
        word = int64(slots[slot]) - 1
        while word >= 0:
            at = offsets[uint64(word)]
            if hashes[uint64(word)] == wanted[i] and offsets[uint64(word + 1)] - at == stop - start + 1:
                # Up to eight bytes, equal hashes mean equal words, since ``mix`` is one to one.
                differs = uint64(0)
                for k in range(8, stop - start, 8):
                    differs |= _piece(data, start + k, stop) ^ _piece(blob, at + k, at + stop - start)
                if not differs:
                    break
            slot = (slot + uint64(1)) & mask
            word = int64(slots[slot]) - 1
        if word < 0 and add:
            at = offsets[size]
            if size == len(hashes) or at + stop - start + SLACK >= len(blob):
                return i, size
            for k in range(0, stop - start, 8):
                poke(blob, at + k, peek(data, start + k))
            blob[at + stop - start] = 0
            offsets[size + 1], hashes[size], slots[slot] = at + stop - start + 1, wanted[i], size + 1
            word, size = size, size + 1
        ids[i] = word
    return len(starts), size


@kernel
def _place(hashes: Array, slots: Array) -> None:
    mask = uint64(len(slots) - 1)
    for word in range(len(hashes)):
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

    @cached_property
    def _slots(self) -> Array:
        return _table(self.hashes, len(self))

    def find(self, words: "Vocabulary") -> Array:
        """The id here of each of ``words``, or -1."""
        ids = np.empty(len(words), np.int32)
        query = (words.blob, words.offsets[:-1], words.offsets[1:] - 1, words.hashes)
        _look_up(*query, ids, 0, self._slots, self.blob, self.offsets, self.hashes, len(self), False)
        return ids


class Interner:
    """A vocabulary that grows: it gives each new word the next id."""

    def __init__(self, capacity: int = 1024) -> None:
        self.size = 0
        self._blob = np.zeros(SLACK, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        self._hashes = np.zeros(0, np.uint64)
        self._grow(max(capacity, 16), 0)

    def _grow(self, capacity: int, spare_bytes: int) -> None:
        def longer(array: Array, length: int) -> Array:
            return np.concatenate([array, np.zeros(max(length - len(array), 0), array.dtype)])

        used = int(self._offsets[self.size])
        self._blob = longer(self._blob, max(10 * capacity, 2 * (used + spare_bytes)) + 2 * SLACK)
        self._offsets = longer(self._offsets, capacity + 1)
        self._hashes = longer(self._hashes, capacity)
        self._slots = _table(self._hashes[: self.size], capacity)

    def add_spans(self, data: Array, starts: Array, stops: Array, hashes: Array) -> Array:
        """The id of each ``data[start:stop]``."""
        ids, done = np.empty(len(starts), np.int32), 0
        while True:
            table = (self._slots, self._blob, self._offsets, self._hashes, self.size)
            done, self.size = _look_up(data, starts, stops, hashes, ids, done, *table, True)
            if done == len(ids):
                return ids
            self._grow(max(2 * self.size, len(self._hashes)), int(stops[done] - starts[done]))

    def add(self, words: Vocabulary) -> Array:
        """The id of each of ``words``."""
        return self.add_spans(words.blob, words.offsets[:-1], words.offsets[1:] - 1, words.hashes)

    @property
    def words(self) -> Vocabulary:
        return Vocabulary(self._blob, self._offsets[: self.size + 1], self._hashes[: self.size])
