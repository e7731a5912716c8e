"""The keys that are nearest to a query."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearsay.base.errors import InputError, check_choice, check_range
from nearsay.base.keys import Key
from nearsay.vectors import search
from nearsay.vectors.lookup import Lookup
from nearsay.vectors.ranking import Ranking, best, best_among

Scored = list[tuple[Key, float]]


class _Query(NamedTuple):
    """Keys or vectors, their weights, and the rows of the keys."""

    terms: list[Any]
    weights: list[float]
    rows: set[int]


class Searching(Lookup):
    """The part of ``Vectors`` that searches the table."""

    def _query(self, positive: Any, negative: Any) -> _Query:
        weighted = [
            tuple(term) if isinstance(term, tuple | list) else (term, sign)
            for given, sign in ((positive, 1.0), (negative, -1.0))
            for term in self._listed(given)
        ]
        if not weighted:
            raise InputError("A query needs at least one key or vector.")
        terms = [term for term, _ in weighted]
        rows = {self.get_index(term) for term in terms if not isinstance(term, np.ndarray)}
        return _Query(terms, [weight for _, weight in weighted], rows)

    def _scored(self, ranking: Ranking, asked: Iterable[Any]) -> Scored:
        return list(zip(self._keys_at(ranking.rows, asked), ranking.scores.tolist(), strict=True))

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
        query, limit = self._query(positive, negative), restrict_vocab or None
        target = self.get_mean_vector(query.terms, query.weights, post_normalize=True, ignore_missing=False)
        if topn is not None and topn < 1:
            return []
        if candidates is not None:
            among = np.unique(self._rows(self._known(candidates)))
            among = among[among < (limit or len(self))]
            scores = search.cosines(self.table, target, among)
            return self._scored(best_among(scores, among, topn or len(self), query.rows), query.terms)
        if topn is None:
            return search.cosines(self.table, target, slice(limit))
        return self._scored(search.nearest(self.table, target, topn, query.rows, limit), query.terms)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """``most_similar`` by 3CosMul, which multiplies the cosines where 3CosAdd adds them."""
        query = self._query(positive, negative)
        if topn is not None and topn < 1:
            return []
        targets = np.array([self._as_vector(term, norm=True) for term in query.terms], np.float32)
        shifted = (1 + search.cosines(self.table, targets, slice(restrict_vocab or None))) / 2
        is_positive = np.array(query.weights) > 0
        scores = shifted[is_positive].prod(axis=0)
        scores /= shifted[~is_positive].prod(axis=0) + search.COSMUL_EPSILON
        return scores if topn is None else self._scored(best(scores, topn, query.rows), query.terms)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar(np.asarray(vector, np.float32), topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_key(self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar(key, topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def neighbours(
        self, keys: Iterable[Key], topn: int = 10, restrict_vocab: int | None = None
    ) -> list[Scored]:
        """``most_similar`` for each of many keys, much faster than one at a time."""
        from nearsay.vectors import batches

        check_range("topn", topn, 1, 2**31)
        keys, limit = self._listed(keys), restrict_vocab or None
        found = batches.neighbours(self.table, self._rows(keys), topn, self.workspace(), limit)
        return [self._scored(ranking, [key]) for ranking, key in zip(found, keys, strict=True)]

    def analogies(
        self, questions: Iterable[Sequence[Key]], topn: int = 1, method: str = "add"
    ) -> list[Scored]:
        """For each (a, b, c): a is to b as c is to what? ``method`` is 3CosAdd (``add``) or ``mul``."""
        from nearsay.vectors import batches

        check_range("topn", topn, 1, 2**31)
        check_choice("method", method, ("add", "mul"))
        questions, rows = list(questions), []
        for question in questions:
            if isinstance(question, str) or not isinstance(question, Iterable) or len(question) != 3:
                raise InputError(
                    f"Pass a list of questions, each a list of three keys, and not {question!r:.60}."
                )
            rows.append(self._rows(question).tolist())
        found = batches.analogies(self.table, np.array(rows), topn, method == "mul", rows, self.workspace())
        return list(map(self._scored, found, questions))
