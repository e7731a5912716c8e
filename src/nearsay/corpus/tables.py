"""Read CSV and TSV as spreadsheets and databases export them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from nearsay.base.errors import InputError
from nearsay.corpus.block import MAX_RECORD_BYTES
from nearsay.corpus.decoding import line_batches
from nearsay.corpus.fields import Field, Row, matches, places, require
from nearsay.corpus.summary import Summary

_HEAD_LINES = 200
_SEPARATOR = re.compile(r'"?sep=([^\w\s"]|\t)"?\s*')


class Sheet:
    """The lines of a file of the format ``kind``, the first of which are held for a look at them."""

    def __init__(self, chunks: Iterable[bytes], name: str, kind: str, summary: Summary) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        self.name, self.kind, self.summary = name, kind, summary
        self.rest = map(bytes.decode, chain.from_iterable(line_batches(chunks, name)))
        self.passed = 0  # The lines before ``head``.
        self.delimiters = ",;\t|" if kind == "csv" else "\t,;"
        self.head: list[str] = []
        for line in self.rest:
            if not line.isspace():
                if not (said := _SEPARATOR.fullmatch(line)):  # Excel's way to name the delimiter.
                    self.head = [line, *islice(self.rest, _HEAD_LINES)]
                    break
                self.delimiters = said[1]
            self.passed += 1

    def _reader(self, lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
        quoting: Any = csv.QUOTE_NONE if self.kind == "tsv-unquoted" else csv.QUOTE_MINIMAL
        return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=strict, skipinitialspace=True)

    def _cells(self, line: str, delimiter: str) -> list[str]:
        return next(self._reader([line], delimiter, strict=False), [])

    def _rows(self, delimiter: str, first: int, width: int | None) -> Iterator[list[str]]:
        """The rows from ``head[first]`` on, without the empty ones."""
        reader = self._reader(chain(self.head[first:], self.rest), delimiter)
        remedy = (
            "If its quotes are plain text, pass --format tsv-unquoted."
            if self.kind == "tsv"
            else "Check its quotes."
        )
        try:
            for row in filter(None, reader):
                if not row[0].strip() and not any(map(str.strip, row)):
                    if len(row) == width:  # A record, all of whose fields are missing.
                        yield row
                elif width is None or len(row) == width:
                    yield row
                elif len(row) > width and not "".join(row[width:]).strip():
                    yield row[:width]
                else:
                    raise csv.Error(f"the header has {width} fields, and it has {len(row)}")
        except csv.Error as error:
            line = self.passed + first + reader.line_num
            raise InputError(f"{self.name}, line {line}, is a broken record: {error}. {remedy}") from None

    def records(self, fields: Sequence[Field]) -> Iterator[Row]:
        """The fields of each row under the header, which is the first line that names them."""
        if not self.head:
            return
        first, delimiter = self._header([field for field in fields if field.remedy])
        self.summary.skip(
            "lines above a header", self.name, sum(not line.isspace() for line in self.head[:first])
        )
        names = next(self._reader(self.head[first:], delimiter, strict=False))
        require(names, fields, f"The header of {self.name}")
        while not names[-1].strip() and len(names) > (self._width_under(first, delimiter) or len(names)):
            names.pop()  # Only the header ends with a delimiter.
        rows = islice(self._rows(delimiter, first, len(names)), 1, None)
        sample = list(islice(rows, 1))
        found = places(names, sample[0] if sample else (), fields, f"The header of {self.name}")
        defaults = [field.default for field in fields]
        take = itemgetter(*(len(names) + i if at is None else at for i, at in enumerate(found)), 0)
        again = [names, ["\ufeff" + names[0], *names[1:]]] if len(names) > 1 else []
        for row in chain(sample, rows):
            if row in again:  # Files that were joined.
                self.summary.skip("repeated headers", self.name)
            else:
                yield take(row + defaults)[:-1]

    def _width_under(self, first: int, delimiter: str) -> int | None:
        """The width of the row under the one that starts at ``head[first]``."""
        rows = filter(None, self._reader(self.head[first:], delimiter, strict=False))
        return next(map(len, islice(rows, 1, 2)), None)

    def _header(self, fields: Sequence[Field]) -> tuple[int, str]:
        """The first line that names the most of ``fields`` and fits the row under it, and its delimiter."""
        best, best_rank = (0, self.delimiters[0]), (0, False, False)
        for number, line in enumerate(self.head[:30]):
            for delimiter in self.delimiters:
                cells = self._cells(line, delimiter)
                named = sum(bool(matches(cells, field)) for field in fields)
                fits = named > 0 and self._width_under(number, delimiter) == len(cells)
                if (rank := (named, fits, len(cells) > 1)) > best_rank:
                    best, best_rank = (number, delimiter), rank
            if best_rank[:2] == (len(fields), True):
                break
        return best

    def whole_rows(self) -> Iterator[list[str]]:
        """Each row of a table that has no header. Its delimiter is the one that splits the most lines."""
        marks = self.delimiters if self.kind == "csv" else self.delimiters[0]
        splits = {mark: sum(len(self._cells(line, mark)) > 1 for line in self.head) for mark in marks}
        delimiter, *rivals = [mark for mark in splits if splits[mark] == max(splits.values())]
        if rivals and splits[delimiter]:
            raise InputError(
                f"{self.name} may be split at {delimiter!r} or at {rivals[0]!r}, since its lines hold both. "
                f"Say which with a first line such as: sep={rivals[0]}"
            )
        for row in self._rows(delimiter, 0, None):
            yield [cell.strip() for cell in row]
