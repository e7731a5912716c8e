"""A randomised singular value decomposition, of a matrix that is known only by its products.

This is the subspace iteration of Halko, Martinsson and Tropp, "Finding Structure with Randomness".
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.workspace import Workspace

Right = TypeVar("Right")


class Operator(Protocol[Right]):
    """A matrix M. ``Right`` is a matrix with a row for each column of M, in the operator's own form."""

    def sketch(self, width: int, seed: int) -> Array:
        """M times a random matrix of ``width`` columns."""

    def multiply(self, right: Right) -> Array:
        """M times ``right``."""

    def multiply_transposed(self, left: Array) -> Right:
        """Mᵀ times ``left``. If that has fewer rows than M, the others count as zero."""


class Decomposition(NamedTuple):
    """The left singular vectors are the columns of ``sample @ transform``. The largest value is first."""

    sample: Array
    transform: Array
    values: Array


def randomised_svd(
    rounds: Sequence[Operator[Right]], width: int, seed: int, work: Workspace
) -> Decomposition:
    """One power iteration with each of ``rounds``: the last is M, and the others are corners of it."""
    sample = rounds[0].sketch(width, seed)
    for matrix in rounds:
        between = matrix.multiply_transposed(_orthonormal(sample, work))
        del sample  # So that two are never held at once.
        sample = matrix.multiply(between)
        del between
    transform, squares = _directions(sample, work)
    return Decomposition(sample, transform, np.sqrt(squares))


def chunks(rows: int) -> list[slice]:
    """Dense work is split by a fixed size and not by threads, so its rounding never varies."""
    return spans(rows, 1024)


def _directions(sample: Array, work: Workspace) -> tuple[Array, Array]:
    """A matrix that makes ``sample``'s columns orthonormal, and its singular values, largest first."""

    def gram(span: slice) -> Array:
        return (sample[span].T @ sample[span]).astype(np.float64)

    values, vectors = np.linalg.eigh(reduce(np.add, work.map(gram, spans(len(sample), 4096))))
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1]
    return vectors[:, kept] / np.sqrt(values[kept]), np.sqrt(values[kept])


def _orthonormal(sample: Array, work: Workspace) -> Array:
    """Overwrite ``sample`` with an orthonormal basis of its columns, then zeros."""
    transform = padded_columns(_directions(sample, work)[0], sample.shape[1])

    def turn(span: slice) -> None:
        sample[span] = sample[span] @ transform

    work.run(turn, chunks(len(sample)))
    return sample


def padded_columns(matrix: Array, width: int) -> Array:
    return np.pad(matrix, ((0, 0), (0, width - matrix.shape[1]))).astype(np.float32)
