"""Random Indexing, from Sahlgren, "An Introduction to Random Indexing"."""

from dataclasses import dataclass

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import SettingError, check_choice, check_range
from nearsay.base.locks import cached_property
from nearsay.base.workspace import Workspace
from nearsay.methods import random
from nearsay.methods.contexts import CONTEXTS
from nearsay.methods.method import Superposition
from nearsay.methods.planes import Plane, window_weights
from nearsay.methods.ri.projection import Projection, projector
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.part import Part
from nearsay.tally.rows import Layout
from nearsay.text.settings import word_list
from nearsay.text.stopwords import ENGLISH
from nearsay.text.tokens import PARAGRAPH, SENTENCE
from nearsay.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class RandomIndexing(Superposition):
    """A word's context vector is the sum of the index vectors of the contexts that it occurs in.

    Attributes:
        nonzeros: How many elements of an index vector are set: half to +1 and half to -1.
        window: How many words on each side make up a window context.
        weights: How a word's weight falls with distance: ``constant``, ``linear``, ``root`` or ``harmonic``.
        order: Permute index vectors by ``direction`` or by ``position``, or ``none``.
        stop_words: Words that are not used as window contexts.
    """

    name = "ri"
    contexts_allowed = CONTEXTS

    # On English Wikipedia a wider window helped most, and more dimensions or non-zeros hardly at all.
    dim: int = 1024
    nonzeros: int = 4
    window: int = 10
    weights: str = "constant"
    order: str = "none"
    stop_words: tuple[str, ...] = ENGLISH

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("dim", self.dim, 2, 1 << 16)
        check_range("nonzeros", self.nonzeros, 2, min(self.dim, 256))
        if self.nonzeros % 2:
            raise SettingError(f"nonzeros must be even, half +1 and half -1, not {self.nonzeros}.")
        window_weights(self.weights, self.window)
        check_choice("order", self.order, ("none", "direction", "position"))
        object.__setattr__(self, "stop_words", word_list("stop_words", self.stop_words))

    @property
    def layout(self) -> Layout:
        return Layout(width=self.dim)

    @cached_property
    def _planes(self) -> tuple[Plane, ...]:
        if self.kind.planes:
            return self.kind.planes[:1]
        weights = window_weights(self.weights, self.window)
        if self.order == "none":
            return (Plane("near", PARAGRAPH, weights, weights),)
        if self.order == "direction":
            return Plane("before", SENTENCE, before=weights), Plane("after", SENTENCE, after=weights)
        return tuple(
            Plane.at(side * at, SENTENCE, weight) for side in (-1, 1) for at, weight in enumerate(weights, 1)
        )

    @cached_property
    def _permutations(self) -> Array:
        if self.order == "none":
            return np.arange(self.dim, dtype=np.uint16)[None]
        return np.stack(
            [random.permutation(plane, self.seed, self.dim) for plane in range(len(self._planes))]
        )

    def index_vectors(self, words: Vocabulary) -> Array:
        return random.index_vectors(words.hashes, self.seed, self.dim, self.nonzeros)

    def _is_context(self, words: Vocabulary) -> Array:
        return Vocabulary.of(() if self.kind.planes else self.stop_words).find(words) < 0

    def accumulator(self, found: Occurrences, work: Workspace) -> Accumulator:
        vectors, is_context = self.index_vectors(found.words), self._is_context(found.words)
        return projector(self._planes, found, Projection(vectors, self._permutations, is_context))

    def vectors(self, sums: Array) -> Array:
        return sums.astype(np.float32)

    def features(self, words: Vocabulary, part: Part) -> dict[str, Array]:
        positions, found = self.index_vectors(words), {}
        signs = np.resize([1, -1], self.nonzeros) / self.nonzeros
        for plane, permutation in zip(self._planes, self._permutations, strict=True):
            found[plane.name] = np.zeros((len(words), self.dim), np.float32)
            np.put_along_axis(found[plane.name], permutation[positions], signs / plane.top_weight, axis=1)
        return found

    def records(self, words: Vocabulary, position: str) -> Array:
        return self._is_context(words)
