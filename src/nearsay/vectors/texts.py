"""Vectors for whole texts: a weighted sum of the words' unit vectors, centred and whitened.

The weights, the centre and the whitening come from the model's own words and counts, so a text's vector
depends on no other text. The constants were tuned on the STS benchmark's development set and on
classifying the twenty newsgroups.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from nearsay.base.arrays import Array, spans, unit
from nearsay.base.errors import InputError, NearsayWarning
from nearsay.base.keys import Key, keys_of
from nearsay.base.workspace import Workspace, one_blas_thread
from nearsay.text.bags import Texts, text_groups
from nearsay.text.settings import TextSettings
from nearsay.vectors.table import Origin, Table

SMOOTHING = 1e-4
"""A word's weight is the root of a / (a + its share of the text), after Arora, Liang and Ma."""
SHRINKAGE = 0.3
"""Whitening adds this share of the mean variance to each direction's, so that it does not blow up noise."""
COMMON_WORDS = 20_000
"""The words that decide the centre and the whitening."""

_NUMBERS_AT_ONCE = 1 << 18


class _Space:
    """What turns the vectors of one table into those of texts."""

    def __init__(self, table: Table) -> None:
        size, dim = table.matrix.shape
        # Imported vectors have no counts, but come in order of frequency, so Zipf's law stands in.
        counts = 1 / np.arange(1, size + 1) if table.counts is None else table.counts
        shares = counts / (counts.sum() or 1)
        self.weights = np.sqrt(SMOOTHING / (SMOOTHING + shares)) * (table.norms > 0)
        self.has_capitals = any(isinstance(key, str) and key != key.lower() for key in table.keys)
        masses = (shares * self.weights)[:COMMON_WORDS]
        masses /= masses.sum() or 1
        centre, moments = np.zeros(dim), np.zeros((dim, dim))
        with one_blas_thread():
            for span in spans(len(masses), 2048):
                scaled = table.units(span) * np.sqrt(masses[span, None], dtype=np.float32)
                centre += np.sqrt(masses[span]) @ scaled
                moments += scaled.T @ scaled
            variances, axes = np.linalg.eigh(moments - np.outer(centre, centre))
        if variances.sum() < 1e-4:  # All words point one way, so centring would leave nothing.
            self.centre, self.whitening = np.zeros(dim), np.eye(dim)
        else:  # It turns back to the model's own axes, and so is as steady as they are.
            scales = (variances / variances.mean() + SHRINKAGE) ** -0.5
            self.centre, self.whitening = centre, axes * scales @ axes.T

    def finish(self, sums: Array, masses: Array) -> Array:
        """Sums of unit vectors, each of weights that add up to its mass. With 64 bits, rounding stays unseen."""
        return (sums - np.outer(masses, self.centre)) @ self.whitening


_SPACES: WeakKeyDictionary[Table, _Space] = WeakKeyDictionary()


def _space(table: Table) -> _Space:
    if table not in _SPACES:
        _SPACES[table] = _Space(table)
    return _SPACES[table]


def _is_cased(table: Table, origin: Origin | None) -> bool:
    """Whether the keys have capitals that no setting explains: they were imported, or came as token lists."""
    return (not origin or (origin.text.lowercase and origin.text.normalizes)) and _space(table).has_capitals


def settings_of(table: Table, origin: Origin | None) -> TextSettings:
    """How to split a text into the table's keys."""
    settings = origin.text if origin else TextSettings()
    return replace(settings, lowercase=False) if _is_cased(table, origin) else settings


def contributions(table: Table, rows: Array) -> Array:
    """What each of some words adds to the vector of a text that holds it once."""
    space = _space(table)
    weights = space.weights[rows]
    return space.finish(table.units(rows) * weights[:, None], weights).astype(np.float32)


def _rows(table: Table, origin: Origin | None, keys: list[Key]) -> Array:
    index, is_cased = table.index, _is_cased(table, origin)

    def other_spelling(key: Key) -> int:
        if isinstance(key, int):
            return index.get(str(key), -1) if table.has_integer_keys else -1
        return index.get(key.lower(), -1) if is_cased else -1

    return np.array([index[key] if key in index else other_spelling(key) for key in keys], np.int64)


def _embed(table: Table, origin: Origin | None, texts: Texts, work: Workspace) -> Iterator[Array]:
    space, rows = _space(table), _rows(table, origin, keys_of(texts.words.to_bytes().tobytes()))
    known = np.flatnonzero(rows >= 0)
    merging = csr_array((np.ones(len(known), np.float32), (known, rows[known])), (len(rows), len(table.keys)))
    counts = texts.counts() @ merging
    counts.sort_indices()  # So a text's words are added in one order, whatever its company.
    counts.data = (1 + np.log(counts.data)) * space.weights.astype(np.float32)[counts.indices]
    masses = counts.sum(axis=1)
    counts.data *= table.inverse_norms[counts.indices]

    def embed(span: slice) -> Array:
        return unit(space.finish(counts[span] @ table.matrix, masses[span])).astype(np.float32)

    step = max(_NUMBERS_AT_ONCE // table.matrix.shape[1], 1)
    with one_blas_thread():
        yield from work.threads_for(64 * _NUMBERS_AT_ONCE, "Embedding").map(embed, spans(len(masses), step))


def text_vector_runs(
    table: Table, origin: Origin | None, texts: Iterable[Any], work: Workspace, wrapped: bool = False
) -> Iterator[Array]:
    """The vectors of any number of texts, in order, some at a time. A text with no known word has zeros."""
    settings, tokenizer = settings_of(table, origin), origin.tokenizer if origin else None
    for group in text_groups(texts, settings, work, tokenizer=tokenizer, wrapped=wrapped):
        yield from _embed(table, origin, group, work)


def warn_of_zeros(count: int, total: int, first: str) -> None:
    if count:
        message = f"No word is known in {count:,} of {total:,} texts, so their vectors are zero. The first is {first}."
        warnings.warn(message, NearsayWarning, stacklevel=4)


def check_texts(texts: Any) -> None:
    """Refuse what would be read as texts, but letter by letter or by its keys."""
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns"):
        raise InputError(
            f"Expected an iterable of texts, such as a list or one column, not a {type(texts).__name__}."
        )


def text_vectors(table: Table, origin: Origin | None, texts: Iterable[Any], work: Workspace) -> Array:
    check_texts(texts)
    none = np.zeros((0, table.matrix.shape[1]), np.float32)
    vectors = np.concatenate([none, *text_vector_runs(table, origin, texts, work)])
    zeros = np.flatnonzero(~vectors.any(axis=1))
    warn_of_zeros(len(zeros), len(vectors), f"at index {zeros[0]}" if len(zeros) else "")
    return vectors
