"""Translations from line-aligned text, by Random Indexing.

Each aligned pair of lines is a context with one index vector, which the words of both lines share.
The index vectors are unary, so the cosine of two words' context vectors is exact. Then the words
of each pair compete: an occurrence counts toward a translation only as far as neither word has a
better partner in that pair. That removes words that merely travel with the right one.
"""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, check_choice, check_range
from nearsay.base.jit import kernel
from nearsay.base.output import PathLike
from nearsay.base.workspace import Workspace
from nearsay.corpus.records import read_lines
from nearsay.text.bags import bags
from nearsay.text.settings import DEFAULT_TOKENIZER, TOKENIZERS, TextSettings
from nearsay.vectors.ranking import best

MAX_LINE_WORDS = 2000
_ROUNDS = 4  # Tuned on Europarl, German to English.


@kernel
def _compete(
    lines_of: tuple[Array, Array], targets_in: tuple[Array, Array], pairs: tuple[Array, Array],
    scores: Array, rivals: Array, own: Array, won: Array,
) -> None:  # fmt: skip
    """Replace each pair's score by the sum, over lines, of its shares of both its words' scores."""
    for summing in (True, False):
        for word in range(len(pairs[0]) - 1):
            cells = range(uint64(pairs[0][word]), uint64(pairs[0][word + 1]))
            for cell in cells:
                own[uint64(pairs[1][cell])], won[uint64(pairs[1][cell])] = scores[cell], 0
            for line in lines_of[1][lines_of[0][word] : lines_of[0][word + 1]]:
                places, total = range(uint64(targets_in[0][line]), uint64(targets_in[0][line + 1])), 1e-30
                for place in places:
                    total += own[uint64(targets_in[1][place])]
                for place in places:
                    target = uint64(targets_in[1][place])
                    if summing:
                        rivals[place] += own[target]
                    else:
                        won[target] += own[target] / np.sqrt(total * (rivals[place] + 1e-30))
            for cell in cells if not summing else range(uint64(0), uint64(0)):
                scores[cell] = won[uint64(pairs[1][cell])]


def _read(text: PathLike | Iterable[str], side: str, encoding: str) -> tuple[str, list[str]]:
    if isinstance(text, str | os.PathLike):
        return os.fspath(text), [line for _, _, line in read_lines(text, encoding)]
    return f"the {side}", list(text)


def _presence(name: str, lines: list[str], settings: TextSettings) -> tuple[list[str], Array, Any]:
    """The words, their counts, and a matrix that says which line holds which."""
    words, matrix = bags(lines, settings, Workspace(), name=name, check=True)
    sizes = np.diff(matrix.indptr)
    if sizes.max(initial=0) > MAX_LINE_WORDS:
        raise InputError(
            f"{name}, line {sizes.argmax() + 1}, holds {sizes.max():,} different words, and the limit is "
            f"{MAX_LINE_WORDS:,}. Align the texts by sentence or paragraph."
        )
    counts, matrix.data[:] = matrix.sum(axis=0), 1
    return words.to_list(), counts, matrix


def lexicon(
    source: PathLike | Iterable[str],
    target: PathLike | Iterable[str],
    *,
    topn: int = 3,
    min_count: int = 5,
    tokenizer: str = DEFAULT_TOKENIZER,
    encoding: str = "utf-8",
) -> dict[str, list[tuple[str, float]]]:
    """For each source word, most frequent first, its best translations with scores from 0 to 1.

    Each text is a file or a list of lines. Line ``i`` of one translates line ``i`` of the other.
    """
    check_range("topn", topn, 1, 2**31)
    check_range("min_count", min_count, 1, 2**62)
    check_choice("tokenizer", tokenizer, TOKENIZERS)
    texts = _read(source, "source", encoding), _read(target, "target", encoding)
    (source_name, source_lines), (target_name, target_lines) = texts
    if len(source_lines) != len(target_lines):
        raise InputError(
            f"{source_name} has {len(source_lines):,} lines and {target_name} has {len(target_lines):,}. "
            "They must match line for line."
        )
    (words, counts, sources), (translations, _, targets) = (
        _presence(*text, TextSettings(tokenizer)) for text in texts
    )
    if counts.max(initial=0) < min_count:
        raise InputError(
            f"No word of {source_name} reaches min_count={min_count}. Lower --min-count, or add text."
        )
    lines_of = sources.T.tocsr()
    pairs = lines_of @ targets
    norms = np.sqrt(sources.sum(axis=0).repeat(np.diff(pairs.indptr)) * targets.sum(axis=0)[pairs.indices])
    scores = pairs.data / norms
    structure = [
        (each.indptr.astype(np.int64), each.indices.astype(np.int32)) for each in (lines_of, targets, pairs)
    ]
    for _ in range(_ROUNDS):
        _compete(*structure, scores, np.zeros(targets.nnz), *np.zeros((2, len(translations))))
        scores /= norms
    found = {}
    for word in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]:
        cells = slice(pairs.indptr[word], pairs.indptr[word + 1])
        ranking = zip(*best(scores[cells], topn), strict=True)
        found[words[word]] = [
            (translations[pairs.indices[cells][cell]], float(score)) for cell, score in ranking
        ]
    return {word: ranking for word, ranking in found.items() if ranking}
