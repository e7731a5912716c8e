"""The kinds of context that ``spectral`` and ``ri`` can count."""

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.keys import RESERVED
from nearsay.corpus.pieces import MAX_BASKET
from nearsay.methods.planes import Plane
from nearsay.text.batch import Batch
from nearsay.text.tokens import DOCUMENT
from nearsay.text.vocabulary import Interner, Vocabulary

CONTEXTS = ("window", "document", "basket", "observations")

BASKET = (Plane("near", DOCUMENT, (1,) * MAX_BASKET, (1,) * MAX_BASKET),)
LABELS = (Plane("near", DOCUMENT, after=(1,)), Plane("label of", DOCUMENT, before=(1,)))
"""Observations arrive as two tokens each: the item, then its context."""


def observe_documents(batch: Batch, bounds: Array, hashes: Array) -> Batch:
    """The batch as observations of (word, document). A document's label is the hash of its words."""
    words = Interner(len(batch.words) + len(hashes))
    words.add(batch.words)
    labels = words.add(Vocabulary.of([f"{RESERVED}#{value:016x}" for value in hashes.tolist()]))
    pairs, counts = np.unique(
        labels.astype(np.int64).repeat(np.diff(bounds)) << 32 | batch.ids, return_counts=True
    )
    ids = np.stack([pairs & 0xFFFFFFFF, pairs >> 32], axis=1, dtype=np.int32, casting="unsafe").ravel()
    return Batch(words.words, ids, np.tile(np.array([0, DOCUMENT], np.uint8), len(pairs)), counts)
