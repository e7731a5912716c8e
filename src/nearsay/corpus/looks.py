"""Notice input that is plainly not what it would be read as.

A look at the start of the input may lead to a message. It never changes what is read, save where a
format names itself.
"""

import re
import warnings
from collections.abc import Sequence
from itertools import chain, dropwhile, pairwise
from statistics import mode
from typing import Any

from nearsay.base.errors import InputError, NearsayWarning
from nearsay.corpus.fields import is_number
from nearsay.corpus.records import DOC_TAG

_XML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(mediawiki\b)?")
_TAG = re.compile(r"[A-Z][A-Z$*]*([-_:+][A-Za-z$]+)*")
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)]?\s*$")


def format_of(head: bytes, name: str) -> str:
    """The format of a file whose name states none. Markup and records are refused, or would be learned as words."""
    text = head[:4096].decode(errors="ignore")
    xml = _XML.match(text)
    if xml and xml[2]:
        return "mediawiki"
    if DOC_TAG.match(head.lstrip()):
        return "wikiextractor"
    if (xml and xml[1]) or re.match(r"\s*(<!doctype html|<html|%PDF-|\{\\rtf)", text, re.IGNORECASE):
        raise InputError(f"{name} is markup and not plain text. Extract its text, or pass --format text.")
    if re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', text):
        raise InputError(
            f"{name} looks like JSON, which its name does not say. Pass --format jsonl or --format text."
        )
    return "text"


def check_not_columns(sample: str, name: str, remedy: str) -> None:
    """Refuse a word on each line with its tags beside it, as in the CoNLL formats."""
    lines = [line for line in sample.splitlines()[:200] if line.strip() and not line.startswith(("#", "<"))]
    if len(lines) < 6 or len(lines[0]) > 1000 or lines[0].count(" ") > 30:
        return
    rows = [line.split("\t" if "\t" in line else None, 30) for line in lines[:-1]]
    if len(widths := {len(row) for row in rows}) > 1 or widths == {1}:
        return
    columns = list(zip(*rows, strict=True))
    if any(cell.count(" ") > 3 for row in rows for cell in row):
        return
    has_words = any(sum(cell.islower() for cell in column) > len(rows) / 3 for column in columns[:2])
    has_words |= not "".join(columns[0] + columns[1]).isascii()
    for column in columns[1:]:
        tags = [cell for cell in column if _TAG.fullmatch(cell)]
        if has_words and len(tags) > 0.6 * len(rows) and len(set(tags)) < min(len(tags), 60):
            raise InputError(
                f"{name} is annotated columns and not running text ({lines[0][:40]!r}), so its tags would be "
                f"learned as words. Put the words alone on a line for each sentence. {remedy}"
            )


def warn_if_wrapped(sample: str, name: str) -> None:
    lines = [line.rstrip() for line in sample.splitlines()]
    if len(lines) <= 30 or "" not in lines:
        return
    followed = [line for line, following in pairwise(lines) if line and following]
    broken = sum(50 <= len(line) <= 100 and line[-1] not in ".!?" for line in followed)
    if broken > max(len(followed) * 0.6, 10) and sum(len(line) > 100 for line in lines) < len(lines) / 50:
        message = (
            f"{name} looks hard-wrapped, but each of its lines is read as a paragraph. Pass "
            "--wrapped to end paragraphs at empty lines, or --no-wrapped to confirm."
        )
        warnings.warn(message, NearsayWarning, stacklevel=2)


def check_not_sentences(tokens: Sequence[Any], name: str) -> None:
    """Refuse tokens that are sentences. The names of products and titles are long too, but recur or have capitals."""
    long = [
        token for token in tokens if isinstance(token, str) and (token.count(" ") > 1 or "。" in token[1:])
    ]
    if len(long) <= len(tokens) * 0.6:
        return
    ended = sum(bool(_SENTENCE_END.search(token)) for token in long)
    prose = {token for token in long if sum(word.islower() for word in token.split()) > 4}
    if max(ended, len(prose)) > len(long) / 2:
        raise InputError(
            f"The tokens in {name} are whole sentences, such as {long[0][:60]!r}, and each would be one word. "
            "Give each document as one string, or as a list of words. If they are names, join their words with _."
        )


def check_not_a_word_list(alone: int, tokens: int, unit: str) -> None:
    """Refuse text in which most of the ``tokens`` stand ``alone`` in their paragraph or document."""
    if alone > 0.75 * tokens and alone >= 5:
        raise InputError(
            f"{'Every' if alone == tokens else 'Nearly every'} {unit} holds one token, so this is a list of words "
            "and not running text. Put the words that belong together on one line, or in one list."
        )


def check_not_delimited(lines: Sequence[str], name: str) -> None:
    """Refuse baskets that would be split at spaces, if something else plainly separates their items."""
    for mark in ",;":
        if sum(mark in line for line in lines) > len(lines) / 2:
            raise InputError(
                f"{name} would be split into items at its spaces, but most of its lines hold {mark!r}. "
                "Pass --format csv to split it there, or --format text to confirm."
            )


def check_not_a_table(rows: Sequence[Sequence[str]], name: str) -> None:
    """Refuse rows that would each be read as a basket, if their columns mean different things."""
    width = mode(map(len, rows)) if rows else 0
    table = [row for row in rows if len(row) == width]
    table = list(dropwhile(lambda row: sum(map(bool, row)) < 2, table))  # A title, padded with empty cells.
    first, columns = (rows or [[]])[0], []
    if len(table) >= max(3, 0.7 * len(rows)):
        first, columns = table[0], [list(filter(None, column)) for column in zip(*table[1:], strict=True)]
    if _is_numbered(first) or _heads(first, columns) or _are_apart(columns):
        shown = ", ".join(f'"{cell[:30]}"' for cell in first[:12])
        raise InputError(
            f"{name} looks like a table with named columns, and not a basket on each row. Its first row is {shown}. "
            "If it has one row for each item, pass --basket and --field with the columns of the order and the item. "
            "If each row is a basket, pass --header to leave the first out, or --no-header to keep it."
        )


def _is_numbered(row: Sequence[str]) -> bool:
    """Whether a row ends as Item 1, Item 2, Item 3 does."""
    names = row[1:] if len(row) > 1 and row[1].endswith("1") else row
    stem = names[0][:-1] if names else ""
    return bool(stem) and len(names) > 2 and list(names) == [f"{stem}{i}" for i in range(1, len(names) + 1)]


def _heads(first: Sequence[str], columns: list[list[str]]) -> bool:
    """Whether a row holds only words that never recur, one of them over a column of numbers."""
    later = set(chain.from_iterable(columns))
    is_words = later.isdisjoint(first) and not any(re.match(r"\d", cell) for cell in first)
    return is_words and any(len(column) > 1 and all(map(is_number, column)) for column in columns)


def _are_apart(columns: list[list[str]]) -> bool:
    """Whether values recur within a column, and never in another."""
    recurs = any(len(column) > 4 and len(set(column)) < 0.7 * len(column) for column in columns)
    return recurs and sum(len(set(column)) for column in columns) == len(set(chain.from_iterable(columns)))
