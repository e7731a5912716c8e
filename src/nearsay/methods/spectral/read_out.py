"""From counts to vectors: a random projection, sharpened by power iterations.

The vectors are the leading left singular vectors of the reweighted counts. The constants were tuned
on English Wikipedia, from 0.3 to 400 MB, against the Google analogies, MEN, WordSim-353, SimLex-999
and Rare Words together.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from threadpoolctl import threadpool_limits

from nearsay.base.arrays import Array, lengths, spans, unit
from nearsay.base.workspace import Workspace
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.matrix import Matrix
from nearsay.methods.spectral.ngrams import add_spelling
from nearsay.methods.spectral.product import PANEL, chunks, operand, pack
from nearsay.tally.part import Part

SPARE_COLUMNS = 16


def _directions(matrix: Array, work: Workspace) -> tuple[Array, Array]:
    """A matrix that makes ``matrix``'s columns orthonormal, and its singular values, largest first."""

    def gram(span: slice) -> Array:
        rows = matrix[span].astype(np.float64)
        return rows.T @ rows

    values, vectors = np.linalg.eigh(reduce(np.add, work.map(gram, spans(len(matrix), 4096))))
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1]
    return vectors[:, kept] / np.sqrt(values[kept]), np.sqrt(values[kept])


def _orthonormal(matrix: Array, scales: Array, work: Workspace) -> Array:
    """An orthonormal basis of ``matrix``'s columns, each row times its scale, as an operand."""
    transform, out = _padded(_directions(matrix, work)[0], matrix.shape[1]), operand(*matrix.shape)
    work.run(lambda span: pack(matrix[span] @ transform, scales[span], span.start, out), chunks(len(matrix)))
    return out


def _padded(transform: Array, width: int) -> Array:
    return np.pad(transform, ((0, 0), (0, width - transform.shape[1]))).astype(np.float32)


def _to_vectors(sharpened: Array, dim: int, tokens: int, work: Workspace) -> Array:
    """The matrix that turns the rows of M Mᵀ X into vectors."""
    transform, values = _directions(sharpened, work)
    sample = sharpened[:1000] @ transform  # The sign of a singular vector is arbitrary, so fix it.
    transform = transform * np.sign(np.take_along_axis(sample, np.abs(sample).argmax(axis=0)[None], axis=0))
    transform = transform * (values / values[:1]) ** (singular_power(tokens) / 2)
    # The first direction only says how frequent a word is.
    return _padded(transform[:, 1 if len(values) > 2 else 0 :][:, :dim], dim)


def singular_power(tokens: int) -> float:
    """The power of the singular values in the vectors. In little text the weak directions are noise."""
    return min(max(0.15 + 0.2 * math.log(12e6 / tokens), 0.15), 1.1)


def _sharpened(part: Part, size: int, planes: Sequence[Plane], dim: int, seed: int, work: Workspace) -> Array:
    matrix = Matrix(part, size, planes, -(-(dim + SPARE_COLUMNS) // PANEL) * PANEL, work)
    found = matrix.sketch(seed)
    for rows in (matrix.core, size):
        found = matrix.sharpen(_orthonormal(found, matrix.row_scales, work), rows)
    return found


def _centred_units(sharpened: Array, dim: int, tokens: int, work: Workspace) -> Array:
    transform, size = _to_vectors(sharpened, dim, tokens, work), len(sharpened)
    vectors = np.empty((size, dim), np.float32)

    def project(span: slice) -> Array:
        vectors[span] = unit(sharpened[span] @ transform)
        return vectors[span].sum(axis=0, dtype=np.float64)

    def centre(span: slice) -> None:
        vectors[span] = unit(vectors[span] - mean) * (lengths(vectors[span]) > 0)[:, None]

    mean = (np.sum(work.run(project, chunks(size)), axis=0) / size * (size > 2)).astype(np.float32)
    work.run(centre, chunks(size))
    return vectors


def read_out(
    part: Part, size: int, planes: Sequence[Plane], dim: int, seed: int, ngrams: bool, work: Workspace
) -> Array:
    if not size:
        return np.zeros((0, dim), np.float32)
    with threadpool_limits(1, "blas"):
        vectors = _centred_units(_sharpened(part, size, planes, dim, seed, work), dim, part.tokens, work)
    if ngrams:
        add_spelling(vectors, part.words.to_list(size), part.counts[:size], work)
    return vectors
