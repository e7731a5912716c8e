"""Many searches at once, within a workspace's threads and memory."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from itertools import chain
from typing import TypeVar

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.workspace import Workspace, one_blas_thread, per_thread
from nearsay.vectors.ranking import Ranking, best
from nearsay.vectors.search import COSMUL_EPSILON
from nearsay.vectors.table import Table

T = TypeVar("T")

_SCORES_AT_ONCE = 1 << 26
_QUERIES_AT_ONCE = 512
_FEWEST_QUERIES = 24  # With fewer, a search mostly waits for the table to come from memory.
_BLAS_BYTES = 8 << 20
_RANKING_BYTES = 400


def thread_bytes(size: int, queries: int = _FEWEST_QUERIES) -> int:
    """What a thread needs to search ``size`` rows. Picking the best scores takes about four rows of them more."""
    return (queries + 4) * size * 4 + _BLAS_BYTES


class _Scorer:
    """Gives the cosines of up to ``queries`` unit vectors at a time, on as many threads as have room."""

    def __init__(self, table: Table, limit: int | None, work: Workspace, answers: int, count: int) -> None:
        self.matrix, self.inverse_norms, self.work = (
            table.matrix[:limit],
            table.inverse_norms[:limit],
            copy(work),
        )
        size = max(len(self.matrix), 1)
        kept = answers * (_RANKING_BYTES + 12 * min(count, size))
        work.claim(kept + thread_bytes(size), "This search")
        spare = (
            work.room() - kept
        ) // 2  # Memory that is freed may stay with the process, so the next needs some.
        threads = self.work.threads = min(max(spare // thread_bytes(size), 1), work.threads)
        scores = min(_SCORES_AT_ONCE // threads, (spare // threads - thread_bytes(size, 0)) // 4)
        self.queries = min(max(scores // size, _FEWEST_QUERIES), _QUERIES_AT_ONCE)
        self.block = per_thread(lambda: np.empty((self.queries, len(self.matrix)), np.float32))

    def cosines(self, queries: Array) -> Array:
        scores = np.matmul(queries, self.matrix.T, out=self.block()[: len(queries)])
        scores *= self.inverse_norms
        return scores

    def run(self, search: Callable[[T], list[Ranking]], groups: Sequence[T]) -> list[Ranking]:
        with one_blas_thread():
            return list(chain.from_iterable(self.work.map(search, groups)))


def neighbours(
    table: Table, rows: Array, count: int, work: Workspace, limit: int | None = None
) -> list[Ranking]:
    """For each of ``rows``, the nearest others among the table's first ``limit``."""
    scorer = _Scorer(table, limit, work, len(rows), count)

    def search(span: slice) -> list[Ranking]:
        found = scorer.cosines(table.units(rows[span]))
        return [best(scores, count, [row]) for scores, row in zip(found, rows[span].tolist(), strict=True)]

    return scorer.run(search, spans(len(rows), scorer.queries))


def _groups(questions: Array, most_words: int) -> Iterator[slice]:
    """Runs of questions that hold at most ``most_words`` distinct words."""
    start, words = 0, set[int]()
    for at, question in enumerate(questions.tolist()):
        words.update(question)
        if len(words) > most_words:
            yield slice(start, at)
            start, words = at, set(question)
    if words:
        yield slice(start, len(questions))


def analogies(
    table: Table,
    questions: Array,
    count: int,
    multiply: bool,
    without: Sequence[Collection[int]],
    work: Workspace,
    limit: int | None = None,
) -> list[Ranking]:
    """Answers to "a is to b as c is to ?" for rows (a, b, c), by 3CosAdd or 3CosMul.

    Questions share their words, so each word's cosines are computed once and then combined.
    """
    scorer = _Scorer(table, limit, work, len(questions), count)

    def search(group: slice) -> list[Ranking]:
        words, slots = np.unique(questions[group].ravel(), return_inverse=True)
        units = table.units(words)
        near = scorer.cosines(units)
        if multiply:  # Levy and Goldberg shift the cosines to lie between 0 and 1.
            near += 1
            near /= 2
        scores, answers = np.empty_like(near[0]), []
        for (a, b, c), left_out in zip(slots.reshape(-1, 3).tolist(), without[group], strict=True):
            if multiply:
                np.divide(np.multiply(near[b], near[c], out=scores), near[a] + COSMUL_EPSILON, out=scores)
                answers.append(best(scores, count, left_out))
            else:
                np.subtract(np.add(near[b], near[c], out=scores), near[a], out=scores)
                found = best(scores, count, left_out)
                length = np.linalg.norm(units[b] + units[c] - units[a]) or 1
                answers.append(Ranking(found.rows, found.scores / length))
        return answers

    return scorer.run(search, list(_groups(questions, scorer.queries)))
