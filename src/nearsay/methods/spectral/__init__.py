"""The default method: exact counts of contexts, reweighted and projected at read-out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import check_choice, check_range
from nearsay.base.locks import cached_property
from nearsay.base.workspace import Workspace
from nearsay.methods.contexts import CONTEXTS
from nearsay.methods.method import Method, read_out_setting
from nearsay.methods.planes import Plane, window_weights
from nearsay.methods.spectral.counts import counter, unpack_plane
from nearsay.methods.spectral.read_out import READ_OUT_VERSION, read_out
from nearsay.methods.spectral.repeats import halve
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.part import Part
from nearsay.tally.rows import Layout
from nearsay.text.tokens import PARAGRAPH, SENTENCE


@dataclass(frozen=True)
class Spectral(Method):
    """
    Attributes:
        window: How many words on each side, inside the paragraph, are near a word.
        weights: How a word's weight falls with distance: ``constant``, ``linear``, ``root`` or ``harmonic``.
        repeats: Whether to ``damp`` repeated paragraphs, as a window does by default, or to ``count`` them.
        ngrams: Whether spelling counts. By default it does for text, and not for baskets or observations.
    """

    name = "spectral"
    read_out_version = READ_OUT_VERSION
    has_exact_counts = True
    contexts_allowed = CONTEXTS

    dim: int = read_out_setting(300)
    seed: int = read_out_setting(0)
    window: int = 20
    weights: str = "root"
    repeats: str | None = None
    ngrams: bool | None = read_out_setting(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("dim", self.dim, 1, 4096)
        check_choice("ngrams", self.ngrams, (True, False, None))
        object.__setattr__(self, "ngrams", self.kind.is_text if self.ngrams is None else bool(self.ngrams))
        window_weights(self.weights, self.window)
        object.__setattr__(self, "repeats", self.repeats or self.kind.repeats[0])
        check_choice(f"repeats for context {self.context}", self.repeats, self.kind.repeats)

    @property
    def damps_repeats(self) -> bool:
        return self.repeats == "damp"

    @cached_property
    def planes(self) -> tuple[Plane, ...]:
        if self.kind.planes:
            return self.kind.planes
        weights = window_weights(self.weights, self.window)
        planes = Plane("near", PARAGRAPH, weights, weights), Plane.at(-1, SENTENCE), Plane.at(1, SENTENCE)
        return tuple(replace(plane, is_halved=self.damps_repeats) for plane in planes)

    @property
    def layout(self) -> Layout:
        return Layout(planes=len(self.planes), halves=2 if self.damps_repeats else 1)

    def accumulator(self, found: Occurrences, work: Workspace) -> Accumulator:
        if self.damps_repeats:
            halve(found, work)
        return counter(self.planes, self.layout, found)

    def read_out(self, part: Part, size: int, work: Workspace) -> Array:
        return read_out(part, size, self.planes, self.dim, self.seed, bool(self.ngrams), work)

    def context_counts(self, part: Part, word: int, size: int) -> dict[str, Array]:
        sums = np.zeros((1, self.layout.columns(len(part.words))), np.int64)
        part.rows.add_to(sums, np.array([0]), np.array([word]), 1, self.layout)
        rows = sums.reshape(len(self.planes), -1, self.layout.halves).sum(axis=2)
        return {plane.name: row / plane.top_weight for plane, row in zip(self.planes, rows, strict=True)}

    def matrix(self, part: Part, rows: Array, position: str) -> Any:
        """Some rows of one plane, as a SciPy array with a column for each word of the tally."""
        from scipy.sparse import csr_array

        plane = [plane.name for plane in self.planes].index(position)
        words, halves = len(part.words), self.layout.halves
        values, columns, ends = unpack_plane(*part.rows.take(rows), plane, halves * words)
        matrix = csr_array((values, columns // halves, ends), (len(rows), words))
        matrix.sum_duplicates()
        return matrix
