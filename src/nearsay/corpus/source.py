"""Whatever a user passes as text, read once, as blocks."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np

from nearsay.base.errors import InputError
from nearsay.base.progress import Progress, silent
from nearsay.corpus import files, mediawiki, records
from nearsay.corpus.block import BLOCK_BYTES, Block
from nearsay.corpus.files import File
from nearsay.corpus.intake import TEXT, Intake, no_fields
from nearsay.corpus.options import Reading
from nearsay.corpus.pieces import Piece
from nearsay.corpus.streams import buffered, streams

Source = str | os.PathLike[str] | Iterable[Any]

_FILE_NAME = re.compile(r"\S+\.(txt|jsonl?|[ct]sv|parquet|xml|gz|bz2|xz|zst|zip)")
_XML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(mediawiki\b)?")


class Location(os.PathLike[str]):
    """A path, glob or URL, kept as typed. ``Path`` would drop a slash from ``https://``."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __fspath__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Corpus:
    """Some ``files``, or some ``items`` from Python."""

    files: list[File]
    items: Iterable[Any]
    reading: Reading
    intake: Intake

    @classmethod
    def of(cls, source: Source, reading: Reading, intake: Intake = TEXT) -> "Corpus":
        if isinstance(source, str | os.PathLike):
            return cls(files.find(source), (), reading, intake)
        if (
            hasattr(source, "columns")
            or isinstance(source, Mapping | bytes)
            or not isinstance(source, Iterable)
        ):
            raise InputError(
                f"Cannot learn from a {type(source).__name__}. Pass a path, or an iterable of documents "
                'such as frame["text"].'
            )
        items = iter(
            source.to_pylist() if hasattr(source, "to_pylist") else source
        )  # Arrow wraps its values.
        try:
            first = next(items)
        except StopIteration:
            if isinstance(source, Sized):
                return cls([], (), reading, intake)
            raise InputError("The iterable gave no documents. A generator can be read only once.") from None
        if isinstance(first, os.PathLike):
            return cls([file for path in (first, *items) for file in files.find(path)], (), reading, intake)
        if isinstance(first, str) and _names_a_file(first):
            raise InputError(
                f'"{first}" looks like a file name, but a string in a list is learned as text. '
                "Pass Path objects for files. If it is text, end it with a newline."
            )
        return cls([], chain([first], items), reading, intake)

    @property
    def name(self) -> str:
        more = f" and {len(self.files) - 1:,} more files" if len(self.files) > 1 else ""
        return self.files[0].name + more if self.files else "the input"

    def blocks(self, progress: Progress = silent) -> Iterator[Block]:
        sizes = [file.size for file in self.files]
        total, done = None if None in sizes or not sizes else sum(size or 0 for size in sizes), 0

        def advance(count: int) -> None:
            nonlocal done
            done += count

        for block in _pack(self._named_pieces(advance)):
            advance(0 if self.files else len(block.data))
            progress("Reading", done if total is None else min(done, total - 1), total)
            yield block
        progress("Reading", total or done, total or done)

    def _named_pieces(self, advance: Any) -> Iterator[tuple[str, Piece]]:
        for file in self.files:
            for name, stream in streams(file, self.reading, advance):
                with files.explained(name):
                    for piece in self._read(stream, name, is_start=not file.start):
                        yield name, piece
        for piece in self._pieces(self.items, "the input"):
            yield "the input", piece

    def _pieces(self, items: Iterable[Any], name: str) -> Iterator[Piece]:
        return self.intake.items(items, name, self.reading)

    def _read(self, stream: IO[bytes], name: str, is_start: bool) -> Iterator[Piece]:
        reading, kind = self.reading, files.format_of(name, self.reading)
        fields = self.intake.fields(reading)
        if kind == "parquet":
            return self._pieces(records.parquet(stream, name, fields), name)
        reader, head = buffered(stream, name)
        kind = kind or (_declared_format(head.decode(reading.codec, "ignore"), name) if is_start else "text")
        if kind == "mediawiki":
            return self._pieces(mediawiki.articles(reader, name), name)
        text = io.TextIOWrapper(reader, reading.codec)
        if kind == "jsonl":
            return self._pieces(records.json_lines(text, name, fields), name)
        if kind != "text":
            return self._pieces(records.table(text, name, kind, self.intake.columns(reading)), name)
        if reading.field:
            raise no_fields(name)
        return self.intake.plain(text, name, reading)


def _names_a_file(text: str) -> bool:
    if len(text) > 1024 or "\n" in text:
        return False
    return bool(_FILE_NAME.fullmatch(text) or (re.search(r"\w[./\\]\w", text) and os.path.exists(text)))


def _declared_format(head: str, name: str) -> str:
    """A MediaWiki dump names itself. Other markup is refused, or its tags would be learned as words."""
    xml = _XML.match(head)
    if xml and xml[2]:
        return "mediawiki"
    if (xml and xml[1]) or re.match(r"\s*(<!doctype html|<html|%PDF-|\{\\rtf)", head, re.IGNORECASE):
        raise InputError(f"{name} is markup and not plain text. Extract its text, or pass --format text.")
    if re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', head):
        raise InputError(
            f"{name} looks like JSON, which its name does not say. Pass --format jsonl or --format text."
        )
    return "text"


def _pack(named_pieces: Iterable[tuple[str, Piece]]) -> Iterator[Block]:
    """Gather pieces into blocks of one shape each, so that small files and documents cost no more."""
    datas: list[bytes] = []
    weights: list[int] = []
    ends: dict[str, int] = {}
    size, shape = 0, None

    def block() -> Block:
        origins = tuple((end, name) for name, end in ends.items())
        return Block(
            b"".join(datas), shape or "file", origins, np.array(weights, np.int64) if weights else None
        )

    for name, piece in named_pieces:
        if datas and (piece.shape != shape or size >= BLOCK_BYTES):
            yield block()
            datas, weights, ends, size = [], [], {}, 0
        datas.append(piece.data)
        weights += piece.weights
        ends[name] = size = size + len(piece.data)
        shape = piece.shape
    if datas:
        yield block()
