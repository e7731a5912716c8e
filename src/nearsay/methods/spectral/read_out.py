"""From counts to vectors: weigh the cells, project, pull words to their forms and companions, and fix the frame.

The constants were tuned on English Wikipedia, from 0.3 to 400 MB, against the Google analogies, MEN,
WordSim-353, SimLex-999 and Rare Words together.
"""

import math
from collections.abc import Sequence

import numpy as np

from nearsay.base.arrays import Array, lengths, unit
from nearsay.base.workspace import Workspace, one_blas_thread
from nearsay.methods.planes import Plane
from nearsay.methods.spectral import companions, frame, relatives
from nearsay.methods.spectral.matrix import weighed
from nearsay.methods.spectral.product import PANEL
from nearsay.methods.spectral.svd import Decomposition, chunks, padded_columns, randomised_svd
from nearsay.tally.part import Part
from nearsay.text.tokens import PARAGRAPH

READ_OUT_VERSION = 3
"""Raise it when the same tally and settings come to give other vectors."""
SPARE_COLUMNS = 16
CENTRE_POWER = 0.7
"""In the mean that is taken from every vector, a word weighs its count to this power."""


def read_out(
    part: Part, size: int, planes: Sequence[Plane], dim: int, seed: int, ngrams: bool, work: Workspace
) -> Array:
    if not size:
        return np.zeros((0, dim), np.float32)
    width = -(-min(dim + SPARE_COLUMNS, size) // PANEL) * PANEL
    with one_blas_thread():
        core, whole = weighed(part, size, planes, width, _later_bytes(size, width, dim, ngrams, work), work)
        svd, counts = randomised_svd([core, whole], width, seed, work), whole.counts
        links = companions.companions(whole, planes[0]) if planes[0].within == PARAGRAPH else None
        del core, whole  # They hold most of the memory.
        transform = _leading(svd, dim, counts.sum() + part.counts[size:].sum())
        vectors, rank = _centred_units(svd.sample, transform, counts, work), transform.shape[1]
        metric = np.eye(rank, dtype=np.float32)
        if ngrams:
            forms = relatives.relatives(vectors, part.words.to_list(size), work)
            metric = relatives.less_grammar(vectors, rank, forms, work)
            relatives.pull_to_forms(vectors, rank, forms, counts, work)
            if links:  # Only names need companions.
                links.values[:] *= relatives.as_names(forms, counts)[links.rows]
        if links:
            companions.pull_to_companions(vectors, rank, links, work)
        rotation = frame.rotation(
            vectors[:, :rank], part.words.hashes, counts / counts.sum(), dim, seed, work
        )
        return frame.turned(vectors, metric @ rotation, work)


def _later_bytes(size: int, width: int, dim: int, ngrams: bool, work: Workspace) -> int:
    """The memory for the steps after the SVD: the vectors, the pulls, and square matrices on each thread."""
    vectors = 4 * size * (width if dim <= width else width + dim)
    pulled = size * (relatives.FORM_BYTES if ngrams else 2 * PANEL + 100)
    return vectors + pulled + 8 * width * (width + dim) * (4 + min(4 * work.threads, -(-size // 2048)))


def singular_power(tokens: float) -> float:
    """The power of the singular values in the vectors. In little text the weak directions are noise."""
    return min(max(0.15 + 0.2 * math.log(12e6 / tokens), 0.15), 1.1)


def _leading(svd: Decomposition, dim: int, tokens: float) -> Array:
    """The matrix that takes the rows of the sample to up to ``dim`` weighted singular vectors."""
    transform = svd.transform * (svd.values / svd.values[:1]) ** singular_power(tokens)
    if len(svd.values) > 2:
        transform = transform[:, 1:]  # The first direction only says how frequent a word is.
    return transform[:, :dim]


def _centred_units(sample: Array, transform: Array, counts: Array, work: Workspace) -> Array:
    """Overwrite ``sample``. A word that had no context stays zero."""
    transform, weights = padded_columns(transform, sample.shape[1]), (counts**CENTRE_POWER).astype(np.float32)

    def project(span: slice) -> Array:
        sample[span] = unit(sample[span] @ transform)
        return weights[span] @ sample[span]

    def centre(span: slice) -> None:
        rows = sample[span]
        np.subtract(rows, mean, out=rows, where=lengths(rows)[:, None] > 0)
        rows[:] = unit(rows)

    mean = np.sum(work.run(project, chunks(len(sample))), axis=0) / weights.sum()
    if len(sample) > 2:
        work.run(centre, chunks(len(sample)))
    return sample
