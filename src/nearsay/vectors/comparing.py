"""How alike some keys, or sets of keys, are."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.base.errors import InputError, check_choice
from nearsay.base.extras import require
from nearsay.base.keys import Key
from nearsay.vectors.lookup import Lookup
from nearsay.vectors.search import cosines


class Comparing(Lookup):
    """The part of ``Vectors`` that compares keys which the caller names."""

    def similarity(self, w1: Key, w2: Key, metric: str = "cosine") -> float:
        """The cosine, or with ``metric="cityblock"`` one minus half the city-block distance.

        City-block compares vectors whose absolute values sum to one, so it runs from 0 to 1.
        """
        check_choice("metric", metric, ("cosine", "cityblock"))
        a, b = self.get_vector(w1), self.get_vector(w2)
        if metric == "cosine":
            return float(unit(a) @ unit(b))
        return float(1 - np.abs(a / (np.abs(a).sum() or 1) - b / (np.abs(b).sum() or 1)).sum() / 2)

    def distance(self, w1: Key, w2: Key) -> float:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Key | Array, other_words: Iterable[Key] = ()) -> Array:
        """One minus the cosine with each of ``other_words``, or with every key if there are none."""
        if isinstance(word_or_vector, list | tuple):
            word_or_vector = np.array(word_or_vector, np.float32)
        query, rows = unit(self._as_vector(word_or_vector, norm=False)), self._rows(other_words)
        return 1 - cosines(self.table, query.astype(np.float32), rows if len(rows) else slice(None))

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
        a, b = (self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2))
        return float(a @ b)

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        if not (keys := self._listed(keys_list)):
            raise InputError("There are no keys to choose from.")
        return keys[int(self.distances(key1, keys).argmin())]

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        if not (known := self._known(words)):
            raise InputError("None of the words is in the vocabulary.")
        units = unit(self[known])
        return known[int(np.argmin(units @ units.mean(axis=0)))]

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are nearer to ``key1`` than ``key2`` is, the most frequent first."""
        scores = cosines(self.table, self.get_vector(key1, norm=True))
        closer = scores > scores[self.get_index(key2)]
        closer[self.get_index(key1)] = False
        return self._keys_at(np.flatnonzero(closer), (key1, key2))

    def rank(self, key1: Key, key2: Key) -> int:
        """Where ``key2`` stands among the neighbours of ``key1``. The nearest has rank 1."""
        return len(self.closer_than(key1, key2)) + 1

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """The Word Mover's Distance of Kusner et al. between two lists of words.

        Unknown words are dropped, and the distance to a list with no known word is infinite.
        """
        from scipy.spatial.distance import cdist

        bags = [Counter(map(self.get_index, self._known(words))) for words in (document1, document2)]
        if not all(bags):
            return math.inf
        points = [self.table.units(np.array(list(bag))) if norm else self.vectors[list(bag)] for bag in bags]
        shares = [np.array(list(bag.values())) / bag.total() for bag in bags]
        return float(require("ot", "wmd").emd2(*shares, cdist(*points), numItermax=10**9))
