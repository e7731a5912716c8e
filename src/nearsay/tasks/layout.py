"""Give vectors places on a page, with room for their labels."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nearsay.base.arrays import Array, unit
from nearsay.base.errors import InputError
from nearsay.base.extras import require
from nearsay.base.workspace import Workspace, one_blas_thread

# Chosen by eye, on maps of 150 to 5,000 words of Wikipedia.
_REGIONS = 12
_RANK_SHARE = 0.6
_LABEL_SHAPE = np.array([1 / 1.6, 1.6])
_PERSONAL_SPACE = 0.85
_NUDGES = 60


class Placement(NamedTuple):
    """Each vector's ``places`` from 0 to 1, and its region. Regions are numbered as they first occur."""

    places: Array
    regions: Array


def lay_out(matrix: Array, work: Workspace) -> Placement:
    if len(matrix) < 3 or matrix.shape[1] < 2:
        raise InputError("A map needs at least three words and two dimensions.")
    manifold, cluster = require("sklearn.manifold", "plot"), require("sklearn.cluster", "plot")
    tsne = manifold.TSNE(perplexity=min(15, (len(matrix) - 1) / 2), angle=0.8, max_iter=600, random_state=0)
    # A trace of noise parts equal vectors, on which t-SNE crashes.
    matrix = unit(matrix) + np.random.default_rng(0).normal(scale=1e-4, size=matrix.shape)
    threads = min(work.threads, 1 + len(matrix) // 1000)  # On a small map they only wait for each other.
    with threadpool_limits(threads, "openmp"), one_blas_thread():
        places = tsne.fit_transform(matrix).astype(np.float64)
        count = min(_REGIONS, 1 + len(np.unique(places, axis=0)) // 20)
        labels = cluster.KMeans(count, n_init=3, random_state=0).fit_predict(places)
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    # t-SNE leaves wide gaps that mean little. Mixing in the ranks closes them.
    ranks = places.argsort(axis=0).argsort(axis=0)
    places = (1 - _RANK_SHARE) * _to_square(places) + _RANK_SHARE * _to_square(ranks)
    return Placement(_to_square(_spread(places)), firsts.argsort().argsort()[labels])


def _to_square(places: Array) -> Array:
    return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)


def _spread(places: Array) -> Array:
    """Nudge apart the words that crowd each other, more across than down, as labels are wide."""
    from scipy.spatial import KDTree

    places, room = places * _LABEL_SHAPE, _PERSONAL_SPACE / np.sqrt(len(places))
    for _ in range(_NUDGES):
        first, second = KDTree(places).query_pairs(room, output_type="ndarray").T
        apart = places[first] - places[second]
        push = (room * unit(apart) - apart) / 4
        np.add.at(places, first, push)
        np.subtract.at(places, second, push)
    return places
