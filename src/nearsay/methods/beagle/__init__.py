"""BEAGLE, from Jones and Mewhort, as Demski et al. describe it.

bind(a, b) is the circular convolution of a and b, each under its own fixed permutation. Here both
permutations multiply the index by a constant, modulo a prime length. With the frequencies listed
as powers of a generator, such a permutation only shifts the list. So a whole n-gram is a pointwise
product of shifted spectra, and no Fourier transform is needed until a vector is read.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearsay.base.arrays import Array, aligned_zeros, spans
from nearsay.base.locks import cached_property
from nearsay.base.workspace import Workspace
from nearsay.methods import fourier, random
from nearsay.methods.beagle.kernel import LONGEST, MARGIN, RIGHT_SHIFT, Binding, sum_rows
from nearsay.methods.bundles import Bundling
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.part import Part
from nearsay.text.tokens import SENTENCE
from nearsay.text.vocabulary import Vocabulary

# A sum of eight uniform draws stands in for a normal one, and stays in integers.
_DRAWS = 8
# For estimating counts: the content words in a sentence of English prose, and the n-grams around a word.
_SENTENCE_WORDS = 14
_NGRAMS = 20


@dataclass(frozen=True)
class Beagle(Bundling):
    """Each occurrence adds unit(Σ e of its sentence) + unit(Σ of its bound 2- to 7-grams)."""

    name = "beagle"
    largest_dim = 2048

    @cached_property
    def length(self) -> int:
        """The largest prime up to ``dim``. A vector's remaining elements are zero."""
        return next(n for n in range(self.dim, 1, -1) if all(n % k for k in range(2, math.isqrt(n) + 1)))

    @cached_property
    def generator(self) -> int:
        """A number whose powers run through all the non-zero indices."""
        n = self.length
        return next(g for g in range(2, n) if len({pow(g, k, n) for k in range(n)}) == n - 1)

    @cached_property
    def basis(self) -> Array:
        frequencies = np.array([pow(self.generator, k, self.length) for k in range(self.length // 2)])
        return fourier.basis(self.length, frequencies, self.dim)

    def _normal(self, keys: Array, stream: int) -> Array:
        width = random.padded_width(self.layout.width)
        draws = random.uniform(keys, self.seed, stream, _DRAWS * width).reshape(len(keys), _DRAWS, width)
        vectors = draws.sum(axis=1, dtype=np.int8)
        vectors[:, self.layout.width :] = 0
        return vectors

    def environment(self, words: Vocabulary, work: Workspace | None = None) -> Array:
        return self._normal(words.hashes, random.ENVIRONMENT)

    @cached_property
    def placeholder(self) -> Array:
        return self._normal(np.zeros(1, np.uint64), random.PLACEHOLDER)

    def _spectra(self, vectors: Array) -> tuple[Array, Array]:
        """Real and imaginary parts, carried on far enough to be read at any shift."""
        half = self.length // 2
        steps = np.arange(-(-(half + LONGEST) // 32) * 32 + MARGIN)
        signs = (1 - 2 * (steps // half % 2)).astype(np.int8)  # Half a turn on lies the conjugate.
        return vectors.take(steps % half, axis=1), vectors.take(half + steps % half, axis=1) * signs

    def accumulator(self, found: Occurrences, work: Workspace) -> Accumulator:
        placeholder = np.hstack([self.placeholder, *self._spectra(self.placeholder)])
        table = aligned_zeros((len(found.words), placeholder.shape[1]), np.int8)

        def fill(span: slice) -> None:
            vectors = self._normal(found.words.hashes[span], random.ENVIRONMENT)
            np.concatenate([vectors, *self._spectra(vectors)], axis=1, out=table[span])

        work.run(fill, spans(len(table), 2048))
        scale: Any = np.float32(1 / math.sqrt(2 * _DRAWS * random.UNIFORM_VARIANCE))

        def with_scratch(*arguments: object) -> None:
            spectra = aligned_zeros((LONGEST + 1, table.shape[1] - self.placeholder.shape[1]), np.float32)
            sum_rows(
                Binding(placeholder, scale, spectra, aligned_zeros((LONGEST, 64), np.float32)), *arguments
            )

        return self._accumulator(with_scratch, found, table, SENTENCE, work)

    def features(self, words: Vocabulary, part: Part) -> dict[str, Array]:
        environment, half, found = self.environment(words), self.length // 2, {}
        if self.context_weight:
            terms = min(_SENTENCE_WORDS, self._paragraph_length(part))
            found["near"] = self._probe(environment, self.context_weight, terms)
        if self.order_weight:
            word, placeholder = (
                real + 1j * imaginary
                for real, imaginary in map(self._spectra, (environment, self.placeholder))
            )
            for position, left, right in (("-1", word, placeholder), ("+1", placeholder, word)):
                bound = left[:, 1 : 1 + half] * right[:, RIGHT_SHIFT : RIGHT_SHIFT + half]
                found[position] = self._probe(np.hstack([bound.real, bound.imag]), self.order_weight, _NGRAMS)
        return found
