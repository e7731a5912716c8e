"""Mutual near neighbours, as candidates for a search engine's synonym list."""

import re
from collections.abc import Iterable

import numpy as np

from nearsay.base.errors import check_choice, check_range
from nearsay.base.keys import Key
from nearsay.base.output import SCORED_PAIRS, PathLike, check_output, replacing, write_table
from nearsay.text.stopwords import ENGLISH
from nearsay.vectors import batches
from nearsay.vectors.keyed import Vectors

Pair = tuple[Key, Key, float]

_SOLR_HEADER = b"# Synonym candidates from nearsay. Each line follows its cosine.\n"


def synonyms(vectors: Vectors, *, topn: int = 3, threshold: float = 0.6, words: int = 30_000) -> list[Pair]:
    """Pairs in which each word is among the other's ``topn`` neighbours, the closest first.

    Only the most frequent ``words`` take part, and no numbers, single letters or English stop
    words. Opposites and siblings share contexts too, so a person should review the list.
    """
    check_range("topn", topn, 1, 1000)
    check_range("threshold", threshold, -1, 1, whole=False)
    check_range("words", words, 2, 2**31)
    keys, stop_words = vectors.index_to_key[:words], set(ENGLISH)
    rows = np.flatnonzero(
        [
            not isinstance(key, str)
            or not (key in stop_words or key.isdigit() or (len(key) == 1 and key.isascii()))
            for key in keys
        ]
    )
    rankings = batches.neighbours(vectors.table, rows, topn, vectors.workspace(), words)
    near = {
        (row, other): score
        for row, (others, scores) in zip(rows.tolist(), rankings, strict=True)
        for other, score in zip(others.tolist(), scores.tolist(), strict=True)
    }
    pairs = [
        (keys[a], keys[b], score)
        for (a, b), score in near.items()
        if a < b and (b, a) in near and score >= threshold
    ]
    return sorted(pairs, key=lambda pair: -pair[2])


def solr_lines(pairs: Iterable[Pair], phrases: bool) -> Iterable[str]:
    def term(key: Key) -> str:
        text = str(key).replace("_", " ") if phrases else str(key)
        return re.sub(r"[\\,#=>]", r"\\\g<0>", " ".join(text.split()))

    return (f"# {score:.4f}\n{term(a)}, {term(b)}\n" for a, b, score in pairs if term(a) and term(b))


def write_synonyms(
    pairs: Iterable[Pair], path: PathLike, format: str = "tsv", *, phrases: bool = False, force: bool = False
) -> None:
    """Write pairs as ``tsv`` to review, or as ``solr``, which Elasticsearch reads too.

    With ``phrases``, the ``_`` that joins a phrase becomes a space in the Solr file.
    """
    check_choice("format", format, ("tsv", "solr"))
    with replacing(
        check_output(path, SCORED_PAIRS if format == "tsv" else re.escape(_SOLR_HEADER), force)
    ) as file:
        if format == "tsv":
            write_table(file, pairs)
        else:
            file.write(_SOLR_HEADER + "".join(solr_lines(pairs, phrases)).encode())
