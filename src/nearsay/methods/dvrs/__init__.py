"""DVRS, from Demski, Ustun, Rosenbloom and Kommers, "Outperforming Word2Vec on Analogy Tasks with
Random Projections".
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nearsay.base.arrays import Array, aligned_zeros
from nearsay.base.errors import check_choice, check_range
from nearsay.base.locks import cached_property
from nearsay.base.workspace import Workspace
from nearsay.methods import fourier, random
from nearsay.methods.bundles import Bundling
from nearsay.methods.dvrs.kernel import sum_rows
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.part import Part
from nearsay.text.tokens import PARAGRAPH
from nearsay.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Dvrs(Bundling):
    """Each occurrence adds unit(Σ e of its paragraph) + 0.6 unit(Σ bind(e, s) of its window).

    ``e`` is a word's environment vector and ``s`` the sequence vector of its offset.

    Attributes:
        window: How many words on each side, inside the sentence, make up the order vector.
        binding: The paper's pointwise ``product``, or circular ``convolution``.
    """

    name = "dvrs"

    order_weight: float = 0.6
    window: int = 4
    binding: str = "product"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("window", self.window, 1, 16)
        check_choice("binding", self.binding, ("product", "convolution"))

    @cached_property
    def basis(self) -> Array | None:
        if self.binding == "product":
            return None
        return fourier.basis(self.dim, np.arange(1, (self.dim + 1) // 2), self.dim)

    def environment(self, words: Vocabulary, work: Workspace | None = None) -> Array:
        return random.uniform(words.hashes, self.seed, random.ENVIRONMENT, self.layout.width, work)

    @cached_property
    def sequence(self) -> Array:
        """The sequence vectors, for offsets from ``-window`` to ``window``."""
        offsets = np.arange(-self.window, self.window + 1)
        return (
            random.uniform(offsets, self.seed, random.SEQUENCE, self.layout.width) * (offsets != 0)[:, None]
        )

    def _factors(self, environment: Array) -> tuple[Array, Array]:
        """Tables for which bind(e, s) is a sum of pointwise products, of slices as wide as ``e``."""
        if self.binding == "product":
            return environment, self.sequence
        # (a + bi)(c + di) is (a, b)(c, c) + (b, a)(-d, d).
        half, width = self.layout.width // 2, environment.shape[1]
        table = aligned_zeros((len(environment), 2 * width), np.int8)
        table[:, :width] = environment
        table[:, width : width + 2 * half] = np.roll(environment[:, : 2 * half], half, axis=1)
        real, imaginary, rest = np.split(self.sequence, [half, 2 * half], axis=1)
        return table, np.hstack([real, real, rest, -imaginary, imaginary, rest])

    def accumulator(self, found: Occurrences, work: Workspace) -> Accumulator:
        environment, sequence = self._factors(self.environment(found.words, work))
        factors = aligned_zeros(sequence.shape, np.int16)
        factors[:] = sequence
        return self._accumulator(partial(sum_rows, factors), found, environment, PARAGRAPH, work)

    def features(self, words: Vocabulary, part: Part) -> dict[str, Array]:
        environment, found = self.environment(words), {}
        if self.context_weight:
            found["near"] = self._probe(environment, self.context_weight, self._paragraph_length(part))
        table, sequence = self._factors(environment)
        for offset, factors in enumerate(sequence.astype(np.int16), -self.window):
            if offset and self.order_weight:
                bound = (
                    (table * factors)
                    .reshape(len(words), -1, environment.shape[1])
                    .sum(axis=1, dtype=np.int16)
                )
                found[f"{offset:+}"] = self._probe(bound, self.order_weight, 2 * self.window)
        return found
