"""Join the words of listed phrases into one token each."""

from functools import lru_cache

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import kernel
from nearsay.text.batch import Batch
from nearsay.text.settings import TextSettings
from nearsay.text.stream import token_lists
from nearsay.text.vocabulary import Interner, Vocabulary


class _Trie:
    """Phrases by their words. A node's key is its parent's index and a word's id, and keys rise."""

    def __init__(self, phrases: list[list[str]]) -> None:
        words = list(dict.fromkeys(word for phrase in phrases for word in phrase))
        ids = {word: i for i, word in enumerate(words)}
        self.words, self.joined = Vocabulary.of(words), Vocabulary.of(["_".join(each) for each in phrases])
        keys, endings, nodes = [-1], [-1], [0] * len(phrases)
        for depth in range(max(map(len, phrases), default=0)):
            steps = [
                (nodes[i] << 32 | ids[phrase[depth]], i)
                for i, phrase in enumerate(phrases)
                if depth < len(phrase)
            ]
            for key, i in sorted(steps):
                if key != keys[-1]:
                    keys.append(key)
                    endings.append(-1)
                nodes[i] = len(keys) - 1
                if depth + 1 == len(phrases[i]):
                    endings[-1] = i
        self.keys, self.endings = np.array(keys), np.array(endings)
        self.children = np.searchsorted(self.keys, np.arange(len(keys) + 1) << 32)


@lru_cache(maxsize=4)
def _trie(settings: TextSettings) -> _Trie:
    given = settings.tokenizer == "custom"
    phrases = (
        [each.split() for each in settings.phrases] if given else token_lists(settings.phrases, settings)
    )
    return _Trie([phrase for phrase in phrases if len(phrase) > 1])


@kernel
def _join(
    ids: Array, breaks: Array, known: Array, keys: Array, children: Array, endings: Array, joined: Array
) -> int:
    """Replace, from the left, the longest phrase at each place. Returns the new count of tokens."""
    at = count = 0
    while at < len(ids):
        word, last, node = ids[at], at, 0
        for end in range(at, len(ids)):
            if known[uint64(ids[end])] < 0:
                break
            key, low, high = node << 32 | known[uint64(ids[end])], children[node], children[node + 1]
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
            if low == len(keys) or keys[low] != key:
                break
            node = low
            if endings[node] >= 0:
                word, last = joined[endings[node]], end
            if breaks[end]:
                break
        ids[count], breaks[count] = word, breaks[last]
        at, count = last + 1, count + 1
    return count


def join_phrases(batch: Batch, settings: TextSettings) -> Batch:
    """The batch, which is used up, with each phrase inside a sentence as one word."""
    if not settings.phrases:
        return batch
    trie, words = _trie(settings), Interner(len(batch.words))
    words.add(batch.words)
    known, joined = trie.words.find(batch.words), words.add(trie.joined)
    count = _join(batch.ids, batch.breaks, known, trie.keys, trie.children, trie.endings, joined)
    return Batch(words.words, batch.ids[:count], batch.breaks[:count], batch.weights)
