"""Turn one set of vectors to fit another: the orthogonal Procrustes problem of Schönemann."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.errors import InputError, NearsayWarning
from nearsay.base.keys import Key
from nearsay.base.workspace import Workspace, one_blas_thread
from nearsay.vectors.table import Table

_ROWS_AT_ONCE = 2048
_FREQUENT = 20_000
# A word seen this often in each text counts a third as much as a very frequent one. Tuned on drift in Wikipedia.
_TRUSTED_COUNT = 20


@dataclass(frozen=True)
class Fit:
    """How well aligned vectors match the old ones.

    Attributes:
        shared: The number of keys that both have.
        cosine: The mean cosine of a key's old and new vector, over the 20,000 most frequent of those.
        before: The same without aligning, or None if the dimensions differ.
    """

    shared: int
    cosine: float
    before: float | None


class Shared(NamedTuple):
    """The keys of two tables, in the newer one's order, with their rows in each.

    ``rarity`` is the sum of the inverses of a key's two counts.
    """

    keys: list[Key]
    old_rows: Array
    new_rows: Array
    rarity: Array

    @property
    def weights(self) -> Array:
        """How far each key is trusted, since a rare word's vector is mostly noise."""
        return (1 / (1 + _TRUSTED_COUNT * self.rarity)).astype(np.float32)


class Axes(NamedTuple):
    """Column ``i`` of ``old`` and of ``new`` is one direction, on which the spaces agree by ``agreement[i]``."""

    old: Array
    agreement: Array
    new: Array


def _rarity(table: Table, rows: Array) -> Array:
    if table.counts is None:  # Imported vectors come in order of frequency, so Zipf's law stands in.
        return (rows + 1) / (5 * len(table.keys))
    return 1 / np.maximum(table.counts[rows], 1)


def shared(old: Table, new: Table) -> Shared:
    """The keys that two tables have in common. The id 17 is also ``"17"``, as it is in a file."""
    index = old.index
    if old.has_integer_keys or new.has_integer_keys:
        index = {str(key): row for key, row in index.items()} | index
    found = np.array([index.get(key, index.get(str(key), -1)) for key in new.keys], np.int64)
    new_rows = np.flatnonzero(found >= 0)
    old_rows = found[new_rows]
    keys = [new.keys[row] for row in new_rows.tolist()]
    return Shared(keys, old_rows, new_rows, _rarity(old, old_rows) + _rarity(new, new_rows))


def common_axes(product: Array) -> Axes:
    """The directions that match, from the weighted ``old.T @ new`` of the shared keys' vectors."""
    left, agreement, right = np.linalg.svd(product, full_matrices=False)
    return Axes(left, agreement, right.T)


def _mean_cosine(old: Table, new: Table, both: Shared) -> float:
    count = min(len(both.keys), _FREQUENT)
    sums = (
        np.vdot(old.units(both.old_rows[span]), new.units(both.new_rows[span]))
        for span in spans(count, _ROWS_AT_ONCE)
    )
    return float(sum(sums)) / count


def memory_needed(rows: int, dim: int, threads: int) -> int:
    """The turned table, each thread's rows and products, and the decomposition."""
    return 4 * dim * (rows + threads * (6 * _ROWS_AT_ONCE + 4 * dim) + 20 * dim)


def aligned(old: Table, new: Table, work: Workspace) -> tuple[Table, Fit]:
    """``new``, turned as a whole into the space of ``old``."""
    both, old_dim, new_dim = shared(old, new), old.matrix.shape[1], new.matrix.shape[1]
    if not both.keys:
        raise InputError(
            "These vectors share no key with the old ones, so there is nothing to align them by."
        )
    if len(both.keys) < min(old_dim, new_dim, len(new.keys) // 2):
        message = (
            f"These vectors share {len(both.keys):,} keys with the old ones, too few to fix "
            f"{min(old_dim, new_dim)} axes. The shared keys will fit well, and the others will not."
        )
        warnings.warn(message, NearsayWarning, stacklevel=3)
    work.claim(memory_needed(len(new.keys), max(old_dim, new_dim), work.threads), "Aligning")
    weights, matrix = both.weights, np.empty((len(new.keys), old_dim), np.float32)

    def product(span: slice) -> Array:
        return (old.units(both.old_rows[span]).T * weights[span]) @ new.units(both.new_rows[span])

    with one_blas_thread():
        zero = np.zeros((old_dim, new_dim))
        axes = common_axes(sum(work.map(product, spans(len(both.keys), _ROWS_AT_ONCE)), zero))
        rotation = (axes.new @ axes.old.T).astype(np.float32)
        work.run(
            lambda span: np.matmul(new.matrix[span], rotation, out=matrix[span]),
            spans(len(matrix), _ROWS_AT_ONCE),
        )
        turned = Table(new.keys, matrix, new.counts)
        before = _mean_cosine(old, new, both) if old_dim == new_dim else None
        return turned, Fit(len(both.keys), _mean_cosine(old, turned, both), before)
