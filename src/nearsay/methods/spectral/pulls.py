"""Two steps that move a word toward a few others: its companions in the text, and its own other forms.

The constants were tuned on 100 and 300 MB of English Wikipedia, German novels and Korean Wikipedia,
against half of each test set.
"""

from typing import NamedTuple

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
COMPANION_PULL = 0.33
HALF_STRENGTH = 0.0078
"""A companion pulls half as hard as it can when its share times its excess of PMI is this."""
NAME_FORMS = 0.4
"""Names need companions, and have few common forms. A word with this many is pulled half as hard."""

FORM_PULL, FORM_DOUBT = 1.4, 3
"""Forms pull half as hard as they can when their weights add up to ``FORM_DOUBT``."""
SETTLED_COUNT, SETTLED_PULL = 1500, 0.35
"""Far past this count a word's own vector is good, and only this share of the pull is left."""
FULL_COSINE, RARE_COSINE, RARE_COUNT = 0.12, 0.5, 30
"""Under the first cosine a form pulls less, however regular it is: *resolute* should not become *resolution*.

A rare word is close to strangers by chance, so for it up to the second is added.
"""
OFFSET_GAIN, LARGE_FAMILY = 2.7, 3.5
"""The projection weakens offsets, so they are amplified. That falls to half in a word with so many forms."""
OFFSET_DOUBT = 2
FORM_BYTES = 900
"""The memory that forms take for each word. Korean, with many forms a word, takes 600."""


class Relatives(NamedTuple):
    """Each pair of forms, both ways round. A rule is two ``changes``, with numbers ``rules`` apart."""

    words: Array
    others: Array
    changes: Array
    chances: Array
    rules: int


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


def relatives(vectors: Array, words: list[str], counts: Array, work: Workspace) -> Relatives:
    forms = Forms(letters_of(words), lambda rows: vectors[rows], work.map)
    rarer = counts[np.maximum(forms.pairs.first, forms.pairs.second)]
    chances = forms.chances * np.clip(
        forms.cosines / (FULL_COSINE + RARE_COSINE * RARE_COUNT / (rarer + RARE_COUNT)), 0, 1
    )
    likely, rules = np.flatnonzero(chances > 0.05), len(forms.rules)
    first, second, rule, _ = forms.pairs.take(likely)
    changes = np.append(rule, rule + rules)
    return Relatives(
        np.append(first, second), np.append(second, first), changes, np.tile(chances[likely], 2), rules
    )


def for_names(links: Cells, found: Relatives, counts: Array) -> Cells:
    """``links`` to companions, weakened for the words that have common forms."""
    common = found.chances * np.minimum(2 * counts[found.others] / counts[found.words], 1)
    forms = np.bincount(found.words, common, len(counts))
    return links._replace(values=links.values / (1 + (forms / NAME_FORMS) ** 2)[links.rows])


def pull_to_forms(vectors: Array, found: Relatives, counts: Array, work: Workspace) -> None:
    """Move each word toward each of its other forms plus the offset of the rule between them."""
    size, changes = len(vectors), 2 * found.rules
    shares = found.chances / (np.bincount(found.changes, found.chances) + OFFSET_DOUBT)[found.changes]
    means = Sparse.of(Cells(found.changes, found.words, shares), (changes, size))
    moves = Sparse.of(_moves(found, counts), (size, size + changes))
    panel, ones = new_panel(size + changes), np.ones(size + changes, np.float32)
    for start in range(0, vectors.shape[1], PANEL):
        pack(vectors, start, ones, panel[:size], work)
        ends = np.zeros((changes, PANEL), np.float32)  # The mean of the words that each change leads to.
        multiply(means, panel, means.scales, ends, work)
        pack(ends - np.roll(ends, found.rules, axis=0), 0, ones, panel[size:], work)
        multiply(moves, panel, moves.scales, vectors, work, start)
    _to_units(vectors, work)


def _moves(found: Relatives, counts: Array) -> Cells:
    """Each word's move, as weights on the words' vectors and, after those, on the changes' offsets."""
    size, words = len(counts), found.words
    weights = found.chances * (np.log1p(counts) / 4)[found.others]
    scales = FORM_PULL / (np.bincount(words, weights, size) + FORM_DOUBT)
    need = SETTLED_PULL + (1 - SETTLED_PULL) * SETTLED_COUNT / (counts + SETTLED_COUNT)
    gains = 1 + (OFFSET_GAIN - 1) / (1 + (np.bincount(words, found.chances, size) / LARGE_FAMILY) ** 2)
    on_words, on_offsets = weights * (scales * need)[words], weights * (scales * gains * np.sqrt(need))[words]
    return Cells(
        np.tile(words, 2), np.append(found.others, size + found.changes), np.append(on_words, on_offsets)
    )


def _to_units(vectors: Array, work: Workspace) -> None:
    def scale(span: slice) -> None:
        vectors[span] = unit(vectors[span])

    work.run(scale, chunks(len(vectors)))
