"""The words whose use changes along a timeline of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array, spans, unit
from nearsay.base.errors import InputError, check_range
from nearsay.base.keys import Key
from nearsay.base.workspace import Workspace, one_blas_thread
from nearsay.model.model import Model
from nearsay.tasks.sources import size_of, vectors_of
from nearsay.vectors.align import Shared, common_axes, shared
from nearsay.vectors.keyed import Vectors
from nearsay.vectors.table import Table

_FEWEST_WORDS = 20
_ROWS_AT_ONCE = 2048
# Tuned on words swapped between random halves of Wikipedia.
_PEERS = 200
_CHANCE = 3  # Standard deviations.
_LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class Shift:
    """One word's largest change.

    Attributes:
        score: Its loss of similarity to itself, in standard deviations among words as frequent.
        drift: The share of that similarity that it has lost, beyond what chance takes from words as
            frequent. It is 0 for no change, and nears 1 for a wholly new use.
        similarity: The cosine between the word's two vectors in the shared space.
        between: The places in the timeline of the two models that differ so, from 0.
        counts: How often the word occurs in each model of the timeline, or None where that is not known.
        before: Its neighbours in the earlier of the two. ``after`` has those in the later.
    """

    word: Key
    score: float
    drift: float
    similarity: float
    between: tuple[int, int]
    counts: list[int | None]
    before: list[Key]
    after: list[Key]


@dataclass(frozen=True)
class Period:
    """A word in one model. ``score`` and ``drift`` are since the last model in which it had a vector."""

    count: int | None
    score: float | None
    drift: float | None
    neighbours: list[Key]


class _Comparison(NamedTuple):
    """The figures of ``Shift``, for each key that two models share."""

    keys: list[Key]
    score: Array
    drift: Array
    similarity: Array


def _similarities(old: Table, new: Table, both: Shared, work: Workspace) -> Array:
    """Each key's cosine with itself, once both spaces are centred and turned together.

    A direction counts by how well the two spaces agree on it, which takes out much noise.
    """
    pieces, weights = spans(len(both.keys), _ROWS_AT_ONCE), both.weights
    old_mean, new_mean = (
        np.sum([table.units(rows[span]).sum(axis=0) for span in pieces], axis=0) / len(rows)
        for table, rows in ((old, both.old_rows), (new, both.new_rows))
    )

    def centred(span: slice) -> tuple[Array, Array]:
        return unit(old.units(both.old_rows[span]) - old_mean), unit(
            new.units(both.new_rows[span]) - new_mean
        )

    def product(span: slice) -> Array:
        before, after = centred(span)
        return (before.T * weights[span]) @ after

    def cosines(span: slice) -> Array:
        before, after = centred(span)
        return np.einsum("ij,ij->i", unit(before @ old_axes), unit(after @ new_axes))

    with one_blas_thread():
        axes = common_axes(
            sum(work.map(product, pieces), np.zeros((len(old_mean), len(new_mean)), np.float32))
        )
        old_axes, new_axes = axes.old * axes.agreement**0.5, axes.new * axes.agreement**0.5
        return np.concatenate(work.run(cosines, pieces))


def _typical(values: Array, rarity: Array) -> Array:
    """For each word, the median of ``values`` among words about as rare."""
    peers = np.array_split(np.argsort(rarity, kind="stable"), max(len(values) // _PEERS, 1))
    centres = np.array([np.median(np.log(rarity[rows])) for rows in peers])
    centres, groups = np.unique(centres, return_inverse=True)
    medians = np.bincount(groups, [np.median(values[rows]) for rows in peers]) / np.bincount(groups)
    return np.interp(np.log(rarity), centres, medians)


def _compare(periods: list[Vectors], first: int, second: int, work: Workspace) -> _Comparison:
    old, new = periods[first].table, periods[second].table
    both = shared(old, new)
    # A word that only ever stands alone has a vector of zeros, and no use to compare.
    used = np.flatnonzero((old.norms[both.old_rows] > 0) & (new.norms[both.new_rows] > 0))
    both = Shared([both.keys[i] for i in used], both.old_rows[used], both.new_rows[used], both.rarity[used])
    if len(used) < _FEWEST_WORDS:
        raise InputError(
            f"Models {first + 1} and {second + 1} share {len(used)} words, and drift needs {_FEWEST_WORDS}. "
            "Lower --min-count, or add text."
        )
    similarity = _similarities(old, new, both, work)
    expected = _typical(similarity, both.rarity)
    # The median deviation, scaled to stand for a standard deviation.
    spread = np.maximum(1.4826 * _typical(np.abs(similarity - expected), both.rarity), _LEAST_SPREAD)
    lost = np.clip(1 - (similarity + _CHANCE * spread) / np.maximum(expected, 1e-6), 0, 1)
    return _Comparison(both.keys, (expected - similarity) / spread, lost, similarity)


def _timeline(
    models: Sequence[Model | Vectors], threads: int | None, memory: int | str | None
) -> tuple[list[Vectors], Workspace]:
    """Each model's vectors without spelling where that is possible, since spelling stays as use moves."""
    if len(models) < 2:
        raise InputError(f"Drift needs two or more models, the oldest first, and got {len(models)}.")
    periods = [vectors_of(model, threads, memory, spelling=False) for model in models]
    work, dim = periods[-1].workspace(), max(vectors.vector_size for vectors in periods)
    work.claim(size_of(*periods) + 24 * work.threads * (_ROWS_AT_ONCE + dim) * dim, "Drift")
    return periods, work


def _count(vectors: Vectors, key: Key) -> int | None:
    if vectors.table.counts is not None and key in vectors:
        return vectors.get_vecattr(key, "count")
    if vectors.origin and vectors.origin.count:
        return max(map(vectors.origin.count, vectors.spellings(key)))
    return None


def _near(vectors: Vectors, keys: list[Key], count: int) -> dict[Key, list[Key]]:
    found = vectors.neighbours(keys, count) if keys else []
    return {key: [other for other, _ in near] for key, near in zip(keys, found, strict=True)}


def drift(
    *models: Model | Vectors,
    topn: int = 20,
    neighbours: int = 5,
    threads: int | None = None,
    memory: int | str | None = None,
) -> list[Shift]:
    """The ``topn`` words whose use changed most, by ``score``, in two or more models from old to new.

    Each model is compared with the next, and the first with the last, so that a slow change shows too.
    """
    check_range("topn", topn, 1, 2**31)
    check_range("neighbours", neighbours, 1, 1000)
    periods, work = _timeline(models, threads, memory)
    changes = []
    for between in dict.fromkeys([*pairwise(range(len(periods))), (0, len(periods) - 1)]):
        found = _compare(periods, *between, work)
        for i in np.argsort(-found.score, kind="stable")[:topn]:
            figures = float(found.score[i]), float(found.drift[i]), float(found.similarity[i])
            changes.append((found.keys[i], figures, between))
    largest: dict[Key, tuple[tuple[float, float, float], tuple[int, int]]] = {}
    for key, figures, between in sorted(changes, key=lambda change: -change[1][0]):
        if len(largest) < topn:
            largest.setdefault(key, (figures, between))
    near = [
        _near(vectors, [key for key, (_, between) in largest.items() if place in between], neighbours)
        for place, vectors in enumerate(periods)
    ]
    return [
        Shift(
            key, *figures, (old, new), [_count(each, key) for each in periods], near[old][key], near[new][key]
        )
        for key, (figures, (old, new)) in largest.items()
    ]


def word_history(
    word: Key,
    *models: Model | Vectors,
    neighbours: int = 8,
    threads: int | None = None,
    memory: int | str | None = None,
) -> list[Period]:
    """One word's count, change and neighbours in each model. Where it has no vector it has no neighbours."""
    check_range("neighbours", neighbours, 1, 1000)
    periods, work = _timeline(models, threads, memory)
    if not any(word in vectors for vectors in periods):
        raise max(periods, key=lambda vectors: _count(vectors, word) or 0).unknown(word)
    history, last = [], None
    for place, vectors in enumerate(periods):
        score, lost, near = None, None, []
        if (row := vectors.find(word)) is not None and vectors.table.norms[row] > 0:
            key = vectors.index_to_key[row]
            near = _near(vectors, [key], neighbours)[key]
            if last is not None and key in (found := _compare(periods, last, place, work)).keys:
                at = found.keys.index(key)
                score, lost = float(found.score[at]), float(found.drift[at])
            last = place
        history.append(Period(_count(vectors, word), score, lost, near))
    return history
