"""What a method must provide, and what the methods with no read-out share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from nearsay.base.arrays import Array, lengths, spans
from nearsay.base.errors import check_choice, check_range
from nearsay.base.workspace import Workspace
from nearsay.methods.contexts import CONTEXTS, Context, Window
from nearsay.tally.occurrences import Accumulator, Occurrences
from nearsay.tally.part import Part
from nearsay.tally.rows import Layout
from nearsay.tally.tally import Tally
from nearsay.text.batch import Batch
from nearsay.text.vocabulary import Vocabulary


def read_out_setting(default: Any) -> Any:
    """A field of a method that leaves the tally as it is. The others are tally settings."""
    return field(default=default, metadata={"read_out": True})


@dataclass(frozen=True)
class Method(ABC):
    """A method's fields are its settings."""

    name: ClassVar[str]
    read_out_version: ClassVar[int] = 1
    """Raised by one whenever the same tally and settings come to give other vectors."""
    has_exact_counts: ClassVar[bool] = False
    needs_vectors: ClassVar[bool] = True
    """Whether a model in which no word has a vector is of no use."""
    contexts_allowed: ClassVar[Collection[str]] = (Window.name,)

    dim: int = 512
    seed: int = 0
    context: str = Window.name

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, 2**63 - 1)
        check_choice(f"context for {self.name}", self.context, self.contexts_allowed)

    @property
    @abstractmethod
    def layout(self) -> Layout:
        """The columns of the tally."""

    @property
    def kind(self) -> Context:
        """The kind of context that ``context`` names."""
        return CONTEXTS[self.context]

    @property
    def damps_repeats(self) -> bool:
        return False

    @property
    def costs(self) -> tuple[int, int]:
        """The bytes that accumulating needs for each token and for each distinct word."""
        return self.kind.token_bytes, 300

    @abstractmethod
    def accumulator(self, found: Occurrences, work: Workspace) -> Accumulator:
        """What sums and packs the rows of a run of words. It may change ``found.tokens``."""

    def tally(self, batches: Iterable[Batch], work: Workspace) -> Tally:
        """The sum of some batches. Each is let go as soon as it is indexed, which halves the memory."""
        tally = Tally(self.layout)
        for batch in batches:
            batch, ledger = self.kind.prepare(batch, work)
            found = Occurrences.of(batch, work)
            del batch
            rows = found.rows(self.accumulator(found, work), self.layout, work)
            part = Part(found.words, found.counts, found.uses, rows, ledger)
            del found
            tally = tally.plus(Tally(self.layout, (part,)), work)
        return tally

    @abstractmethod
    def read_out(self, part: Part, size: int, work: Workspace) -> Array:
        """The float32 vectors of the first ``size`` words."""

    @abstractmethod
    def context_counts(self, part: Part, word: int, size: int) -> dict[str, Array]:
        """For each position, how often ``word`` had each word of the tally there.

        Positions are named ``near``, ``before``, ``after``, or by an offset such as ``+1``. Estimates
        cover only the first ``size`` words.
        """


@dataclass(frozen=True)
class Superposition(Method):
    """A method whose vector for a word is that word's row: a sum of random feature vectors."""

    @abstractmethod
    def vectors(self, sums: Array) -> Array:
        """Rows of the tally as float32 vectors."""

    @abstractmethod
    def features(self, words: Vocabulary, part: Part) -> dict[str, Array]:
        """For each position, vectors whose dot product with a word's vector estimates a count."""

    @abstractmethod
    def records(self, words: Vocabulary, position: str) -> Array:
        """Whether each word leaves a trace when it stands in that position."""

    def _vectors_of(self, part: Part, ids: Array) -> Array:
        sums = np.zeros((len(ids), self.layout.width), np.int64)
        part.rows.add_to(sums, np.arange(len(ids)), ids, 1, self.layout)
        return self.vectors(sums)

    def read_out(self, part: Part, size: int, work: Workspace) -> Array:
        work.reserve(size * self.dim * 4, f"Holding {size:,} vectors")
        out = np.empty((size, self.dim), np.float32)

        def fill(span: slice) -> None:
            out[span] = self._vectors_of(part, np.arange(span.start, span.stop))

        work.run(fill, spans(size, 512), "Vectors")
        return out

    def context_counts(self, part: Part, word: int, size: int) -> dict[str, Array]:
        """Estimates by section 4.2 of Demski et al., made from both ends of each pair.

        A pair is recorded in both words' vectors. The noise of either estimate grows with the
        length of the vector probed, so the two are weighted by their precision.
        """
        [own], itself = self._vectors_of(part, np.array([word])), part.words.take(np.array([word]))
        own_features, energy = self.features(itself, part), max(float(own @ own), 1e-30)
        found: dict[str, list[Array]] = {position: [] for position in own_features}
        for span in spans(size, 2048):
            ids = np.arange(span.start, span.stop)
            words, others = part.words.take(ids), self._vectors_of(part, ids)
            for position, features in self.features(words, part).items():
                [mirror] = own_features[_mirror(position)]
                mutual = not self.kind.labelled and self.records(itself, position)[0]
                share = energy / (energy + lengths(others) ** 2) if mutual else 0
                estimate = (1 - share) * (features @ own) + share * (others @ mirror)
                noise = np.sqrt((1 - share) * energy * (mirror @ mirror) / self.dim)
                # The largest of n noise terms is about sqrt(2 ln n) deviations. Rank stands for n.
                stands_out = estimate > noise * np.sqrt(2 * np.log(ids + 8))
                found[position].append(np.where(stands_out & self.records(words, position), estimate, 0))
        return {position: np.concatenate(estimates) for position, estimates in found.items()}


def _mirror(position: str) -> str:
    return {"before": "after", "after": "before"}.get(position) or position.translate(
        str.maketrans("+-", "-+")
    )
