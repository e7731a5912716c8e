"""Texts as bags of words."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nearsay.base.workspace import Workspace
from nearsay.text.phrases import join_phrases
from nearsay.text.settings import TextSettings
from nearsay.text.stream import aligned, documents_of
from nearsay.text.vocabulary import Vocabulary


def bags(
    texts: Iterable[str], settings: TextSettings, name: str = "the input", check: bool = False
) -> tuple[Vocabulary, Any]:
    """Some words, and a sparse matrix of their counts with a row for each text, even an empty one."""
    batch = join_phrases(aligned(texts, settings, Workspace(), name, check), settings)
    ids, bounds = documents_of(batch)
    counts = csr_array((np.ones(len(ids), np.float32), ids, bounds), (len(bounds) - 1, len(batch.words)))
    counts = counts.tocsc()  # Turning the matrix sorts it, so repeats of a word come together.
    counts.sum_duplicates()
    return batch.words, counts.tocsr()
