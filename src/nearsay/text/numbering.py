"""Number a block's tokens in a vocabulary of its own, and finish the words that need no Python."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import SLACK, Array
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import peek, poke, prefetch
from nearsay.text.characters import CAPITAL, COMPOSES, TWO_BYTE_CODES, Alphabet, decode
from nearsay.text.tokens import Spans
from nearsay.text.vocabulary import Vocabulary, WordArrays, first_bytes, hash_bytes, mix

_HEAD = 16
_STRIP = 128
_ODD = 0x9E3779B97F4A7C15
# Row n keeps the first n bytes of a word's head.
_MASKS = np.where(np.arange(_HEAD) < np.arange(_HEAD + 1)[:, None], 0xFF, 0).astype(np.uint8).view(np.uint64)


class _Seen(NamedTuple):
    """A hash table of words. No word holds a zero byte, so a short one is known by its head alone."""

    slots: Array
    heads: Array
    """Each word's first ``_HEAD`` bytes, as two numbers."""
    firsts: Array
    """Each word's first token."""


@inline
def _same_tail(spans: Spans, token: int, other: int) -> bool:
    start, stop = int64(spans.starts[token]), int64(spans.stops[token])
    at, end = int64(spans.starts[other]), int64(spans.stops[other])
    if stop - start != end - at:
        return False
    differs = uint64(0)
    for k in range(_HEAD, stop - start, 8):
        differs |= first_bytes(spans.data, start + k, stop) ^ first_bytes(spans.data, at + k, end)
    return not differs


@kernel
def _number(spans: Spans, seen: _Seen, masks: Array, strip: Array, ids: Array) -> tuple[int, int]:
    """Give each token the id of its word. Returns the count of words, and that of their bytes.

    The heads and slots of a ``strip`` of tokens come first, so that the slots reach the cache together.
    """
    mask, size, total = uint64(len(seen.slots) - 1), 0, 0
    for first in range(0, len(ids), _STRIP):
        count = min(_STRIP, len(ids) - first)
        for k in range(count):
            start, stop = int64(spans.starts[uint64(first + k)]), int64(spans.stops[uint64(first + k)])
            row = uint64(min(stop - start, _HEAD))
            low, high = peek(spans.data, start) & masks[row, 0], peek(spans.data, start + 8) & masks[row, 1]
            value = low + high * uint64(_ODD)
            if stop - start > _HEAD:
                value += hash_bytes(spans.data, start + _HEAD, stop)
            slot = mix(value) & mask
            strip[0, k], strip[1, k], strip[2, k] = low, high, slot
            prefetch(seen.slots, slot)
        for k in range(count):
            prefetch(seen.heads, 2 * seen.slots[strip[2, k]])
        for k in range(count):
            token, low, high, slot = uint64(first + k), strip[0, k], strip[1, k], strip[2, k]
            while True:
                word = uint64(seen.slots[slot])
                if not word:
                    size, total = size + 1, total + int64(spans.stops[token] - spans.starts[token])
                    word = uint64(size)
                    seen.slots[slot], seen.firsts[word] = size, token
                    seen.heads[word, 0], seen.heads[word, 1] = low, high
                    break
                same_head = (seen.heads[word, 0] == low) & (seen.heads[word, 1] == high)
                if same_head and (not high >> uint64(56) or _same_tail(spans, token, seen.firsts[word])):
                    break
                slot = (slot + uint64(1)) & mask
            ids[token] = word - uint64(1)
    return size, total


@kernel
def _gather(spans: Spans, firsts: Array, words: WordArrays) -> None:
    at = words.offsets[0] = 0
    for word in range(len(firsts)):
        start, stop = int64(spans.starts[uint64(firsts[word])]), int64(spans.stops[uint64(firsts[word])])
        for k in range(0, stop - start, 8):
            poke(words.blob, at + k, peek(spans.data, start + k))
        words.blob[uint64(at + stop - start)] = 0
        at += stop - start + 1
        words.offsets[word + 1], words.hashes[word] = at, hash_bytes(spans.data, start, stop)


def number(spans: Spans) -> tuple[Vocabulary, Array]:
    """The distinct words, in the order of their first tokens, and each token's id."""
    count = len(spans.starts)
    slots = np.zeros(1 << (count + count // 4).bit_length(), np.int32)
    seen = _Seen(slots, np.empty((count + 1, 2), np.uint64), np.empty(count + 1, np.int32))
    ids = np.empty(count, np.int32)
    size, total = _number(spans, seen, _MASKS, np.empty((3, _STRIP), np.uint64), ids)
    blob = np.empty(total + size + SLACK, np.uint8)
    words = Vocabulary(blob, np.empty(size + 1, np.int64), np.empty(size, np.uint64))
    _gather(spans, seen.firsts[1 : size + 1], words.arrays)
    return words, ids


@kernel
def _finish(words: WordArrays, letters: Alphabet, lowercase: bool, unfinished: Array) -> None:
    blob = words.blob
    for word in range(len(unfinished)):
        start, stop = words.offsets[word], words.offsets[word + 1] - 1
        wide = uint64(0)
        for at in range(start, stop, 8):
            wide |= first_bytes(blob, at, stop) & uint64(0x8080808080808080)
        at, has_capital, is_hard = start if wide else stop, False, False
        while at < stop:
            code, length = decode(blob, at)
            traits = letters.traits[uint64(code)]
            if lowercase and traits & CAPITAL:
                has_capital = True
                is_hard |= code >= TWO_BYTE_CODES or not letters.smalls[code]
            at, is_hard = at + length, is_hard or traits & COMPOSES != 0
        unfinished[word] = is_hard
        if has_capital and not is_hard:
            for at in range(start, stop):
                small = letters.smalls[decode(blob, at)[0]] if 0xC0 <= blob[at] < 0xE0 else 0
                if small:
                    blob[at], blob[at + 1] = 0xC0 | small >> 6, 0x80 | small & 0x3F
            words.hashes[word] = hash_bytes(blob, start, stop)


def finish_plain_words(words: Vocabulary, letters: Alphabet, lowercase: bool) -> Array:
    """Do in place what ``TextSettings.finish`` would, short of lemmas. Returns which words are left to it.

    Those hold a combining mark, or a capital whose small letter varies or has another length.
    """
    unfinished = np.empty(len(words), np.bool_)
    _finish(words.arrays, letters, lowercase, unfinished)
    return unfinished
