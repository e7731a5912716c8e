"""Recommend items from the counts of a model of baskets, by EASE.

From Steck, "Embarrassingly Shallow Autoencoders for Sparse Data". With G the counts of items that
share a basket and P = (G + ridge)⁻¹, item j scores −Σ P[i, j] / P[j, j] over the given items i.
P is dense, so in a large catalogue it covers only the given items and those most tied to them.
The constants were tuned on the Online Retail invoices, and checked on Amazon's beauty reviews.
"""

import warnings
from collections.abc import Iterable
from numbers import Integral

import numpy as np
from scipy.linalg import lapack

from nearsay.base.arrays import Array, offsets_of, spans_by_cost
from nearsay.base.errors import InputError, NearsayWarning, SettingError, UnknownWordError, check_range
from nearsay.base.keys import Key, integer_of, keys_of, spell
from nearsay.base.listing import listed
from nearsay.base.locks import cached_property
from nearsay.base.workspace import Workspace, one_blas_thread
from nearsay.methods.contexts import Basket
from nearsay.methods.spectral import Spectral
from nearsay.model.model import Model
from nearsay.model.state import State
from nearsay.text.vocabulary import Vocabulary
from nearsay.vectors.ranking import best

WHOLE_CATALOGUE = 5000
"""Up to this many items, P covers them all and is worked out once."""
NEIGHBOURHOOD = 1000
"""In a larger catalogue, how many items join the given ones."""
RIDGE, RIDGE_A_COUNT = 20, 0.02
"""The part that grows with an item's count also keeps G well enough conditioned for 32 bits."""
SHARPENING = 0.3
"""This share of each count is scaled by the two items' cosine, which quiets the pairs that meet only in
huge baskets. By Schur's product theorem G stays positive definite."""
TIE_POWER = 0.45
"""An item's tie to the given ones is its chance beside them, over its count to this power."""
POPULARITY_POWER = 0.1
"""Scores fall with an item's count, to this power."""

_BYTES_AT_ONCE = 1 << 19


class _Catalogue:
    """The items of one sum of baskets."""

    def __init__(self, state: State, work: Workspace) -> None:
        method = state.settings.method
        if not (isinstance(method, Spectral) and isinstance(method.kind, Basket)):
            raise SettingError(
                f"Recommending needs exact counts of baskets, and this is a {method.name} model with "
                f"context {method.context}. Train with --context basket and the default method."
            )
        self.method, self.part = method, state.part(work)
        self.is_visible = np.ones(len(self.part.words), bool)
        self.is_visible[state.hidden_rows(work)] = False
        self.is_offered = np.zeros(len(self.part.words), bool)
        self.is_offered[state.shown_rows(work)] = True
        self.damping = (self.part.counts / self.part.counts[:1]) ** -POPULARITY_POWER
        self.whole: Array | None = None

    def find(self, items: list[Key]) -> Array:
        """Each item's row, or -1. The id 17 is also "17"."""
        rows = np.full(len(items), -1, np.int64)
        for keys in (list(map(_other_spelling, items)), items):
            found = self.part.words.find(Vocabulary.of([spell(key).replace("\0", " ") for key in keys]))
            rows = np.where(found >= 0, found, rows)
        return np.where(self.is_visible[rows], rows, -1) if len(self.is_visible) else rows

    def keys(self, rows: Array) -> list[Key]:
        return keys_of(self.part.words.take(rows).to_bytes().tobytes())

    @cached_property
    def by_folded(self) -> dict[str, Key]:
        """The most frequent item of each spelling, whatever its case and spaces."""
        return {_folded(key): key for key in self.keys(np.flatnonzero(self.is_offered)[::-1])}

    def _bands(self, rows: Array) -> list[slice]:
        offsets = self.part.rows.offsets
        return spans_by_cost(offsets_of(offsets[rows + 1] - offsets[rows] + 4 * len(rows)), _BYTES_AT_ONCE)

    def _neighbourhood(self, given: Array, work: Workspace) -> Array:
        """The given items, and those most tied to them."""

        def chances(span: slice) -> Array:
            rows = given[span]
            return 1 / (self.part.counts[rows] + RIDGE) @ self.method.matrix(self.part, rows, "near")

        ties = sum(work.map(chances, self._bands(given))) / (self.part.counts + 5) ** TIE_POWER
        ties[~self.is_offered | (ties == 0)] = -np.inf
        return np.union1d(given, best(ties, NEIGHBOURHOOD, given.tolist()).rows)

    def _precision(self, rows: Array, work: Workspace) -> Array:
        """P for some items."""
        work.claim(4 * len(rows) ** 2 + 32 * _BYTES_AT_ONCE, f"Recommending among {len(rows):,} items")
        gram, bands = np.empty((len(rows), len(rows)), np.float32), self._bands(rows)

        def fill(span: slice) -> None:
            gram[span] = self.method.matrix(self.part, rows[span], "near")[:, rows].toarray()

        work.run(fill, bands)
        # The tally pairs an item with its repeats in a basket, but not with itself.
        own = gram.diagonal() + self.part.counts[rows].astype(np.float32)

        def sharpen(span: slice) -> None:
            gram[span] *= 1 - SHARPENING + SHARPENING * gram[span] / np.sqrt(np.outer(own[span], own))

        work.run(sharpen, bands)
        np.fill_diagonal(gram, (1 + RIDGE_A_COUNT) * own + RIDGE)
        with one_blas_thread():
            factor, _ = lapack.spotrf(gram.T, lower=True, overwrite_a=True)
            upper = lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
        for span in bands:
            upper[span, : span.start] = upper[: span.start, span].T
            upper[span, span] += np.triu(upper[span, span], 1).T
        return upper

    def scores(self, given: Array, work: Workspace) -> Array:
        """Every item's score for some distinct rows, rising. An item that P does not cover has 0."""
        rows, scores = np.flatnonzero(self.is_visible), np.zeros(len(self.is_visible))
        if len(rows) > WHOLE_CATALOGUE:
            rows = self._neighbourhood(given, work)
            precision = self._precision(rows, work)
        elif self.whole is None:
            precision = self.whole = self._precision(rows, work)
        else:
            precision = self.whole
        scores[rows] -= precision[np.searchsorted(rows, given)].sum(axis=0) / precision.diagonal()
        return np.where(self.is_offered, scores * self.damping, -np.inf)


def _folded(item: Key) -> str:
    return "".join(str(item).casefold().split())


def _other_spelling(item: Key) -> Key:
    return _as_id(item) if isinstance(item, str) else str(item)


def _as_id(item: Key) -> Key:
    number = integer_of(item) if isinstance(item, str) else None
    return item if number is None else number


def recommend(model: Model, items: Key | Iterable[Key], topn: int = 10) -> list[tuple[Key, float]]:
    """The items most likely to join a basket that holds ``items``, with their scores, best first.

    No given item is among them, nor any that is excluded or too rare to have a vector. Unknown items
    draw a warning, or ``UnknownWordError`` if all are. Ids come back as integers if they were given so.
    """
    check_range("topn", topn, 1, 2**31)
    basket: list[Key] = [items] if isinstance(items, str | Integral) else list(items)  # type: ignore[arg-type]
    if not basket:
        raise InputError("A recommendation needs at least one item.")
    if not isinstance(model, Model):
        raise InputError(
            "Recommending needs the counts that a model holds. Pass the model, as from nearsay.load."
        )
    state, work = model.state, model.workspace()
    if "catalogue" not in state.derived:
        state.derived["catalogue"] = _Catalogue(state, work)
    catalogue = state.derived["catalogue"]
    rows = catalogue.find(basket)
    if unknown := [item for item, row in zip(basket, rows, strict=True) if row < 0]:
        meant = [catalogue.by_folded[each] for each in map(_folded, unknown) if each in catalogue.by_folded]
        lack, hint = (
            f"The model has no item {listed(unknown)}",
            f" Did you mean {listed(meant)}?" if meant else "",
        )
        if len(unknown) == len(basket):
            raise UnknownWordError(f"{lack}. Give at least one that was in a basket.{hint}")
        warnings.warn(f"{lack}, so only the rest count.{hint}", NearsayWarning, stacklevel=2)
    given = np.unique(rows[rows >= 0])
    found = best(catalogue.scores(given, work), topn, given.tolist())
    keys = catalogue.keys(found.rows)
    if all(isinstance(item, Integral) for item in basket):
        keys = list(map(_as_id, keys))
    return list(zip(keys, found.scores.tolist(), strict=True))
