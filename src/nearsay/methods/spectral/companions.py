"""Move a name toward the words that it keeps company with.

The constants were tuned on 100 and 300 MB of English Wikipedia, against half of each test set.
"""

import numpy as np

from nearsay.base.arrays import Array, lengths
from nearsay.base.workspace import Workspace
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.matrix import Matrix
from nearsay.methods.spectral.product import PANEL, Cells, Sparse, multiply, new_panel, pack
from nearsay.methods.spectral.svd import chunks

# A companion makes up some share of a word's contexts, and has met it more than a few times and far above chance.
LEAST_SHARE, LEAST_MEETINGS, LEAST_PMI = 0.0011, 3.3, 2.35
SHARE_SMOOTHING = 20
COMPANION_PULL = 0.33
HALF_STRENGTH = 0.0078
"""A companion pulls half as hard as it can when its share times its excess of PMI is this."""


def companions(matrix: Matrix, window: Plane) -> Cells:
    """How hard each word is pulled by the more frequent ones that it keeps to, as *Wichita* does to *Kansas*."""
    counts, reach = matrix.counts, sum(window.before + window.after)
    contexts, by_chance = (counts + SHARE_SMOOTHING) * reach, counts * (reach / counts.sum())

    def pulls(met: Cells) -> Cells:
        excess = np.log(met.values / (counts[met.rows] * by_chance[met.columns])) - LEAST_PMI
        met, excess = met.take(excess > 0), excess[excess > 0]
        strengths = (met.values / contexts[met.rows] * excess / HALF_STRENGTH) ** 2
        _, firsts, owners = np.unique(met.rows, return_index=True, return_inverse=True)
        strengths *= (
            strengths / np.maximum.reduceat(strengths, firsts)[owners]
        ) ** 2  # Lesser ones only blur.
        strengths /= np.sqrt(np.bincount(owners, strengths**2))[owners] + 1
        return met._replace(values=COMPANION_PULL * strengths).take(strengths > 0.01)

    return matrix.heavy_cells(np.maximum(LEAST_SHARE * contexts, LEAST_MEETINGS * window.top_weight), pulls)


def pull_to_companions(vectors: Array, rank: int, links: Cells, work: Workspace) -> None:
    """Add to each word the weaker half of its companions' directions, which tell those from others of their kind.

    ``vectors`` has ``rank`` columns, the strongest first, and then zeros.
    """
    matrix, panel = Sparse.of(links, (len(vectors), len(vectors))), new_panel(len(vectors))
    first = rank // 2 // PANEL * PANEL
    sizes = np.concatenate(work.run(lambda span: lengths(vectors[span, first:]), chunks(len(vectors))))
    scales = 1 / np.maximum(sizes, 0.5)
    for start in range(first, vectors.shape[1], PANEL):
        pack(vectors, start, scales, panel, work)
        multiply(matrix, panel, matrix.scales, vectors, work, start)
