"""Translations from line-aligned text, by Random Indexing.

Each aligned pair of lines is a context with one index vector, which the words of both lines share.
The index vectors are unary, so the cosine of two words' context vectors is exact. Then the words
of each pair compete: an occurrence counts toward a translation only as far as neither word has a
better partner in that pair. That removes words that merely travel with the right one.
"""

import os
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import uint64
from scipy.sparse import csr_array

from nearsay.base.arrays import Array, offsets_of, spans, spans_by_cost
from nearsay.base.errors import InputError, check_choice, check_range
from nearsay.base.jit import inline, kernel
from nearsay.base.output import PathLike
from nearsay.base.workspace import Workspace
from nearsay.corpus.records import read_lines
from nearsay.text.bags import text_groups
from nearsay.text.settings import DEFAULT_TOKENIZER, TOKENIZERS, TextSettings
from nearsay.text.vocabulary import Interner, Vocabulary
from nearsay.vectors.ranking import best

MAX_LINE_WORDS = 2000
_ROUNDS = 4  # Tuned on Europarl, German to English.
_PAIRS_AT_ONCE = 1 << 18
_MOST_LINE_SPANS = 8  # Each passes over all the pairs.
_BYTES_A_PLACE, _BYTES_A_PAIR, _BYTES_A_RESULT = 24, 8, 300
_BYTES_IN_ALL = 130  # For each word of one text, with its translation and its pairs. Measured on Europarl.
_BYTES_TO_START = 64 << 20  # The kernels, and a group of lines.
_TINY = 1e-30


class _Lists(NamedTuple):
    """List ``i`` is ``items[starts[i] : starts[i + 1]]``."""

    starts: Array
    items: Array


class _Side(NamedTuple):
    """One language: its words, the most frequent first, and the different words on each line."""

    name: str
    words: Vocabulary
    counts: Array
    lines: _Lists


class _Text(NamedTuple):
    """The lines of each source word, the target words in each line, and how many lines each target has."""

    lines_of: _Lists
    targets_in: _Lists
    target_lines: Array


class _Pairs(NamedTuple):
    """For each source word, the targets that share a line with it, and a score for each such pair."""

    targets_of: _Lists
    scores: Array


@inline
def _places(lists: _Lists, i: int) -> range:
    return range(uint64(lists.starts[uint64(i)]), uint64(lists.starts[uint64(i + 1)]))


@inline
def _norm(text: _Text, word: int, target: int) -> float:
    return np.sqrt(float(len(_places(text.lines_of, word))) * text.target_lines[target])


@kernel
def _count_targets(text: _Text, first: int, stop: int, met_by: Array, sizes: Array) -> None:
    for word in range(first, stop):
        for at in _places(text.lines_of, word):
            for place in _places(text.targets_in, text.lines_of.items[at]):
                target = uint64(text.targets_in.items[place])
                sizes[word] += met_by[target] != word
                met_by[target] = word


@kernel
def _cosines(text: _Text, pairs: _Pairs, first: int, stop: int, together: Array) -> None:
    """List each word's targets, with the cosine of the two words' sets of lines."""
    for word in range(first, stop):
        end = pairs.targets_of.starts[word]
        for at in _places(text.lines_of, word):
            for place in _places(text.targets_in, text.lines_of.items[at]):
                target = uint64(text.targets_in.items[place])
                if not together[target]:
                    pairs.targets_of.items[end] = target
                    end += 1
                together[target] += 1
        for pair in _places(pairs.targets_of, word):
            target = uint64(pairs.targets_of.items[pair])
            pairs.scores[pair], together[target] = together[target] / _norm(text, word, target), 0


@kernel
def _sum_rivals(
    text: _Text, pairs: _Pairs, first_line: int, stop_line: int, own: Array, rivals: Array
) -> None:
    """For each target word in these lines, sum its scores with the line's source words."""
    for word in range(len(pairs.targets_of.starts) - 1):
        for pair in _places(pairs.targets_of, word):
            own[uint64(pairs.targets_of.items[pair])] = pairs.scores[pair]
        for at in _places(text.lines_of, word):
            if first_line <= text.lines_of.items[at] < stop_line:
                for place in _places(text.targets_in, text.lines_of.items[at]):
                    rivals[place] += own[uint64(text.targets_in.items[place])]


@kernel
def _compete(
    text: _Text, pairs: _Pairs, first: int, stop: int, rivals: Array, own: Array, won: Array
) -> None:
    """Replace each pair's score by the sum, over lines, of its shares of both its words' scores."""
    for word in range(first, stop):
        for pair in _places(pairs.targets_of, word):
            target = uint64(pairs.targets_of.items[pair])
            own[target], won[target] = pairs.scores[pair], 0
        for at in _places(text.lines_of, word):
            places, total = _places(text.targets_in, text.lines_of.items[at]), _TINY
            for place in places:
                total += own[uint64(text.targets_in.items[place])]
            for place in places:
                target = uint64(text.targets_in.items[place])
                won[target] += own[target] / np.sqrt(total * (rivals[place] + _TINY))
        for pair in _places(pairs.targets_of, word):
            target = uint64(pairs.targets_of.items[pair])
            pairs.scores[pair] = won[target] / _norm(text, word, target)


def _read(
    text: PathLike | Iterable[str], side: str, encoding: str, settings: TextSettings, work: Workspace
) -> _Side:
    name = f"the {side}"
    if isinstance(text, str | os.PathLike):
        name, text = os.fspath(text), (line for _, _, line in read_lines(text, encoding))
    known, counts = Interner(), np.zeros(0)
    items, sizes = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    for group in (groups := text_groups(text, settings, work, name=name, check=True)):
        ids, bags = known.add(group.words), group.counts()
        counts = np.pad(counts, (0, known.size - len(counts))) + np.bincount(
            ids[group.ids], minlength=known.size
        )
        items.append(ids[bags.indices])
        sizes.append(np.diff(bags.indptr))
        if work.limit and _BYTES_A_PLACE * (places := sum(map(len, items))) > work.room():
            # Count the rest, to give the size that the whole job needs.
            work.claim(_BYTES_IN_ALL * (places + sum(len(rest.ids) for rest in groups)), "This lexicon")
    lengths = np.concatenate(sizes)
    if lengths.max(initial=0) > MAX_LINE_WORDS:
        raise InputError(
            f"{name}, line {lengths.argmax() + 1}, holds {lengths.max():,} different words, and the limit is "
            f"{MAX_LINE_WORDS:,}. Align the texts by sentence or paragraph."
        )
    # In this order, neither ties nor rounding depend on where the groups were cut.
    order = np.lexsort((known.words.hashes, -counts))
    lines = _Lists(offsets_of(lengths), order.argsort().astype(np.int32)[np.concatenate(items)])
    return _Side(
        name, known.words.take(order), counts[order], _turned(_turned(lines, len(order)), len(lengths))
    )


def _turned(lists: _Lists, size: int) -> _Lists:
    """For each of ``size`` items, the lists that hold it, rising."""
    shape = (len(lists.starts) - 1, size)
    turned = csr_array((np.ones(len(lists.items), np.int8), lists.items, lists.starts), shape).tocsc()
    return _Lists(turned.indptr.astype(np.int64), turned.indices.astype(np.int32))


def _score(source: _Side, target: _Side, results: int, work: Workspace) -> _Pairs:
    width, lines = len(target.words), len(source.lines.starts) - 1
    target_lines = np.bincount(target.lines.items, minlength=width)
    text = _Text(_turned(source.lines, len(source.words)), target.lines, target_lines)
    words, sizes = (
        spans_by_cost(text.lines_of.starts, _PAIRS_AT_ONCE // 16),
        np.zeros(len(source.words), np.int64),
    )
    work.run(lambda span: _count_targets(text, span.start, span.stop, np.full(width, -1), sizes), words)
    count = int(sizes.sum())
    work.claim(
        _BYTES_A_PAIR * count
        + 8 * len(target.lines.items)
        + 16 * width * work.threads
        + _BYTES_A_RESULT * results,
        "This lexicon",
    )
    pairs = _Pairs(_Lists(offsets_of(sizes), np.empty(count, np.int32)), np.empty(count, np.float32))
    work.run(lambda span: _cosines(text, pairs, span.start, span.stop, np.zeros(width)), words)
    rivals = np.empty(len(target.lines.items))
    line_spans = spans(lines, -(-lines // min(work.threads, _MOST_LINE_SPANS)))
    for _ in range(_ROUNDS):
        rivals[:] = 0
        work.run(
            lambda span: _sum_rivals(text, pairs, span.start, span.stop, np.zeros(width), rivals), line_spans
        )
        work.run(
            lambda span: _compete(text, pairs, span.start, span.stop, rivals, *np.zeros((2, width))), words
        )
    return pairs


def lexicon(
    source: PathLike | Iterable[str],
    target: PathLike | Iterable[str],
    *,
    topn: int = 3,
    min_count: int = 5,
    tokenizer: str = DEFAULT_TOKENIZER,
    encoding: str = "utf-8",
    threads: int | None = None,
    memory: int | str | None = None,
) -> dict[str, list[tuple[str, float]]]:
    """For each source word, most frequent first, its best translations with scores from 0 to 1.

    Each text is a file or a list of lines. Line ``i`` of one translates line ``i`` of the other.
    """
    check_range("topn", topn, 1, 2**31)
    check_range("min_count", min_count, 1, 2**62)
    check_choice("tokenizer", tokenizer, TOKENIZERS)
    work = Workspace(threads, memory)
    work.claim(_BYTES_TO_START, "A lexicon, before its lines and their pairs,")
    read = partial(_read, encoding=encoding, settings=TextSettings(tokenizer), work=work)
    first, second = read(source, "source"), read(target, "target")
    if len(first.lines.starts) != len(second.lines.starts):
        raise InputError(
            f"{first.name} has {len(first.lines.starts) - 1:,} lines and {second.name} has "
            f"{len(second.lines.starts) - 1:,}. They must match line for line."
        )
    if not (size := int(np.count_nonzero(first.counts >= min_count))):
        raise InputError(
            f"No word of {first.name} reaches min_count={min_count}. Lower --min-count, or add text."
        )
    (starts, targets), scores = _score(first, second, size * min(topn, 100), work)
    found, translations = {}, second.words.to_list()
    for row, word in enumerate(first.words.to_list(size)):
        own = slice(starts[row], starts[row + 1])
        picks, values = best(scores[own], topn)
        if len(picks):
            found[word] = list(
                zip([translations[i] for i in targets[own][picks]], values.tolist(), strict=True)
            )
    return found
