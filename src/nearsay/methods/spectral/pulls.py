"""Two steps that move a word toward a few others: its companions in the text, and its own other forms.

The constants were tuned on 100 and 300 MB of English Wikipedia, German novels and Korean Wikipedia,
against half of each test set.
"""

import numpy as np

from nearsay.base.arrays import Array, lengths, unit
from nearsay.base.workspace import Workspace
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.matrix import Matrix
from nearsay.methods.spectral.product import PANEL, Cells, Sparse, multiply, new_panel, pack
from nearsay.methods.spectral.svd import chunks
from nearsay.vectors.affixes import letters_of
from nearsay.vectors.forms import Forms

# A companion makes up some share of a word's contexts, and has met it more than a few times and far above chance.
LEAST_SHARE, LEAST_MEETINGS, LEAST_PMI = 0.0011, 3.3, 2.35
SHARE_SMOOTHING = 20
COMPANION_PULL = 0.3
HALF_STRENGTH = 0.0078
"""A companion pulls half as hard as it can when its share times its excess of PMI is this."""

FORM_PULL, FORM_DOUBT = 1.0, 2
"""Forms pull half as hard as they can when their weights add up to ``FORM_DOUBT``."""
FULL_COSINE = 0.2
"""Under this cosine a form pulls less, however regular it is: *resolute* should not become *resolution*."""
OFFSET_GAIN, LARGE_FAMILY = 3.0, 4
"""The projection weakens offsets, so they are amplified. That falls to half in a word with so many forms."""
OFFSET_DOUBT = 2
FORM_BYTES = 900
"""The memory that forms take for each word. Korean, with many forms a word, takes 600."""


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
    _to_units(vectors, work)


def pull_to_forms(vectors: Array, words: list[str], counts: Array, work: Workspace) -> None:
    """Move each word toward each of its other forms plus the offset of the rule between them."""
    size = len(vectors)
    means, moves, changes = _form_links(
        Forms(letters_of(words), lambda rows: vectors[rows], work.map), counts
    )
    if not changes:
        return
    panel, ones = new_panel(size + changes), np.ones(size + changes, np.float32)
    for start in range(0, vectors.shape[1], PANEL):
        pack(vectors, start, ones, panel[:size], work)
        ends = np.zeros((changes, PANEL), np.float32)
        multiply(means, panel, means.scales, ends, work)
        pack(ends - np.roll(ends, changes // 2, axis=0), 0, ones * OFFSET_GAIN, panel[size:], work)
        multiply(moves, panel, moves.scales, vectors, work, start)
    _to_units(vectors, work)


def _form_links(forms: Forms, counts: Array) -> tuple[Sparse, Sparse, int]:
    """A rule is two changes, one each way. Returns two matrices, and the number of changes.

    The first gives the mean of the words that each change leads to. The second gives each word's move,
    from the words' vectors and, below those, the changes' offsets.
    """
    size, rules = len(counts), len(forms.rules)
    chances = forms.chances * np.clip(forms.cosines / FULL_COSINE, 0, 1)
    likely = np.flatnonzero(chances > 0.05)
    pairs, chances = forms.pairs.take(likely), np.tile(chances[likely], 2)
    rows, relatives = np.append(pairs.first, pairs.second), np.append(pairs.second, pairs.first)
    changes = np.append(pairs.rule, pairs.rule + rules)
    shares = chances / (np.bincount(changes, chances) + OFFSET_DOUBT)[changes]
    weights = chances * (np.log1p(counts) / 4)[relatives]
    weights *= (FORM_PULL / (np.bincount(rows, weights, size) + FORM_DOUBT))[rows]
    gains = 1 + (OFFSET_GAIN - 1) / (1 + (np.bincount(rows, chances, size) / LARGE_FAMILY) ** 2)
    moves = Cells(
        np.tile(rows, 2),
        np.append(relatives, size + changes),
        np.append(weights, weights * gains[rows] / OFFSET_GAIN),
    )
    return (
        Sparse.of(Cells(changes, rows, shares), (2 * rules, size)),
        Sparse.of(moves, (size, size + 2 * rules)),
        2 * rules,
    )


def _to_units(vectors: Array, work: Workspace) -> None:
    def scale(span: slice) -> None:
        vectors[span] = unit(vectors[span])

    work.run(scale, chunks(len(vectors)))
