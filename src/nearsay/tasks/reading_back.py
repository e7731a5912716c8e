"""Read a model back: the contexts of a word, exact for ``spectral`` and estimated for the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, SettingError, check_choice, check_range
from nearsay.base.keys import Key, keys_of, spell
from nearsay.methods.spectral import Spectral
from nearsay.model.model import Model
from nearsay.text.vocabulary import Vocabulary
from nearsay.vectors.ranking import best


@dataclass(frozen=True)
class Count:
    value: float
    exact: bool


@dataclass(frozen=True)
class SharedContext:
    """A context of two words, how often each had it, and its share of what they have in common."""

    context: Key
    position: str
    first: float
    second: float
    share: float


@dataclass(frozen=True)
class Explanation:
    similarity: float
    exact: bool
    contexts: list[SharedContext]


@dataclass(frozen=True)
class Fillers:
    exact: bool
    words: list[tuple[Key, float]]


def _row(model: Model, key: Key) -> int:
    """Where a word or a context's label stands in the tally, however rare it is."""
    vectors = model.vectors
    rows = model.part.words.find(
        Vocabulary.of([spell(each).replace("\0", " ") for each in vectors.spellings(key)])
    )
    rows = rows[~np.isin(rows, model.state.hidden_rows(model.workspace()))]
    if rows.max(initial=-1) < 0:
        raise vectors.unknown(key)
    return int(rows[rows >= 0][0])


def _contexts(model: Model, key: Key, also: int = 0) -> dict[str, Array]:
    part, method = model.part, model.settings.method
    size = len(part.words) if method.kind.labelled else max(part.reaching(model.settings.min_count), also + 1)
    contexts = method.context_counts(part, _row(model, key), size)
    hidden = model.state.hidden_rows(model.workspace())
    for counts in contexts.values():
        counts[hidden[hidden < len(counts)]] = 0
    return contexts


def _keys(model: Model, rows: Array) -> list[Key]:
    return keys_of(model.part.words.take(rows).to_bytes().tobytes())


def _at(contexts: dict[str, Array], offset: int | None) -> Array | None:
    if offset is None:
        return contexts["near"] if "near" in contexts else sum(contexts.values())  # type: ignore[return-value]
    return contexts.get(f"{offset:+}")


def cooccurrence(model: Model, word: Key, context: Key, offset: int | None = None) -> Count:
    """How often ``context`` stood near ``word``, or exactly ``offset`` places after it.

    Within a weighted window, a word counts 1 when adjacent and less when further away.
    """
    row = _row(model, context)
    contexts = _contexts(model, word, also=row)
    if (counts := _at(contexts, offset)) is None:
        raise SettingError(f"This model does not record offset {offset}. It records: {', '.join(contexts)}.")
    return Count(float(counts[row]), model.settings.method.has_exact_counts)


def fill_in(model: Model, pattern: str, topn: int = 10) -> Fillers:
    """The words that fit the ``?`` in a pattern such as ``"martin luther ?"``, with their counts.

    A model holds pairs, so a count is that of the pair beside the blank. The order is by how far
    a word's pairs with all the words of the pattern exceed chance.
    """
    check_range("topn", topn, 1, 2**31)
    words = pattern.split()
    if words.count("?") != 1 or len(words) < 2:
        raise InputError(
            f'A pattern is words and one "?" with spaces between, such as "martin luther ?", not "{pattern}".'
        )
    blank, part, beside, evidence = words.index("?"), model.part, [], []
    for place, word in enumerate(words):
        if place == blank:
            continue
        contexts, offset = _contexts(model, word), blank - place
        counts = contexts.get(f"{offset:+}", contexts.get("after" if offset > 0 else "before"))
        if abs(offset) == 1:
            if counts is None:
                raise SettingError("This model records no word order. With ri, train with --order position.")
            beside.append(counts)
        if (counts := contexts.get("near") if counts is None else counts) is not None:
            chance = (
                max(counts.sum(), part.counts[_row(model, word)]) * part.counts[: len(counts)] / part.tokens
            )
            evidence.append(counts * np.log(np.maximum(counts / chance, 1)))
    pairs = np.min(beside, axis=0)
    rows, _ = best(np.where(pairs > 0, np.sum(evidence, axis=0), -np.inf), topn)
    fits = list(zip(_keys(model, rows), pairs[rows].tolist(), strict=True))
    return Fillers(model.settings.method.has_exact_counts, fits)


def explain(model: Model, first: Key, second: Key, topn: int = 15) -> Explanation:
    """The contexts that two words share more than chance would have it, the most telling first."""
    check_range("topn", topn, 1, 2**31)
    similarity = model.vectors.similarity(first, second)
    both, part = [_contexts(model, first), _contexts(model, second)], model.part
    positions = [each for each in both[0] if each != "label of"]
    counts = [np.stack([contexts[each] for each in positions]) for contexts in both]
    size = counts[0].shape[1]
    uses = part.uses - part.counts if model.settings.method.kind.labelled else part.uses
    frequency = np.maximum(uses[:size], 1).astype(np.float64)

    def salience(observed: Array) -> Array:
        """Root counts above their expectation, on the scale that the spectral read-out uses."""
        expected = observed.sum(axis=1, keepdims=True) * frequency / frequency.sum()
        return (np.maximum(np.sqrt(observed) - np.sqrt(expected), 0) / frequency**0.25).ravel()

    overlap = salience(counts[0]) * salience(counts[1])
    cells, shares = best(overlap / (overlap.sum() or 1), topn)
    planes, rows = np.divmod(cells[shares > 0], size)
    shared = [
        SharedContext(
            key, positions[plane], float(counts[0][plane, row]), float(counts[1][plane, row]), float(share)
        )
        for key, plane, row, share in zip(_keys(model, rows), planes, rows, shares, strict=False)
    ]
    return Explanation(similarity, model.settings.method.has_exact_counts, shared)


def context_matrix(model: Model, position: str = "near") -> tuple[Any, list[Key], list[Key]]:
    """The co-occurrence matrix, as a SciPy CSR array of integers, with its row and column keys.

    It is what Random Indexing gives with unary index vectors, and is the tally of ``spectral``.
    ``position`` is ``near``, or for a window an offset such as ``+1``.
    """
    method, part = model.settings.method, model.part
    if not isinstance(method, Spectral):
        raise SettingError(f"Only spectral keeps exact counts, and this model is {method.name}.")
    check_choice("position", position, [plane.name for plane in method.planes if plane.name != "label of"])
    hidden = model.state.hidden_rows(model.workspace())
    rows = columns = np.setdiff1d(np.arange(part.reaching(1)), hidden)
    if method.kind.labelled:
        columns = np.setdiff1d(np.flatnonzero(part.uses > part.counts), hidden)
    return method.matrix(part, rows, position)[:, columns], _keys(model, rows), _keys(model, columns)
