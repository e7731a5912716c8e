"""Join the words of listed phrases into one token each."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import inline, kernel
from nearsay.text.batch import Batch
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import LEVEL, PARAGRAPH
from nearsay.text.vocabulary import Interner, Vocabulary

_LAST_JOINT = 62  # Later joints of a phrase share this one's bit.


class _Trie(NamedTuple):
    """Phrases by their words. A node's key is its parent's index and a word's id, and keys rise."""

    keys: Array
    children: Array
    endings: Array
    """The phrase that ends at each node, or -1."""
    loose: Array
    """For each phrase, a bit for each joint at which the text may have punctuation."""


def _listed(settings: TextSettings) -> dict[tuple[str, ...], int]:
    """Each phrase's words, and its loose joints: with ``terms``, those at which the list has punctuation."""
    phrases: dict[tuple[str, ...], int] = {}
    for phrase in settings.phrases:
        words, breaks = settings.read(phrase)
        if len(words) > 1:
            joints = {min(i, _LAST_JOINT) for i, end in enumerate(breaks[:-1]) if end}
            loose = sum(1 << joint for joint in joints) if settings.tokenizer == "terms" else 0
            phrases[tuple(words)] = phrases.get(tuple(words), 0) | loose
    return phrases


@lru_cache(maxsize=4)
def _trie(settings: TextSettings) -> tuple[_Trie, Vocabulary, Vocabulary]:
    """The trie, the words that it numbers, and each phrase as one word."""
    phrases = _listed(settings)
    ids = {word: i for i, word in enumerate(dict.fromkeys(word for phrase in phrases for word in phrase))}
    keys, endings, nodes = [-1], [-1], [0] * len(phrases)
    for depth in range(max(map(len, phrases), default=0)):
        steps = [
            (nodes[i] << 32 | ids[phrase[depth]], i, len(phrase))
            for i, phrase in enumerate(phrases)
            if depth < len(phrase)
        ]
        for key, i, length in sorted(steps):
            if key != keys[-1]:
                keys.append(key)
                endings.append(-1)
            nodes[i] = len(keys) - 1
            if depth + 1 == length:
                endings[-1] = i
    children = np.searchsorted(keys, np.arange(len(keys) + 1) << 32)
    trie = _Trie(np.array(keys), children, np.array(endings), np.array(list(phrases.values()), np.int64))
    return trie, Vocabulary.of(list(ids)), Vocabulary.of(["_".join(phrase) for phrase in phrases])


@inline
def _child(trie: _Trie, node: int, word: int) -> int:
    """The node that ``word`` leads to, or zero."""
    key, low, high = node << 32 | word, trie.children[node], trie.children[node + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if trie.keys[middle] < key else (low, middle)
    return low if low < len(trie.keys) and trie.keys[low] == key else 0


@kernel
def _join(ids: Array, breaks: Array, trie: _Trie, known: Array, joined: Array) -> int:
    """Replace, from the left, the longest phrase at each place. Returns the new count of tokens."""
    at = count = 0
    while at < len(ids):
        word, last, node, broken = ids[at], at, 0, 0
        for end in range(at, len(ids)):
            node = _child(trie, node, known[uint64(ids[end])]) if known[uint64(ids[end])] >= 0 else 0
            if not node:
                break
            phrase = trie.endings[node]
            if phrase >= 0 and not broken & ~trie.loose[phrase]:
                word, last = joined[phrase], end
            if breaks[end] & LEVEL >= PARAGRAPH:
                break
            broken |= (breaks[end] != 0) << min(end - at, _LAST_JOINT)
        ids[count], breaks[count] = word, breaks[last] & LEVEL
        at, count = last + 1, count + 1
    return count


def join_phrases(batch: Batch, settings: TextSettings) -> Batch:
    """The batch, which is used up, with each phrase as one word."""
    if not settings.phrases:
        return batch
    (trie, listed, phrases), words = _trie(settings), Interner(len(batch.words))
    words.add(batch.words)
    count = _join(batch.ids, batch.breaks, trie, listed.find(batch.words), words.add(phrases))
    return Batch(words.words, batch.ids[:count], batch.breaks[:count], batch.weights)
