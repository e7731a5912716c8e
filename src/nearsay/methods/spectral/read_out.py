"""From counts to vectors: a random projection, sharpened by power iterations.

The vectors are the leading left singular vectors of the reweighted counts. The constants were tuned
on English Wikipedia, from 0.3 to 400 MB, against the Google analogies, MEN, WordSim-353, SimLex-999
and Rare Words together.
"""

import math
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from nearsay.base.arrays import Array, lengths, unit
from nearsay.base.workspace import Workspace
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.matrix import weighed
from nearsay.methods.spectral.ngrams import add_spelling
from nearsay.methods.spectral.product import PANEL
from nearsay.methods.spectral.svd import Decomposition, chunks, padded_columns, randomised_svd
from nearsay.tally.part import Part

READ_OUT_VERSION = 2
"""Raise it when the same tally and settings come to give other vectors."""
SPARE_COLUMNS = 16


def read_out(
    part: Part, size: int, planes: Sequence[Plane], dim: int, seed: int, ngrams: bool, work: Workspace
) -> Array:
    if not size:
        return np.zeros((0, dim), np.float32)
    with threadpool_limits(1, "blas"):
        vectors = _centred_units(_decomposed(part, size, planes, dim, seed, work), dim, part.tokens, work)
    if ngrams:
        add_spelling(vectors, part.words.to_list(size), part.counts[:size], work)
    return vectors


def _decomposed(
    part: Part, size: int, planes: Sequence[Plane], dim: int, seed: int, work: Workspace
) -> Decomposition:
    width = -(-(dim + SPARE_COLUMNS) // PANEL) * PANEL
    core, whole = weighed(part, size, planes, width, work)
    return randomised_svd([core, whole], core.noise(width, seed), work)


def singular_power(tokens: int) -> float:
    """The power of the singular values in the vectors. In little text the weak directions are noise."""
    return min(max(0.15 + 0.2 * math.log(12e6 / tokens), 0.15), 1.1)


def _to_vectors(svd: Decomposition, dim: int, tokens: int) -> Array:
    """The matrix that turns the rows of the sample into vectors."""
    top = svd.sample[:1000] @ svd.transform  # The sign of a singular vector is arbitrary, so fix it.
    transform = svd.transform * np.sign(np.take_along_axis(top, np.abs(top).argmax(axis=0)[None], axis=0))
    transform = transform * (svd.values / svd.values[:1]) ** singular_power(tokens)
    if len(svd.values) > 2:
        transform = transform[:, 1:]  # The first direction only says how frequent a word is.
    return padded_columns(transform[:, :dim], dim)


def _centred_units(svd: Decomposition, dim: int, tokens: int, work: Workspace) -> Array:
    transform, size = _to_vectors(svd, dim, tokens), len(svd.sample)
    vectors = np.empty((size, dim), np.float32)

    def project(span: slice) -> Array:
        vectors[span] = unit(svd.sample[span] @ transform)
        return vectors[span].sum(axis=0, dtype=np.float64)

    def centre(span: slice) -> None:
        vectors[span] = np.where(lengths(vectors[span])[:, None] > 0, unit(vectors[span] - mean), 0)

    mean = (np.sum(work.run(project, chunks(size)), axis=0) / size).astype(np.float32)
    if size > 2:
        work.run(centre, chunks(size))
    return vectors
