"""Vectors for whole texts."""

from collections.abc import Iterable

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.text.bags import bags
from nearsay.text.settings import TextSettings
from nearsay.vectors.table import Origin, Table

# A word's weight is a / (a + its share of the text): the smooth inverse frequency of Arora et al.
_SMOOTHING = 1e-3


def text_vectors(table: Table, origin: Origin | None, texts: Iterable[str]) -> Array:
    if isinstance(texts, str):
        raise InputError("Pass a list of texts, not one string.")
    settings = (
        origin.text if origin else TextSettings(lowercase=not any(str(key).istitle() for key in table.keys))
    )
    if settings.tokenizer == "custom":
        raise InputError(
            "This model was trained with your own tokenizer. Pass its tokens to get_mean_vector."
        )
    words, counts = bags(texts, settings, Workspace())
    rows = np.array([table.index.get(word, -1) for word in words.to_list()], np.int64)
    known = np.flatnonzero(rows >= 0)
    # Imported vectors have no counts, but come in order of frequency, so Zipf's law stands in.
    frequencies = 1 / np.arange(1, len(table.keys) + 1) if table.counts is None else table.counts
    weights = _SMOOTHING / (_SMOOTHING + frequencies[rows[known]] / frequencies.sum())
    weighted = table.units(rows[known]) * weights[:, None].astype(np.float32)
    return unit(counts[:, known] @ weighted)
