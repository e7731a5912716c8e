"""Read chosen fields from JSON Lines, CSV, TSV and Parquet."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import IO, Any

import orjson

from nearsay.base.errors import InputError
from nearsay.base.extras import require
from nearsay.base.output import PathLike
from nearsay.corpus import files
from nearsay.corpus.block import MAX_RECORD_BYTES
from nearsay.corpus.options import Reading
from nearsay.corpus.streams import buffered, streams

OBSERVATION = ("item", "context", "count")


def lines(text: IO[str], name: str) -> Iterator[str]:
    """A text's lines, none of them past the limit of a record."""
    while line := text.readline(MAX_RECORD_BYTES + 1):
        if len(line) > MAX_RECORD_BYTES:
            raise too_long(name)
        if "\0" in line:
            raise not_text(name)
        yield line


def read_lines(path: PathLike, encoding: str) -> Iterator[tuple[str, int, str]]:
    """Each line at a location, after its file's name and its number."""
    reading = Reading(encoding=encoding)
    for file in files.find(path):
        for name, stream in streams(file, reading):
            with files.explained(name):
                reader, head = buffered(stream, name)
                # A stray carriage return must not add a line, or aligned files would shift.
                text = io.TextIOWrapper(reader, reading.codec, newline="\n" if b"\n" in head else None)
                for number, line in enumerate(lines(text, name), 1):
                    yield name, number, line


def too_long(name: str) -> InputError:
    return InputError(
        f"{name} holds a record longer than the limit of {MAX_RECORD_BYTES >> 20} MB. "
        "Split it, or save it as plain text, whose lines may be of any length."
    )


def not_text(name: str) -> InputError:
    return InputError(
        f"{name} holds zero bytes, so it is binary and not text. Leave it out, or if it is UTF-16 "
        "pass --encoding utf-16-le."
    )


def _match(names: Sequence[str], field: str) -> list[int]:
    exact = [i for i, name in enumerate(names) if name == field]
    return exact or [i for i, name in enumerate(names) if name.strip().lower() == field.lower()]


def choose(names: Sequence[str], fields: Sequence[str], where: str) -> list[int]:
    """Where ``fields`` stand among ``names``. An observation's count may be absent."""
    chosen = []
    for field in fields:
        matches = _match(names, field)
        if len(matches) > 1:
            raise InputError(
                f'{where} has {len(matches)} fields named "{field}". Rename one, and pass it as --field.'
            )
        if not matches and not (fields == OBSERVATION and field == "count"):
            remedy = (
                "Name them item, context and count." if fields == OBSERVATION else "Choose one with --field."
            )
            shown = ", ".join(f'"{name[:30]}"' for name in names[:20]) or "none"
            raise InputError(f'{where} has no field "{field}". Its fields are {shown}. {remedy}')
        chosen += matches
    return chosen


def json_lines(text: IO[str], name: str, fields: Sequence[str]) -> Iterator[Any]:
    pick: Any = itemgetter(*fields)
    for number, line in enumerate(lines(text, name), 1):
        try:
            record = orjson.loads(line)
            yield pick(record)
        except orjson.JSONDecodeError as error:
            if line.strip().strip("\ufeff"):
                raise InputError(
                    f"{name}, line {number}, is not a whole JSON record ({error.msg}). JSON Lines has one "
                    "object on each line. Mend it, or pass --format text if this is plain text."
                ) from None
        except KeyError:
            names = list(record)
            yield itemgetter(*(names[i] for i in choose(names, fields, f"{name}, line {number},")))(record)
        except TypeError:
            raise InputError(
                f"{name}, line {number}, is not a JSON object. JSON Lines has one object on each line."
            ) from None


def table(text: IO[str], name: str, kind: str, fields: Sequence[str]) -> Iterator[Any]:
    """The chosen fields of each row under the header, or with no ``fields`` each whole row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    source = lines(text, name)
    header = next((line for line in source if line.strip() and not line.startswith("sep=")), "")
    delimiter = "," if kind == "csv" else "\t"
    if kind == "csv" and fields:  # Spreadsheets in much of the world save CSV with semicolons.
        names_it = (mark for mark in ",;\t" if _match(next(csv.reader([header], delimiter=mark)), fields[0]))
        delimiter = next(names_it, ",")
    quoting: Any = csv.QUOTE_NONE if kind == "tsv-unquoted" else csv.QUOTE_MINIMAL
    rows = csv.reader(chain([header], source), delimiter=delimiter, quoting=quoting, strict=True)
    remedy = (
        "If its quotes are plain text, pass --format tsv-unquoted." if kind == "tsv" else "Check its quotes."
    )
    try:
        if not fields:
            yield from ([cell.strip() for cell in row] for row in rows)
        elif names := next(rows, None):
            pick = itemgetter(*choose(names, fields, f"The first row of {name}, which must be its header,"))
            for row in rows:
                if len(row) == len(names):
                    yield pick(row)
                elif any(cell.strip() for cell in row):
                    raise InputError(
                        f"{name}, line {rows.line_num}, has {len(row)} fields, and its header {len(names)}. {remedy}"
                    )
    except csv.Error as error:
        raise InputError(f"{name}, line {rows.line_num}, is a broken record ({error}). {remedy}") from None


def parquet(stream: IO[bytes], name: str, fields: Sequence[str]) -> Iterator[Any]:
    file = require("pyarrow.parquet", "parquet").ParquetFile(stream)
    names = file.schema_arrow.names
    chosen = [names[i] for i in choose(names, fields, name)]
    for batch in file.iter_batches(batch_size=1024, columns=chosen):
        columns = [batch[field].to_pylist() for field in chosen]
        yield from columns[0] if len(fields) == 1 else zip(*columns, strict=True)
