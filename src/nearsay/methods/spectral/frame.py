"""Choose the axes from the words, so that they stay put when text is added.

Singular vectors with close values turn freely, while the space that they span hardly moves. So each frequent
word has an anchor, a random vector from its hash, and the space is turned to bring the words as near to their
anchors as it can. That is the orthogonal Procrustes problem. No cosine changes, and no history is used.
"""

from functools import reduce

import numpy as np

from nearsay.base.arrays import Array, spans, unit
from nearsay.base.workspace import Workspace
from nearsay.methods import random
from nearsay.methods.spectral.svd import chunks

# Tuned on adding 1% and 10% to 100 MB of Wikipedia.
ANCHORS, HALF_SHARE = 20_000, 0.0002
"""A word with this share of the tokens weighs half as much as a very frequent one."""


def rotation(vectors: Array, hashes: Array, shares: Array, dim: int, seed: int, work: Workspace) -> Array:
    """The matrix with orthonormal rows that takes ``vectors`` to their steady frame of ``dim`` axes."""
    weights = (shares[:ANCHORS] / (shares[:ANCHORS] + HALF_SHARE)).astype(np.float32)

    def product(span: slice) -> Array:
        anchors = random.uniform(hashes[span], seed, random.ANCHOR, dim)[:, :dim]
        rows = np.ascontiguousarray(vectors[span])
        return np.hstack([rows.T @ rows, rows.T @ (anchors * weights[span, None])]).astype(np.float64)

    total = reduce(np.add, work.map(product, spans(min(len(vectors), ANCHORS), 2048)))
    # The strong directions move least, so they have the first say.
    covariance, fit = np.hsplit(total, [vectors.shape[1]])
    left, _, right = np.linalg.svd(covariance @ fit, full_matrices=False)
    return (left @ right).astype(np.float32)


def turned(vectors: Array, rotation: Array, work: Workspace) -> Array:
    """The first columns of ``vectors`` times ``rotation``, at length one. If it fits, it overwrites ``vectors``."""
    size, (rank, dim) = len(vectors), rotation.shape
    room = vectors.reshape(-1) if dim <= vectors.shape[1] else np.empty(size * dim, np.float32)
    out = room[: size * dim].reshape(size, dim)
    # Rows come back in order, and each lands on rows that have been read already.
    for span, rows in zip(
        chunks(size), work.map(lambda span: unit(vectors[span, :rank] @ rotation), chunks(size)), strict=True
    ):
        out[span] = rows
    return out
