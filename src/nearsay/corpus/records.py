"""Read the records of JSON Lines, Parquet and WikiExtractor's files, and the lines of any text file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, compress, count, repeat
from typing import IO, Any

import orjson

from nearsay.base import extras
from nearsay.base.errors import InputError
from nearsay.base.output import PathLike
from nearsay.corpus import block, files
from nearsay.corpus.decoding import line_batches, lines, too_long, utf8_chunks
from nearsay.corpus.fields import Field, Row, places, require
from nearsay.corpus.options import Reading
from nearsay.corpus.streams import seekable, streams
from nearsay.corpus.summary import Summary

DOC_TAG = re.compile(rb'<doc id="([^"]*)"[^\n]*>\s*')
_JSON_ADVICE = "JSON Lines has one object on each line. Mend it, or pass --format text if this is plain text."


def read_lines(path: PathLike, encoding: str) -> Iterator[tuple[str, int, str]]:
    """Each line at a location, after its file's name and its number."""
    reading = Reading(encoding=encoding)
    for file in files.find(path):
        for name, stream in streams(file, reading):
            chunks = utf8_chunks(stream, name, reading, Summary())
            head = next(chunks, b"")
            # A stray carriage return must not add a line, or aligned files would shift.
            for number, line in enumerate(lines(chain([head], chunks), name, b"\n" not in head), 1):
                yield name, number, line.decode()


def numbered_lines(chunks: Iterable[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    """The lines that are not empty, each after its number."""
    first = 1
    for batch in line_batches(chunks, name):
        yield from compress(zip(count(first), batch), map(bytes.strip, batch))
        first += len(batch)


def _parse(data: bytes, name: str, line: int) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    try:  # Python's own parser is slower, and takes what Python writes: NaN, and half a surrogate pair.
        return json.loads(data.decode().strip().lstrip("\ufeff") or "null", strict=False)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        why = getattr(error, "msg", "it is nested too deeply, or holds too long a number")
        raise InputError(f"{name}, line {line}, is not a whole JSON record ({why}). {_JSON_ADVICE}") from None


def json_objects(head: bytes, chunks: Iterable[bytes], name: str) -> Iterator[dict[str, Any]]:
    """The object on each line, or the objects of a file that is one array. ``head`` is how ``chunks`` start."""
    values: Iterable[tuple[int, Any]]
    if re.match(rb"\s*(\[\s*(\{|\]\s*$)|\{[ \t\r]*\n)", head):
        data = bytearray()
        for chunk in chunks:
            data += chunk
            if len(data) > block.MAX_RECORD_BYTES:
                raise InputError(
                    f"{name} is one JSON value, longer than the limit of {block.MAX_RECORD_BYTES >> 20} MB. "
                    "Save it as JSON Lines, with one object on each line."
                )
        whole = _parse(bytes(data), name, 1)
        values = zip(repeat(1), whole if isinstance(whole, list) else [whole])
    else:
        values = ((number, _parse(line, name, number)) for number, line in numbered_lines(chunks, name))
    for number, value in values:
        if isinstance(value, dict):
            yield value
        elif value is not None:
            raise InputError(f"{name}, line {number}, is not a JSON object. {_JSON_ADVICE}")


def extracted_articles(chunks: Iterable[bytes], name: str) -> Iterator[dict[str, str]]:
    """The articles that WikiExtractor wrote between ``<doc>`` tags."""
    held: list[bytes] = []
    identifier, size = b"", 0
    for _, line in chain(numbered_lines(chunks, name), [(0, b"</doc>")]):
        tag = DOC_TAG.fullmatch(line) if line.startswith(b"<doc ") else None
        if tag or (line.startswith(b"</doc>") and line.rstrip() == b"</doc>"):
            if held or identifier:
                yield {"id": identifier.decode(), "text": b"".join(held).decode()}
            identifier, held, size = tag[1] if tag else b"", [], 0
        else:
            held.append(line)
            if (size := size + len(line)) > block.MAX_RECORD_BYTES:
                raise too_long(name)


def parquet(stream: IO[bytes], name: str, fields: Sequence[Field]) -> Iterator[Row]:
    with files.explained(name), ExitStack() as stack:
        file = extras.require("pyarrow.parquet", "parquet").ParquetFile(
            seekable(stream, stack), buffer_size=1 << 20
        )
        schema, types = file.schema_arrow, extras.require("pyarrow.types", "parquet")
        require(schema.names, fields, name)
        like = [0 if types.is_integer(kind) or types.is_floating(kind) else None for kind in schema.types]
        names = ["" if each.startswith("__index_level_") else each for each in schema.names]  # pandas's own.
        chosen = [None if at is None else schema.names[at] for at in places(names, like, fields, name)]
        for batch in file.iter_batches(
            batch_size=1024, columns=list({each for each in chosen if each is not None})
        ):
            columns = [
                [field.default] * len(batch) if column is None else batch[column].to_pylist()
                for column, field in zip(chosen, fields, strict=True)
            ]
            yield from zip(*columns, strict=True)
