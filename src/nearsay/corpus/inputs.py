"""A file that is open, or the items from Python: what the kinds of input are read from."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain
from typing import Any

from nearsay.base.errors import InputError, SettingError
from nearsay.base.workspace import Workspace
from nearsay.corpus import files, looks, records
from nearsay.corpus.decoding import utf8_chunks
from nearsay.corpus.fields import Field, Row, is_missing, pick
from nearsay.corpus.files import File
from nearsay.corpus.options import Reading
from nearsay.corpus.streams import Member, members
from nearsay.corpus.summary import Summary
from nearsay.corpus.tables import Sheet

Source = str | os.PathLike[str] | Iterable[Any]

PLAIN = ("text", "lines")
TABLES = ("csv", "tsv", "tsv-unquoted")

_FILE_NAME = re.compile(r"\S+\.(txt|jsonl?|[ct]sv|parquet|xml|gz|bz2|xz|zst|zip|tar|tgz)")
_OF_FILES = ("format", "compression", "header", "encoding", "errors")


class Location(os.PathLike[str]):
    """A path, glob or URL, kept as typed. ``Path`` would drop a slash from ``https://``."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __fspath__(self) -> str:
        return self.text


def resolve(source: Source, reading: Reading, summary: Summary) -> tuple[list[File], Iterable[Any] | None]:
    """The files that a source names, or else its items."""
    if isinstance(source, str | os.PathLike):
        return files.find_all([source], summary), None
    if hasattr(source, "to_pylist"):  # Arrow wraps its values.
        source = source.to_pylist()
    elif hasattr(source, "columns"):
        frame: Any = source
        names = list(frame.columns)
        source = (
            []
            if not len(frame)
            else (
                dict(zip(names, row, strict=True))
                for row in zip(*(frame[name] for name in names), strict=True)
            )
        )
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"Cannot learn from a {type(source).__name__}. Pass a path, or an iterable of documents "
            'such as frame["text"].'
        )
    items = iter(source)
    try:
        first = next(items)
    except StopIteration:
        if isinstance(source, Sized):
            return [], ()
        raise InputError("The iterable gave no documents. A generator can be read only once.") from None
    if isinstance(first, os.PathLike):
        return files.find_all([first, *items], summary), None
    if isinstance(first, str) and _names_a_file(first):
        raise InputError(
            f'"{first}" looks like a file name, but a string in a list is learned as text. '
            "Pass Path objects for files. If it is text, end it with a newline."
        )
    if unused := reading.given(*_OF_FILES):
        raise SettingError(f"{unused[0]} is for files, and this input is held in Python. Leave it out.")
    return [], chain([first], items)


def _names_a_file(text: str) -> bool:
    if len(text) > 1024 or "\n" in text:
        return False
    return bool(_FILE_NAME.fullmatch(text) or (re.search(r"\w[./\\]\w", text) and os.path.exists(text)))


class Input:
    """
    Attributes:
        format: One of ``FORMATS``. Items from Python are ``objects`` if they are mappings, and else ``items``.
        head: How a text file starts.
        chunks: All its text, with the head.
        is_start: False for a later range of a file, which has no mark or header to look at.
    """

    name: str
    format: str
    head: bytes = b""
    chunks: Iterable[bytes] = ()
    items: Iterable[Any] = ()
    is_start: bool = True

    def __init__(self, reading: Reading, summary: Summary) -> None:
        self.reading, self.summary = reading, summary

    @property
    def has_fields(self) -> bool:
        return self.format not in (*PLAIN, "items")

    @property
    def may_be_doubted(self) -> bool:
        """Whether this is the start of a file whose format the user has not stated."""
        return self.is_start and not self.reading.format

    def counted(self, items: Iterable[Any]) -> Iterator[Any]:
        number = 0
        for number, item in enumerate(items, 1):  # noqa: B007
            yield item
        self.summary.count(records=number)

    def rows(self, fields: Sequence[Field]) -> Iterator[Row]:
        """The fields of each record."""
        return self.counted(self._rows(fields))

    def _rows(self, fields: Sequence[Field]) -> Iterator[Row]:
        raise NotImplementedError

    def sheet(self) -> Sheet:
        return Sheet(self.chunks, self.name, self.format, self.summary)


class Given(Input):
    def __init__(self, items: Iterable[Any], reading: Reading, summary: Summary) -> None:
        super().__init__(reading, summary)
        items, first = iter(items), []
        for item in items:
            first.append(item)
            if not is_missing(item):
                break
        self.name, self.items = "the input", chain(first, items)
        self.format = "objects" if not first or isinstance(first[-1], Mapping) else "items"

    def _rows(self, fields: Sequence[Field]) -> Iterator[Row]:
        if not self.has_fields:
            raise InputError(
                "The input's items have no fields. For those, pass a data frame or dictionaries."
            )
        return pick(map(_record, self.items), fields, self.name, True)


def _record(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if is_missing(item):
        return {}
    raise InputError(f"The input starts with a dictionary, so all its items must be such, not {item!r:.60}.")


class Opened(Input):
    def __init__(self, member: Member, is_start: bool, reading: Reading, summary: Summary) -> None:
        super().__init__(reading, summary)
        self.name, self.stream, self.is_start = member.name, member.stream, is_start
        if member.format != "parquet":
            chunks = utf8_chunks(member.stream, member.name, reading, summary, is_start)
            self.head = next(chunks, b"")
            self.chunks = chain([self.head], chunks)
        self.format = member.format or (looks.format_of(self.head, self.name) if is_start else "text")

    def _rows(self, fields: Sequence[Field]) -> Iterator[Row]:
        if self.format == "parquet":
            return records.parquet(self.stream, self.name, fields)
        if self.format in TABLES:
            return self.sheet().records(fields)
        objects: Iterable[Mapping[str, Any]]
        if self.format == "jsonl":
            objects = records.json_objects(self.head if self.is_start else b"", self.chunks, self.name)
        elif self.format == "wikiextractor":
            objects = records.extracted_articles(self.chunks, self.name)
        elif self.format == "mediawiki":
            from nearsay.corpus.mediawiki import articles  # It loads Numba.

            objects = articles(self.chunks, self.name, self.summary)
        else:
            raise InputError(
                f"{self.name} is read as plain text, which has no fields. Say what it is with --format."
            )
        return pick(objects, fields, self.name, self.is_start)


def opened(file: File, reading: Reading, summary: Summary, work: Workspace) -> Iterator[Input]:
    """A file, or each file in an archive. Each must be read before the next is taken."""
    for member in members(file, reading, summary, work):
        if not file.start:
            summary.count(files=1)
        yield Opened(member, not file.start, reading, summary)
