"""Section 4 of Demski et al. as tools: how many nearly orthogonal vectors fit in a dimension.

Two formulas differ from the paper as printed. Equation 7 is n = (1 - ε²)^(-d/4). And since a
vector's sum of absolute values is at least its length, not at most, the bound on noise in section
4.2 is ε times the ratio of the two, not ε.
"""

import math

import numpy as np

from nearsay.base.arrays import Array, spans, unit
from nearsay.base.errors import check_range


def _check(words: int = 2, dim: int = 1, tolerance: float = 0.5) -> None:
    check_range("words", words, 2, 10**18)
    check_range("dim", dim, 1, 10**9)
    check_range("tolerance", tolerance, 0.001, 0.999, whole=False)


def dimension_needed(words: int, tolerance: float) -> int:
    """The dimension at which no two of ``words`` random vectors are likely to pass ``tolerance``."""
    _check(words=words, tolerance=tolerance)
    return math.ceil(-4 * math.log(words) / math.log1p(-(tolerance**2)))


def largest_cosine(words: int, dim: int) -> float:
    """The largest cosine to expect between any two of ``words`` random vectors."""
    _check(words=words, dim=dim)
    return math.sqrt(1 - words ** (-4 / dim))


def noise_bound(counts: Array, tolerance: float) -> float:
    """How far the cosine of a feature with a sum of features, ``counts`` of each, can be from its share."""
    _check(tolerance=tolerance)
    return float(tolerance * np.abs(counts).sum() / np.linalg.norm(counts))


def measure(words: int, dim: int, seed: int = 0) -> dict[str, float]:
    """Measure DVRS's own environment vectors. Theory gives both variances as at most about 1 / dim."""
    from nearsay.methods import random

    check_range("words", words, 2, 20_000)
    check_range("dim", dim, 2, 4096)
    keys = np.arange(words)
    vectors, others = (
        unit(random.uniform(keys, seed, stream, dim)[:, :dim].astype(np.float32))
        for stream in (random.ENVIRONMENT, random.SEQUENCE)
    )
    largest = squares = 0.0
    for span in spans(words, 512):
        cosines = np.triu(vectors[span] @ vectors.T, span.start + 1)
        largest, squares = (
            max(largest, float(np.abs(cosines).max())),
            squares + float(np.square(cosines).sum()),
        )
    return {
        "largest_cosine": largest,
        "cosine_variance": squares / math.comb(words, 2),
        "bound_variance": float(np.mean((unit(vectors * others) * vectors).sum(axis=1) ** 2)),
    }
