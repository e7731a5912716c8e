"""From counts to vectors: reweight, project at random, and sharpen by power iterations.

A cell becomes sqrt(count) x row scale x column scale, after Stratos, Collins and Hsu, "Model-based
Word Embeddings from Decompositions of Count Matrices". The planes stand side by side as one matrix
M, and the vectors are its leading left singular vectors.

The constants were tuned on English Wikipedia, from 0.1 to 400 MB, against the Google analogies, MEN,
WordSim-353, SimLex-999 and Rare Words together.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from threadpoolctl import threadpool_limits

from nearsay.base.arrays import Array, aligned_zeros, lengths, spans, unit
from nearsay.base.errors import SettingError
from nearsay.base.workspace import Workspace
from nearsay.methods import random
from nearsay.methods.contexts import LABELS
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.ngrams import add_spelling
from nearsay.methods.spectral.product import MAX_COLUMNS, PANEL, chunks, multiply, operand, pack
from nearsay.methods.spectral.roots import Roots
from nearsay.tally.part import Part

# A scale is (count + smoothing) ** -power. Smoothing gives the noisy rare words less say.
ROW_POWER, ROW_SMOOTHING = 0.42, 100
COLUMN_POWER, COLUMN_SMOOTHING = 0.26, 10
NEIGHBOUR_WEIGHT = 0.5
"""Of the planes for the words just before and after, which carry grammar, beside the window's 1."""
CORE_SHARE, SMALLEST_CORE = 0.2, 8000
"""All but the last product use only the most frequent words, which settle the directions."""
SPARE_COLUMNS = 16


class _Matrix:
    """M, known by its products. Each plane's transpose is another plane, so all products go by rows."""

    def __init__(self, part: Part, size: int, planes: Sequence[Plane], width: int, work: Workspace) -> None:
        self.size, self.width, self.work = size, width, work
        self.core = min(max(int(size * CORE_SHARE), SMALLEST_CORE, 4 * width), size)
        if planes == LABELS:
            self.core, uses, self.blocks = size, part.uses - part.counts, [(0, 1, 1.0)]
            self.core_columns, limits = len(uses), [(len(uses), len(uses)), (size, size)]
        else:
            uses, limits, self.core_columns = part.counts[:size], [(self.core, size)] * len(planes), self.core
            names, totals = (
                [plane.name for plane in planes],
                [sum(plane.before + plane.after) for plane in planes],
            )
            mirrors = [names.index({"-1": "+1", "+1": "-1"}.get(name, name)) for name in names]
            self.blocks = [
                (i, j, (1 if i == j else NEIGHBOUR_WEIGHT) * (totals[0] / totals[i]) ** 0.5)
                for i, j in enumerate(mirrors)
            ]
        if len(uses) >= MAX_COLUMNS:
            raise SettingError(
                f"spectral reads out up to {MAX_COLUMNS:,} words and labels, not {len(uses):,}. "
                "Raise --min-count, or use ri."
            )
        work.reserve(6 * width * size + (2 * PANEL + 100) * len(uses), f"Reading out {size:,} vectors")
        self.row_scales = ((part.counts[:size] + ROW_SMOOTHING) ** -ROW_POWER).astype(np.float32)
        self.column_scales = ((uses + COLUMN_SMOOTHING) ** -COLUMN_POWER).astype(np.float32)
        self.keys, self.roots = part.words.hashes, Roots(part, len(uses), limits, work)

    def sketch(self, seed: int) -> Array:
        """The core of M times a random matrix."""
        out, columns = aligned_zeros((self.core, self.width), np.float32), self.core_columns
        [panel] = noise = operand(columns, PANEL)
        for plane, _, gain in self.blocks:
            for start in range(0, self.width, PANEL):

                def draw(span: slice, salt: int = plane * self.width + start, gain: float = gain) -> None:
                    numbers = random.uniform(
                        self.keys[span] + np.uint64(salt), seed, random.PROJECTION, PANEL
                    )
                    pack(numbers.astype(np.float32), self.column_scales[span] * gain, span.start, noise)

                self.work.run(draw, spans(columns, 8192))
                multiply(
                    self.roots.plane(plane, core=True).top(self.core),
                    panel,
                    self.row_scales,
                    out,
                    self.work,
                    start,
                )
        return out

    def sharpen(self, basis: Array, rows: int) -> Array:
        """The first ``rows`` of M Mᵀ X, for X over the core's rows and already times their scales."""
        in_core = rows < self.size
        columns = self.core_columns if in_core else len(self.column_scales)
        out, [between] = aligned_zeros((rows, self.width), np.float32), operand(columns, PANEL)
        for i, panel in enumerate(basis):
            for plane, mirror, gain in self.blocks:
                multiply(
                    self.roots.plane(mirror, core=True).top(columns),
                    panel,
                    (self.column_scales * gain) ** 2,
                    between,
                    self.work,
                )
                multiply(
                    self.roots.plane(plane, in_core).top(rows),
                    between,
                    self.row_scales,
                    out,
                    self.work,
                    i * PANEL,
                )
            self.work.progress("Projecting" if in_core else "Sharpening", i + 1, len(basis))
        return out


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
    matrix = _Matrix(part, size, planes, -(-(dim + SPARE_COLUMNS) // PANEL) * PANEL, work)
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
