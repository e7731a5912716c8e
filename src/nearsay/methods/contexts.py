"""The kinds of context. Each knows its unit, its planes, how its input is read and what it allows."""

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.keys import RESERVED
from nearsay.base.workspace import Workspace
from nearsay.corpus.intake import TEXT, BasketIntake, Intake, ObservationIntake
from nearsay.corpus.options import Boundary
from nearsay.corpus.pieces import MAX_BASKET
from nearsay.methods.planes import Plane
from nearsay.tally.ledger import Ledger, hash_units
from nearsay.tally.tally import check_total
from nearsay.text.batch import Batch
from nearsay.text.tokens import DOCUMENT, PARAGRAPH
from nearsay.text.vocabulary import Interner, Vocabulary

LABELS = (Plane("near", DOCUMENT, after=(1,)), Plane("label of", DOCUMENT, before=(1,)))
"""Observations arrive as two tokens each: the item, then its context."""

_OF_A_WINDOW = ("window", "weights", "order", "stop_words")
_OF_TEXT = ("tokenizer", "lowercase", "lemmatize", "phrases")


def hash_labels(hashes: Array) -> list[str]:
    """Labels for documents that are known only by a hash."""
    return [f"{RESERVED}#{value:016x}" for value in hashes.tolist()]


def observations_of(
    words: Vocabulary, ids: Array, labels: list[str], documents: Array, counts: Array
) -> Batch:
    """``words[ids[i]]`` stands ``counts[i]`` times in the document ``labels[documents[i]]``."""
    both = Interner(len(words) + len(labels))
    both.add(words)
    label_ids = both.add(Vocabulary.of(labels))
    pairs = np.stack([ids, label_ids[documents]], axis=1, dtype=np.int32, casting="unsafe").ravel()
    return Batch(both.words, pairs, np.tile(np.array([0, DOCUMENT], np.uint8), len(ids)), counts)


class Context:
    """
    Attributes:
        unit: The stretch of input that no context crosses. The ledger has an entry for each.
        planes: What is counted. With none, the method lays its own window over the text.
        is_text: Whether the input is running text, in which spelling and repeats mean something.
        is_ordered: Whether the order of a unit's tokens matters.
        labelled: Whether contexts are labels of their own, and not other words.
        unused: The settings that have no effect on this kind.
        repeats: What ``spectral`` can do with repeated units. The first is the default.
        token_bytes: The memory that counting needs for each token.
    """

    name: str
    unit_name: str
    unit: int = DOCUMENT
    intake: Intake = TEXT
    planes: tuple[Plane, ...] = ()
    is_text: bool = True
    is_ordered: bool = True
    labelled: bool = False
    unused: tuple[str, ...] = ()
    repeats: tuple[str, ...] = ("count",)
    token_bytes: int = 16

    def boundary(self, wrapped: bool) -> Boundary:
        """Where a plain file can be cut without cutting a unit."""
        return "line"

    def prepare(self, batch: Batch, work: Workspace) -> tuple[Batch, Ledger]:
        """The tokens that the planes are laid over, and the ledger of their units."""
        bounds = batch.bounds(self.unit)
        hashes = hash_units(batch, bounds, self.is_ordered, work)
        return self._tokens(batch, bounds, hashes), self._ledger(batch, bounds, hashes)

    def _tokens(self, batch: Batch, bounds: Array, hashes: Array) -> Batch:
        return batch

    def _ledger(self, batch: Batch, bounds: Array, hashes: Array) -> Ledger:
        return Ledger.of(hashes, np.ones(len(hashes), np.int64), np.diff(bounds))


class Window(Context):
    name, unit_name, unit = "window", "paragraph", PARAGRAPH
    repeats = ("damp", "count")

    def boundary(self, wrapped: bool) -> Boundary:
        return "empty line" if wrapped else "line"


class WholeDocument(Context):
    name = unit_name = "document"
    planes, labelled, is_ordered, unused, token_bytes = LABELS, True, False, _OF_A_WINDOW, 40

    def boundary(self, wrapped: bool) -> Boundary:
        return "file" if wrapped else "empty line"

    def _tokens(self, batch: Batch, bounds: Array, hashes: Array) -> Batch:
        """Observations of (word, document). A document's label is the hash of its words."""
        documents = np.arange(len(hashes)).repeat(np.diff(bounds))
        pairs, counts = np.unique(documents << 32 | batch.ids, return_counts=True)
        return observations_of(batch.words, pairs & 0xFFFFFFFF, hash_labels(hashes), pairs >> 32, counts)


class Basket(Context):
    name = unit_name = "basket"
    intake, planes = BasketIntake(), (Plane("near", DOCUMENT, (1,) * MAX_BASKET, (1,) * MAX_BASKET),)
    is_text, is_ordered, unused = False, False, _OF_A_WINDOW + _OF_TEXT


class Observations(Context):
    name, unit_name = "observations", "observation"
    intake, planes, labelled = ObservationIntake(), LABELS, True
    is_text, unused = False, _OF_A_WINDOW + _OF_TEXT

    def _ledger(self, batch: Batch, bounds: Array, hashes: Array) -> Ledger:
        check_total(batch.weights.sum(dtype=np.float64))
        return Ledger.of(hashes, batch.weights, np.ones(len(hashes), np.int64))


CONTEXTS: dict[str, Context] = {
    each.name: each for each in (Window(), WholeDocument(), Basket(), Observations())
}
