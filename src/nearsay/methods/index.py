"""The method of a search index: ``spectral``, whose contexts are documents with an id and a title.

Both are spelled in the document's label. So they are part of the sum, and go when the document goes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import orjson

from nearsay.base.arrays import Array
from nearsay.base.errors import SettingError, check_choice
from nearsay.base.keys import RESERVED
from nearsay.base.workspace import Workspace
from nearsay.corpus.intake import Intake
from nearsay.corpus.options import Reading
from nearsay.methods.contexts import Context, WholeDocument
from nearsay.methods.method import read_out_setting
from nearsay.methods.spectral import Spectral
from nearsay.tally.ledger import Ledger, hash_units
from nearsay.tally.part import Part
from nearsay.text.batch import Batch
from nearsay.text.stems import STEMMERS


class Label(NamedTuple):
    id: str
    title: str

    def spelled(self) -> str:
        return RESERVED + orjson.dumps(tuple(self)).decode()


def label_rows(part: Part) -> Array:
    """Where the documents stand in the tally. They never occur as words, and so come last."""
    return np.arange(part.reaching(1), len(part.words))


def labels(part: Part, rows: Array) -> list[Label]:
    return [Label(*orjson.loads(word[1:])) for word in part.words.take(rows).to_list()]


class _NoStream(Intake):
    def check(self, reading: Reading) -> None:
        raise SettingError("To make an index, run nearsay index, or call nearsay.index in Python.")


class _Identified(WholeDocument):
    """Its batches come as observations, one document after another."""

    intake = _NoStream()

    def prepare(self, batch: Batch, work: Workspace) -> tuple[Batch, Ledger]:
        pairs = hash_units(batch, batch.bounds(self.unit), True, work) * batch.weights.astype(np.uint64)
        firsts = np.flatnonzero(np.diff(batch.ids[1::2], prepend=-1))
        hashes, lengths = np.add.reduceat(pairs, firsts), np.add.reduceat(batch.weights, firsts)
        return batch, Ledger.of(hashes, np.ones(len(firsts), np.int64), lengths)


@dataclass(frozen=True)
class Indexing(Spectral):
    """
    Attributes:
        stemmer: The language whose stems join the forms of a word, or ``none``. With ``auto`` it is the
            one that joins the most of the frequent words.
    """

    name = "index"
    needs_vectors = False
    contexts_allowed = (WholeDocument.name,)  # type: ignore[assignment]

    dim: int = read_out_setting(240)  # With the spare columns, that fills whole panels.
    context: str = WholeDocument.name
    ngrams: bool | None = read_out_setting(False)
    stemmer: str = read_out_setting("auto")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("stemmer", self.stemmer, STEMMERS)

    @property
    def kind(self) -> Context:
        return _Identified()
