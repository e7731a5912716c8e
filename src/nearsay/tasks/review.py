"""Lists of synonyms as files: a table for a person to review, and Solr's format."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nearsay.base.errors import InputError, check_choice
from nearsay.base.keys import Key
from nearsay.base.output import (
    SCORED_PAIRS,
    PathLike,
    check_output,
    printable,
    replacing,
    table_row,
    write_table,
)

KINDS = ("synonyms", "forms")
COLUMNS = ("word", "synonym", "score", "cosine", "word_count", "synonym_count", "kind")

_SOLR_HEADER = "# Synonym candidates from nearsay."
FILE_STARTS = {"tsv": rb"word\tsynonym\t|" + SCORED_PAIRS, "solr": re.escape(_SOLR_HEADER.encode())}


class _Scored(NamedTuple):
    word: Key
    synonym: Key
    score: float


class Pair(_Scored):
    """``(word, synonym, score)``, which also has a ``cosine``, the two words' ``counts`` and a ``kind``."""

    cosine: float | None = None
    counts: tuple[int | None, int | None] = (None, None)
    kind: str | None = None

    @classmethod
    def of(
        cls,
        word: Key,
        synonym: Key,
        score: float,
        cosine: float,
        counts: tuple[int | None, int | None],
        kind: str,
    ) -> "Pair":
        pair = cls(word, synonym, score)
        pair.cosine, pair.counts, pair.kind = cosine, counts, kind
        return pair


def rows_of(pairs: Iterable[Sequence[Any]], phrases: bool = False) -> Iterator[list[Any]]:
    """The cells under ``COLUMNS``, as far as each pair has them."""
    for pair in pairs:
        words = [key.replace("_", " ") if phrases and isinstance(key, str) else key for key in pair[:2]]
        more = (pair.cosine, *pair.counts, pair.kind) if isinstance(pair, Pair) else ()
        yield [*words, *pair[2:], *more]


def solr_lines(pairs: Iterable[Sequence[Any]], phrases: bool) -> Iterator[bytes]:
    """Each pair on a line, in the UTF-8 that Solr reads."""
    for row in rows_of(pairs, phrases):
        terms = [re.sub(r"[\\,#=>]", r"\\\g<0>", printable(" ".join(str(key).split()))) for key in row[:2]]
        if all(terms):
            yield f"{terms[0]}, {terms[1]}\n".encode()


def write_synonyms(
    pairs: Iterable[Sequence[Any]],
    path: PathLike,
    format: str = "tsv",
    *,
    phrases: bool = False,
    force: bool = False,
) -> None:
    """Write pairs as ``tsv`` to review, or as ``solr``, which Elasticsearch reads too.

    With ``phrases``, the ``_`` that joins a phrase becomes a space.
    """
    check_choice("format", format, FILE_STARTS)
    with replacing(check_output(path, FILE_STARTS[format], force)) as file:
        if format == "tsv":
            write_table(file, rows_of(pairs, phrases), COLUMNS)
        else:
            file.write(f"{_SOLR_HEADER}\n".encode())
            file.writelines(solr_lines(pairs, phrases))


def is_review(path: PathLike) -> bool:
    """Whether a file is named as a table, or has our header. A spreadsheet may save it as ``.txt``, in UTF-16."""
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        head = file.read(64).replace(b"\0", b"").replace(b'"', b"")
    return Path(path).suffix.lower() in (".tsv", ".csv") or b"word\tsynonym" in head


def read_synonyms(path: PathLike, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """The pairs in a review file, which are its first two columns. A row with no words is passed over."""
    from nearsay.corpus.records import read_lines

    pairs = []
    for name, number, line in read_lines(path, encoding):
        words = [cell.strip() for cell in table_row(line)[:2]]
        if not any(words) or tuple(words) == COLUMNS[:2]:
            continue
        if len(words) < 2 or not all(words):
            raise InputError(
                f"{name}, line {number}, does not start with two words and a tab between them: {line.strip()[:60]!r}. "
                "Delete the rows that you do not want, and save the file as tab-separated text."
            )
        pairs.append((words[0], words[1]))
    return pairs
