"""``Vectors``: the queries, under the names and with the behaviour of gensim's ``KeyedVectors``."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.base.errors import InputError, UnknownWordError, check_choice, check_range
from nearsay.base.keys import Key
from nearsay.base.output import PathLike
from nearsay.vectors import search, spelling, writers
from nearsay.vectors.table import Absence, Origin, Table

Scored = list[tuple[Key, float]]


class Vectors:
    """Keys and their vectors.

    A key that is not there as given is looked up again as the model's text settings spell it, so
    ``"King"`` finds ``"king"``. An unknown key raises ``UnknownWordError``, which is a ``KeyError``.
    """

    def __init__(self, keys: Iterable[Key], vectors: Any) -> None:
        table = Table(list(keys), np.atleast_2d(np.asarray(vectors, np.float32)))
        if table.matrix.ndim != 2 or not len(table.keys) == len(table.index) == len(table.matrix):
            raise InputError(
                f"Expected one distinct key for each vector, not {len(table.index):,} for {table.matrix.shape}."
            )
        if not np.isfinite(table.norms).all():
            raise InputError(
                f'The vector of "{table.keys[np.isfinite(table.norms).argmin()]}" is not finite.'
            )
        self._state: tuple[Table, Origin | None] = table, None

    @classmethod
    def of(cls, table: Table, origin: Origin | None) -> "Vectors":
        vectors = cls.__new__(cls)
        vectors._state = table, origin
        return vectors

    @property
    def table(self) -> Table:
        return self._state[0]

    @property
    def origin(self) -> Origin | None:
        return self._state[1]

    @property
    def vectors(self) -> Array:
        return self.table.matrix

    @property
    def index_to_key(self) -> list[Key]:
        return self.table.keys

    @property
    def key_to_index(self) -> dict[Key, int]:
        return self.table.index

    @property
    def vector_size(self) -> int:
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.table.keys)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.table.keys)

    def __repr__(self) -> str:
        return f"<nearsay.Vectors: {len(self):,} keys, {self.vector_size} dimensions>"

    def __contains__(self, key: object) -> bool:
        return self.find(key) is not None

    def __getitem__(self, keys: Key | Iterable[Key]) -> Array:
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            return self.get_vector(keys)
        return np.array([self.get_vector(key) for key in keys]).reshape(-1, self.vector_size)

    def spellings(self, key: Any) -> Iterator[Any]:
        """The keys that ``key`` may stand for, the likeliest first."""
        yield key
        if isinstance(key, str) and self.origin:
            yield self.origin.text.normalize(key)

    def find(self, key: Any) -> int | None:
        """A key's row, or None. As in gensim an integer is a row, unless the keys are integers."""
        table = self.table
        for spelled in self.spellings(key):
            if (row := table.index.get(spelled)) is not None:
                return row
        is_row = isinstance(key, Integral) and not table.has_integer_keys and 0 <= int(key) < len(table.keys)
        return int(key) if is_row else None

    def get_index(self, key: Key, default: int | None = None) -> int:
        row = self.find(key)
        if (row := default if row is None else row) is None:
            raise self.unknown(key)
        return row

    def unknown(self, key: object) -> UnknownWordError:
        return UnknownWordError(Absence(key, lambda: self.table, self.origin))

    def has_index_for(self, key: Key) -> bool:
        return key in self

    def get_vecattr(self, key: Key, attr: str) -> int:
        """How often a word occurred. ``attr`` is ``"count"``."""
        check_choice("attr", attr, ("count",))
        if self.table.counts is None:
            raise InputError("These vectors were imported, so they have no counts.")
        return int(self.table.counts[self.get_index(key)])

    def get_vector(self, key: Key, norm: bool = False) -> Array:
        vector: Array = self.vectors[self.get_index(key)]
        vector.flags.writeable = False
        return unit(vector) if norm else vector

    def guess_vector(self, word: str) -> Array:
        """A word's vector or, if it has none, one guessed from its character n-grams.

        ``word in vectors`` tells the two apart. This raises ``UnknownWordError`` if the model has
        n-grams off, or knows too few of the word's.
        """
        if word in self or not (self.origin and self.origin.ngrams and isinstance(word, str)):
            return self.get_vector(word)
        if (vector := spelling.guess(self.table, self.origin.text.normalize(word))) is None:
            raise self.unknown(word)
        return vector

    def get_normed_vectors(self) -> Array:
        return self.table.units(slice(None))

    def get_mean_vector(
        self,
        keys: Sequence[Key | Array],
        weights: Sequence[float] | Array | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Array:
        if not len(keys):
            raise InputError("Cannot take the mean of no keys.")
        if weights is not None and len(weights) != len(keys):
            raise InputError(f"There are {len(keys)} keys but {len(weights)} weights.")
        mean, total = np.zeros(self.vector_size, np.float32), 0.0
        for key, weight in zip(keys, np.ones(len(keys)) if weights is None else weights, strict=True):
            if isinstance(key, np.ndarray) or not ignore_missing or key in self:
                mean += weight * self._as_vector(key, pre_normalize)
                total += abs(weight)
        return unit(mean) if post_normalize else mean / np.float32(total or 1)

    def _as_vector(self, key: Key | Array, norm: bool) -> Array:
        if not isinstance(key, np.ndarray):
            return self.get_vector(key, norm)
        if key.shape != (self.vector_size,) or not np.isfinite(key).all():
            raise InputError(
                f"A query vector must hold {self.vector_size} finite numbers. Its shape is {key.shape}."
            )
        return key

    def text_vectors(self, texts: Iterable[str]) -> Array:
        """A unit vector for each text, split into words as the model's own text was.

        It is the mean of the known words' unit vectors, with frequent words weighted down. A text
        with no known word gets zeros.
        """
        from nearsay.vectors.texts import text_vectors

        return text_vectors(self.table, self.origin, texts)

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

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
        a, b = (self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2))
        return float(a @ b)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        known = [word for word in words if word in self]
        if not known:
            raise InputError("None of the words is in the vocabulary.")
        units = unit(self[known])
        return known[int(np.argmin(units @ units.mean(axis=0)))]

    def rank(self, key1: Key, key2: Key) -> int:
        """Where ``key2`` stands among the neighbours of ``key1``. The nearest has rank 1."""
        scores = search.cosines(self.table, self.get_vector(key1, norm=True))
        closer = scores > scores[self.get_index(key2)]
        closer[self.get_index(key1)] = False
        return int(closer.sum()) + 1

    def _terms(self, positive: Any, negative: Any) -> tuple[list[Any], list[float], set[int]]:
        """A query's keys or vectors, their weights, and the rows of the keys."""
        terms = [
            tuple(term) if isinstance(term, tuple | list) else (term, sign)
            for given, sign in ((positive, 1.0), (negative, -1.0))
            for term in _as_list(given)
        ]
        if not terms:
            raise InputError("A query needs at least one key or vector.")
        keys = [key for key, _ in terms]
        rows = {self.get_index(key) for key in keys if not isinstance(key, np.ndarray)}
        return keys, [weight for _, weight in terms], rows

    def _scored(self, ranking: search.Ranking) -> Scored:
        keys = self.table.keys
        return [
            (keys[row], score) for row, score in zip(ranking[0].tolist(), ranking[1].tolist(), strict=True)
        ]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
        candidates: Iterable[Key] | None = None,
    ) -> Any:
        """The keys nearest to the sum of ``positive`` less ``negative``, with their cosines.

        Each is a key, a vector, or a list of keys, vectors and (either, weight) pairs. With
        ``topn=None`` the result is every key's cosine. ``restrict_vocab`` searches only that many
        of the most frequent keys, and ``candidates`` only the known keys among those given.
        """
        keys, weights, rows = self._terms(positive, negative)
        query = self.get_mean_vector(keys, weights, post_normalize=True, ignore_missing=False)
        if topn is None and candidates is None:
            return search.cosines(self.table, query, slice(restrict_vocab or None))
        if topn is not None and topn < 1:
            return []
        if candidates is None:
            return self._scored(search.nearest(self.table, query, topn or 0, rows, restrict_vocab or None))
        among = np.array(sorted({row for row in map(self.find, candidates) if row is not None}), np.int64)
        among = among[among < (restrict_vocab or len(self))]
        return self._scored(
            search.best_among(search.cosines(self.table, query, among), among, topn or len(self), rows)
        )

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """``most_similar`` by 3CosMul, which multiplies the cosines where 3CosAdd adds them."""
        keys, weights, rows = self._terms(positive, negative)
        queries = np.array([self._as_vector(key, norm=True) for key in keys], np.float32)
        shifted = (1 + search.cosines(self.table, queries, slice(restrict_vocab or None))) / 2
        is_positive = np.array(weights) > 0
        scores = shifted[is_positive].prod(axis=0) / (
            shifted[~is_positive].prod(axis=0) + search.COSMUL_EPSILON
        )
        if topn is None:
            return scores
        return (
            self._scored(search.best(scores, topn, [row for row in rows if row < len(scores)]))
            if topn > 0
            else []
        )

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar(np.asarray(vector), topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_key(self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar(key, topn=topn, restrict_vocab=restrict_vocab)

    similar_by_word = similar_by_key

    def neighbours(
        self, keys: Iterable[Key], topn: int = 10, restrict_vocab: int | None = None
    ) -> list[Scored]:
        """``most_similar`` for each of many keys, much faster than one at a time."""
        check_range("topn", topn, 1, 2**31)
        rows = np.array([self.get_index(key) for key in _as_list(keys)], np.int64)
        rankings = search.neighbours(
            self.table, self.table.units(rows), topn, rows[:, None].tolist(), restrict_vocab
        )
        return [self._scored(ranking) for ranking in rankings]

    def analogies(
        self, questions: Iterable[Sequence[Key]], topn: int = 1, method: str = "add"
    ) -> list[Scored]:
        """For each (a, b, c): a is to b as c is to what? ``method`` is 3CosAdd (``add``) or ``mul``."""
        check_range("topn", topn, 1, 2**31)
        check_choice("method", method, ("add", "mul"))
        rows = [[self.get_index(a), self.get_index(b), self.get_index(c)] for a, b, c in questions]
        return [
            self._scored(each)
            for each in search.analogies(self.table, np.array(rows), topn, method == "mul", rows)
        ]

    def export(self, path: PathLike, format: str | None = None, *, force: bool = False) -> None:
        """Write the vectors for other tools. By default the path's suffix chooses the format."""
        writers.export(self.table, path, format, force)

    def save_word2vec_format(self, fname: PathLike, *, binary: bool = False) -> None:
        self.export(fname, "word2vec-binary" if binary else "word2vec")


def _as_list(given: Any) -> list[Any]:
    is_one = isinstance(given, str | Integral) or (
        isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind == "f"
    )
    return [] if given is None else [given] if is_one else list(given)
