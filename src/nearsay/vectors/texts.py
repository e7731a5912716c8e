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


def settings_of(table: Table, origin: Origin | None) -> TextSettings:
    if origin:
        return origin.text
    return TextSettings(lowercase=not any(str(key).istitle() for key in table.keys))


def contributions(table: Table, rows: Array) -> Array:
    """What each of some words adds to the vector of a text."""
    # Imported vectors have no counts, but come in order of frequency, so Zipf's law stands in.
    frequencies = 1 / np.arange(1, len(table.keys) + 1) if table.counts is None else table.counts
    weights = _SMOOTHING / (_SMOOTHING + frequencies[rows] / frequencies.sum())
    return table.units(rows) * weights[:, None].astype(np.float32)


def text_vectors(table: Table, origin: Origin | None, texts: Iterable[str]) -> Array:
    if isinstance(texts, str):
        raise InputError("Pass a list of texts, not one string.")
    settings = settings_of(table, origin)
    if settings.tokenizer == "custom":
        raise InputError(
            "This model was trained with your own tokenizer. Pass its tokens to get_mean_vector."
        )
    words, counts = bags(texts, settings, Workspace())
    rows = np.array([table.index.get(word, -1) for word in words.to_list()], np.int64)
    known = np.flatnonzero(rows >= 0)
    return unit(counts[:, known] @ contributions(table, rows[known]))
