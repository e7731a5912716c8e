"""Move a word toward its own other forms, and learn from their differences which directions are grammar.

The constants were tuned on 100 and 300 MB of English Wikipedia, German novels and Korean Wikipedia,
against half of each test set. ``CROWDING_POWER`` was tuned on 30 MB, from 24 to 600 dimensions.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array, spans, unit
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral.product import PANEL, Cells, Sparse, multiply, new_panel, pack
from nearsay.methods.spectral.svd import chunks
from nearsay.vectors.affixes import letters_of
from nearsay.vectors.forms import Forms

SURENESS = 5
"""A pair's weight is this power of its chance, since one stranger does more harm than one form does good."""
FULL_COSINE = 0.08
"""Under this cosine a form pulls less, however regular it is: *sometime* should not become *sometimes*."""
FORM_PULL, FORM_DOUBT = 0.89, 1.15
"""Forms pull half as hard as they can when their weights add up to ``FORM_DOUBT``."""
COUNT_POWER = 1.3
"""A frequent form has the better vector, so its weight grows by this power of the logarithm of its count."""
DISTANCE_POWER = 0.9
"""A form whose vector is close already has less to add."""
FULL_RANK, CROWDING_POWER = 300, 0.4
"""In fewer dimensions all the words of a topic are close, and it takes a harder pull to single out a word's forms."""
BASE_BIAS = 0.42
"""The shorter of two forms is pulled so much more, and the longer less: its affix adds a meaning of its own."""
NAME_FORMS, NAME_RESISTANCE = 0.16, 1
"""A word with so many common forms is half a name. Names resist their forms: *Paris* is not *Parisian*."""
OFFSET_GAIN, LARGE_FAMILY = 4.2, 4.5
"""The projection weakens offsets, so they are amplified. That falls to half in a word with so many forms."""
OFFSET_DOUBT = 2
GRAMMAR_POWER, GRAMMAR_DOUBT, GRAMMAR_PAIRS = 0.15, 2, 16_384
"""A direction shrinks by this power of the squared differences along it, plus the doubt, in up to so many pairs."""
FORM_BYTES = 900
"""The memory that forms take for each word. Korean, with many forms a word, takes 600."""


class Relatives(NamedTuple):
    """Each pair of forms, and then each the other way round. A rule is two ``changes``, with numbers ``rules`` apart.

    ``growths`` is, for each change, 1 if the other form is the longer, -1 if it is the shorter, and else 0.
    """

    words: Array
    others: Array
    changes: Array
    weights: Array
    cosines: Array
    growths: Array

    @property
    def rules(self) -> int:
        return len(self.growths) // 2


def relatives(vectors: Array, words: list[str], work: Workspace) -> Relatives:
    forms = Forms(letters_of(words), lambda rows: vectors[rows], work.map)
    weights = forms.chances**SURENESS * np.minimum(forms.cosines / FULL_COSINE, 1)
    likely = np.flatnonzero(weights > 0.05)
    first, second, rule, _ = forms.pairs.take(likely)
    growths = np.sign([len(each.second) - len(each.first) for each in forms.rules])
    return Relatives(
        np.append(first, second),
        np.append(second, first),
        np.append(rule, rule + len(growths)),
        np.tile(weights[likely], 2),
        np.tile(forms.cosines[likely], 2),
        np.append(growths, -growths),
    )


def as_names(found: Relatives, counts: Array) -> Array:
    """How much each word is like a name, from 0 to 1. A name has no forms that are nearly as common as itself."""
    common = found.weights * np.minimum(2 * counts[found.others] / counts[found.words], 1)
    return 1 / (1 + (np.bincount(found.words, common, len(counts)) / NAME_FORMS) ** 2)


def less_grammar(vectors: Array, rank: int, found: Relatives, work: Workspace) -> Array:
    """A symmetric matrix that shrinks those of ``rank`` directions in which the forms of one word differ.

    They hold grammar, and not meaning. It serves every word, whether or not that has forms.
    """
    pairs = len(found.words) // 2
    sample = np.arange(0, pairs, pairs // GRAMMAR_PAIRS + 1)

    def scatter(span: slice) -> Array:
        some = sample[span]
        differences = vectors[found.words[some], :rank] - vectors[found.others[some], :rank]
        differences *= np.sqrt(found.weights[some, None])
        return differences.T @ differences

    total = reduce(np.add, work.map(scatter, spans(len(sample), 2048)), GRAMMAR_DOUBT * np.eye(rank))
    values, directions = np.linalg.eigh(total)
    return (directions * values**-GRAMMAR_POWER @ directions.T).astype(np.float32)


def pull_to_forms(vectors: Array, rank: int, found: Relatives, counts: Array, work: Workspace) -> None:
    """Move each word toward each of its other forms plus the offset of the rule between them."""
    size, changes = len(vectors), 2 * found.rules
    shares = found.weights / (np.bincount(found.changes, found.weights) + OFFSET_DOUBT)[found.changes]
    means = Sparse.of(Cells(found.changes, found.words, shares), (changes, size))
    moves = Sparse.of(_moves(found, rank, counts), (size, size + changes))
    panel, ones = new_panel(size + changes), np.ones(size + changes, np.float32)
    for start in range(0, vectors.shape[1], PANEL):
        pack(vectors, start, ones, panel[:size], work)
        ends = np.zeros((changes, PANEL), np.float32)  # The mean of the words that each change leads to.
        multiply(means, panel, means.scales, ends, work)
        pack(ends - np.roll(ends, found.rules, axis=0), 0, ones, panel[size:], work)
        multiply(moves, panel, moves.scales, vectors, work, start)

    def scale(span: slice) -> None:
        vectors[span] = unit(vectors[span])

    work.run(scale, chunks(size))


def _moves(found: Relatives, rank: int, counts: Array) -> Cells:
    """Each word's move, as weights on the words' vectors and, after those, on the changes' offsets."""
    size, words, others = len(counts), found.words, found.others
    pulls = found.weights * ((np.log1p(counts) / 4) ** COUNT_POWER)[others]
    pulls *= (FORM_PULL / (np.bincount(words, pulls, size) + FORM_DOUBT))[words]
    pulls *= np.maximum(1 - found.cosines, 0) ** DISTANCE_POWER
    freedom = np.exp(-NAME_RESISTANCE * as_names(found, counts))
    on_words = (1 + BASE_BIAS * found.growths)[found.changes] * np.minimum(freedom[words], freedom[others])
    on_words *= max(FULL_RANK / max(rank, 1), 1) ** CROWDING_POWER
    gains = 1 + (OFFSET_GAIN - 1) / (1 + (np.bincount(words, found.weights, size) / LARGE_FAMILY) ** 2)
    return Cells(
        np.tile(words, 2),
        np.append(others, size + found.changes),
        np.append(pulls * on_words, pulls * gains[words]),
    )
