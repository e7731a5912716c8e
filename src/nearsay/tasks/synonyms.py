"""Candidates for a search engine's synonym list.

A cosine cannot tell synonyms from opposites and siblings, since all share their contexts. The exact
counts can: a writer picks one synonym, but puts "north" beside "south".
"""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array, offsets_of, spans_by_cost
from nearsay.base.errors import NearsayWarning, check_choice, check_range
from nearsay.base.keys import Key
from nearsay.base.listing import listed
from nearsay.methods.spectral import Spectral
from nearsay.model.live import StateVectors
from nearsay.model.model import Model
from nearsay.tasks.review import KINDS, Pair
from nearsay.tasks.sources import length_of, size_of, vectors_of
from nearsay.text.settings import word_list
from nearsay.text.stopwords import WITH_CONTRACTIONS
from nearsay.vectors import batches
from nearsay.vectors.forms import are_forms
from nearsay.vectors.keyed import Vectors
from nearsay.vectors.table import Table

# Tuned against WordNet, on the first three 100 MB parts of Wikipedia.
_DENSITY_OF = 10  # Neighbours.
_MARGIN_WEIGHT, _MEETING_WEIGHT = 13, 1.45
_MARGIN_WEIGHT_ALONE, _AMPLE_COUNT = 3, 170  # For vectors that come with no counts of pairs.
_SPARE = 10  # Neighbours past ``topn``, since a word's own forms take the first places.
_SPARE_FOR_A_SEED = 30

_TOKENS_AT_ONCE = 1 << 14
_BYTES_A_THREAD = 24 << 20
_BYTES_A_CANDIDATE, _BYTES_A_SPELLING = 130, 1200
_FORMS_AMONG = 100_000  # Rarer words add little to the rules of word forms.
_NUMBER = re.compile(
    r".*\d.*|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen(th)?"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)t(y|ieth|ies)|(hundred|thousand|[mb]illion|trillion)(s|th)?"
    r"|first|second|(third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth)s?|(?=..)x{0,3}(ix|iv|v?i{0,3})",
    re.IGNORECASE,
)


class _Near(NamedTuple):
    """Each of some words' nearest ``rows``, with their ``cosines``."""

    rows: Array
    cosines: Array

    @property
    def density(self) -> Array:
        return self.cosines[:, :_DENSITY_OF].mean(axis=1)


def _nearest(vectors: Vectors, rows: Array, count: int, words: int) -> _Near:
    rankings = batches.neighbours(vectors.table, rows, count, vectors.workspace(), words)
    found, cosines = [each.rows for each in rankings], [each.scores for each in rankings]
    return _Near(
        np.array(found, np.int64).reshape(-1, count), np.array(cosines, np.float32).reshape(-1, count)
    )


def _is_plain(key: Key) -> bool:
    """Whether a word is no stop word, single letter or bare number."""
    word = str(key)
    return not (word.lower() in WITH_CONTRACTIONS or (len(word) == 1 and word.isascii())) and any(
        map(str.isalpha, word)
    )


def _seed_rows(vectors: Vectors, seeds: Iterable[Key] | Path) -> Array:
    """The rows of the seeds. A query of several words that is no phrase of the model stands for each."""
    if isinstance(seeds, Path):
        seeds = word_list("seeds", seeds)
    wanted: list[Key] = []
    for entry in [seeds] if isinstance(seeds, str) else seeds:
        if isinstance(entry, str) and entry not in vectors and len(entry.split()) > 1:
            wanted += filter(
                _is_plain, vectors.origin.text.read(entry)[0] if vectors.origin else entry.split()
            )
        else:
            wanted.append(entry)
    unknown = list(dict.fromkeys(word for word in wanted if word not in vectors))
    rows = {vectors.get_index(word) for word in wanted if word in vectors}
    if unknown and not rows:
        raise vectors.unknown(unknown[0])
    if unknown:
        warnings.warn(
            f"These seeds have no vector, and were left out: {listed(unknown)}.", NearsayWarning, stacklevel=3
        )
    return np.array(sorted(rows), np.int64)


def _times_together(vectors: Vectors, first: Array, second: Array) -> Array | None:
    """How often each pair of words stood near each other, if the vectors come with exact counts."""
    if not isinstance(vectors, StateVectors):
        return None
    method, work = vectors.state.settings.method, vectors.workspace()
    if not isinstance(method, Spectral) or method.kind.labelled:
        return None
    part, shown = vectors.state.part(work), vectors.state.shown_rows(work)
    # Either word's row has the count, and the rarer word's is the shorter.
    rarer, other = shown[np.maximum(first, second)], shown[np.minimum(first, second)]
    rows, places = np.unique(rarer, return_inverse=True)
    together = np.zeros(len(first))

    def read(span: slice) -> None:
        own = np.flatnonzero((span.start <= places) & (places < span.stop))
        together[own] = method.matrix(part, rows[span], "near")[places[own] - span.start, other[own]]

    work.run(read, spans_by_cost(offsets_of(part.counts[rows]), _TOKENS_AT_ONCE))
    return together / next(plane.top_weight for plane in method.planes if plane.name == "near")


def _scores(vectors: Vectors, first: Array, second: Array, margins: Array) -> Array:
    """A cosine's margin over both neighbourhoods, plus how frequent the words are, less how often they meet."""
    table, together = vectors.table, _times_together(vectors, first, second)
    if table.counts is None:  # Imported vectors come in order of frequency, so Zipf's law stands in.
        counts = 5 * len(table.keys) / np.sqrt((first + 1.0) * (second + 1.0))
    else:
        counts = np.sqrt(table.counts[first].astype(np.float64) * table.counts[second])
    if together is None:
        return _MARGIN_WEIGHT_ALONE * margins - np.log(1 / _AMPLE_COUNT + 1 / counts)
    return _MARGIN_WEIGHT * margins + np.log(counts) - _MEETING_WEIGHT * np.log1p(together)


def _first_of_each_kind(wanted: Array, is_form: Array, topn: int) -> Array:
    """The first ``topn`` that are wanted in each row, among forms and among other words."""
    places = np.where(is_form, (wanted & is_form).cumsum(axis=1), (wanted & ~is_form).cumsum(axis=1))
    return wanted & (places <= topn)


def _mutual(table: Table, first: Array, second: Array, is_near: Array, topn: int) -> tuple[Array, Array]:
    """Which neighbours are close both ways, each pair once, and which are forms of one word.

    Row ``i`` of ``second`` holds the neighbours of ``first[i, 0]``, the nearest first.
    """
    # Asking about forms takes time, so leave out the pairs that cannot be listed.
    forth = np.flatnonzero(is_near & (first < second))
    _, mutual, back = np.intersect1d(
        (first << 32 | second).flat[forth],
        (second << 32 | first).ravel(),
        assume_unique=True,
        return_indices=True,
    )
    forth = forth[mutual]
    is_form, chosen = np.zeros((2, *first.shape), bool)
    is_form.flat[forth] = is_form.flat[back] = are_forms(table, first.flat[forth], second.flat[forth])
    is_close = _first_of_each_kind(np.ones(first.shape, bool), is_form, topn)
    chosen.flat[forth] = is_close.flat[forth] & is_close.flat[back]
    return chosen, is_form


def _best_for_seeds(first: Array, second: Array, scores: Array, is_form: Array, topn: int) -> Array:
    """Each seed's ``topn`` best of each kind. Two seeds that choose each other make one pair."""
    order = np.argsort(-scores, axis=1, kind="stable")
    wanted, kinds = (np.take_along_axis(each, order, axis=1) for each in (scores > -np.inf, is_form))
    chosen = np.empty(first.shape, bool)
    np.put_along_axis(chosen, order, _first_of_each_kind(wanted, kinds, topn), axis=1)
    return chosen & ((first < second) | ~np.isin(second << 32 | first, (first << 32 | second)[chosen]))


def _may_pair(first: Key, second: Key, is_seed: bool) -> bool:
    if _NUMBER.fullmatch(str(first)) and _NUMBER.fullmatch(str(second)):
        return False
    return (is_seed or _is_plain(first)) and _is_plain(second)


def _pairs(
    table: Table, first: Array, second: Array, scores: Array, cosines: Array, is_form: Array
) -> list[Pair]:
    keys, counts = table.keys, [None] * len(table.keys) if table.counts is None else table.counts.tolist()
    columns = (column.tolist() for column in (first, second, scores, cosines, is_form))
    pairs = [
        Pair.of(keys[a], keys[b], score, cosine, (counts[a], counts[b]), "forms" if form else "synonyms")
        for a, b, score, cosine, form in zip(*columns, strict=True)
    ]
    return sorted(pairs, key=lambda pair: -pair.score)


def synonyms(
    source: Model | Vectors,
    seeds: Iterable[Key] | Path | None = None,
    *,
    kind: str = "synonyms",
    topn: int = 3,
    threshold: float = 0.4,
    words: int = 30_000,
    threads: int | None = None,
    memory: int | str | None = None,
) -> list[Pair]:
    """Pairs in which each word is among the other's ``topn`` nearest, the likeliest synonyms first.

    Args:
        source: A model or its ``vectors``. Vectors from a file lack the counts that set opposites apart.
        seeds: Words, or a file with one a line. Each is listed with its ``topn`` best, mutual or not.
        kind: ``synonyms``, ``forms`` of one word, or ``all``.
        threshold: The lowest cosine.
        words: How many of the most frequent words take part.
    """
    check_choice("kind", kind, (*KINDS, "all"))
    check_range("topn", topn, 1, 1000)
    check_range("threshold", threshold, -1, 1, whole=False)
    check_range("words", words, 2, 2**31)
    vectors = vectors_of(source, threads, memory)
    work = vectors.workspace()
    length = length_of(vectors)
    candidates = min(words, length) * (topn + _SPARE) if seeds is None else 0
    scratch = _BYTES_A_CANDIDATE * candidates + _BYTES_A_SPELLING * min(length, max(words, _FORMS_AMONG))
    work.claim(size_of(vectors) + scratch + work.threads * _BYTES_A_THREAD, "Finding synonyms")
    table, are_seeds = vectors.table, seeds is not None
    size = min(words, len(table.keys))
    rows = np.arange(size) if seeds is None else _seed_rows(vectors, seeds)
    if size < 2 or not len(rows):
        return []
    count = min(topn + (_SPARE_FOR_A_SEED if are_seeds else _SPARE), size - 1)
    near = _nearest(vectors, rows, count, size)
    first, second = np.broadcast_arrays(rows[:, None], near.rows)
    frequent = table.first(max(size, _FORMS_AMONG, rows[-1] + 1))
    chosen = near.cosines >= threshold
    if are_seeds:
        is_form = are_forms(frequent, first.ravel(), second.ravel()).reshape(first.shape)
    else:
        chosen, is_form = _mutual(frequent, first, second, chosen, topn)
    if kind != "all":
        chosen &= is_form == (kind == "forms")
    if not table.has_integer_keys:  # Ids are no numbers.
        ends = zip(first[chosen].tolist(), second[chosen].tolist(), strict=True)
        chosen[chosen] = [_may_pair(table.keys[a], table.keys[b], are_seeds) for a, b in ends]
    density, others = np.zeros(len(table.keys)), np.setdiff1d(second[chosen], rows)
    density[rows], density[others] = (
        near.density,
        _nearest(vectors, others, min(count, _DENSITY_OF), size).density,
    )
    scores, margins = np.full(first.shape, -np.inf), near.cosines - (density[first] + density[second]) / 2
    scores[chosen] = _scores(vectors, first[chosen], second[chosen], margins[chosen])
    if are_seeds:
        chosen = _best_for_seeds(first, second, scores, is_form, topn)
    return _pairs(table, *(column[chosen] for column in (first, second, scores, near.cosines, is_form)))
