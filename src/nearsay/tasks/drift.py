"""The words whose use differs between two models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.base.errors import InputError, check_range
from nearsay.base.keys import Key
from nearsay.vectors.keyed import Vectors

if TYPE_CHECKING:
    from nearsay.model.model import Model

_FEWEST_WORDS = 20
_BAND = 200
_CHANCE = 3  # Standard deviations.


@dataclass(frozen=True)
class Shift:
    """One word's change.

    Attributes:
        drift: The share of its similarity to itself that the word has lost, beyond what chance takes
            from words as frequent. It is 0 for no change, and nears 1 for a wholly new use.
        score: The loss in standard deviations among words as frequent. Words are ranked by it.
        similarity: The cosine between the word's two vectors in the shared space.
    """

    word: Key
    drift: float
    score: float
    similarity: float
    before: list[Key]
    after: list[Key]


@dataclass(frozen=True)
class Alignment:
    """The ``keys`` of both models, with their unit vectors, ``old`` and ``new``, in one space."""

    keys: list[Key]
    old: Array
    new: Array
    rarity: Array


def of_use(source: "Model | Vectors") -> Vectors:
    """Vectors without n-grams where that is possible, since a word's spelling stays as its use moves."""
    if isinstance(source, Vectors):
        return source
    return (
        source.read_out(ngrams=False) if source.vectors.origin and source.vectors.origin.ngrams else source
    ).vectors


def align(old: Vectors, new: Vectors) -> Alignment:
    """Rotate both sets of vectors together (orthogonal Procrustes), trusting frequent words most.

    Each direction is then weighted by how well the two agree on it, which takes out much noise.
    """
    keys = [key for key in new.index_to_key if key in old.key_to_index]
    if len(keys) < _FEWEST_WORDS:
        raise InputError(
            f"The models share {len(keys)} words, and drift needs {_FEWEST_WORDS}. Lower --min-count, or add text."
        )
    dim, spaces, rarity = max(old.vector_size, new.vector_size), [], np.zeros(len(keys))
    for table in (old.table, new.table):
        rows = np.array([table.index[key] for key in keys])
        units = table.units(rows)
        spaces.append(np.pad(unit(units - units.mean(axis=0)), ((0, 0), (0, dim - units.shape[1]))))
        # Imported vectors have no counts, but come in order of frequency, so Zipf's law stands in.
        rarity += (rows + 1) / (5 * len(table.keys)) if table.counts is None else 1 / table.counts[rows]
    weights = (1 / (1 + 20 * rarity)).astype(np.float32)
    left, agreement, right = np.linalg.svd((spaces[0].T * weights) @ spaces[1])
    return Alignment(
        keys, unit(spaces[0] @ (left * agreement**0.5)), unit(spaces[1] @ (right.T * agreement**0.5)), rarity
    )


def _typical(values: Array, rarity: Array) -> Array:
    """For each word, the median of ``values`` among words about as rare."""
    bands = np.array_split(np.argsort(rarity, kind="stable"), max(len(values) // _BAND, 1))
    centres = np.array([np.median(np.log(rarity[band])) for band in bands])
    centres, groups = np.unique(centres, return_inverse=True)
    medians = np.bincount(groups, [np.median(values[band]) for band in bands]) / np.bincount(groups)
    return np.interp(np.log(rarity), centres, medians)


def drift(old: "Model | Vectors", new: "Model | Vectors", topn: int = 20, neighbours: int = 5) -> list[Shift]:
    """The ``topn`` words whose use changed most, allowing for the noise that rare words have."""
    check_range("topn", topn, 1, 2**31)
    old, new = of_use(old), of_use(new)
    both = align(old, new)
    similarity = np.einsum("ij,ij->i", both.old, both.new)
    expected = _typical(similarity, both.rarity)
    # The median deviation, scaled to stand for a standard deviation.
    spread = np.maximum(1.4826 * _typical(np.abs(similarity - expected), both.rarity), 0.02)
    scores = (expected - similarity) / spread
    rows = np.argsort(-scores, kind="stable")[:topn]
    keys = [both.keys[row] for row in rows]
    before, after = (
        [[key for key, _ in near] for near in side.neighbours(keys, neighbours)] for side in (old, new)
    )
    losses = np.clip(1 - (similarity + _CHANCE * spread) / np.maximum(expected, 1e-6), 0, 1)
    return [
        Shift(key, float(losses[row]), float(scores[row]), float(similarity[row]), was, now)
        for key, row, was, now in zip(keys, rows, before, after, strict=True)
    ]
