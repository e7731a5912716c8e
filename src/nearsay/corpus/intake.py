"""How the input of each kind of context is read."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from nearsay.base.errors import InputError, SettingError
from nearsay.corpus import grouping, looks, pieces
from nearsay.corpus.block import Shape
from nearsay.corpus.fields import Field, Row, is_missing
from nearsay.corpus.inputs import TABLES, Input
from nearsay.corpus.options import Boundary, Reading
from nearsay.corpus.pieces import Piece
from nearsay.corpus.records import numbered_lines
from nearsay.corpus.summary import Summary

NamedPieces = Iterator[tuple[str, Piece]]

_SAMPLE = 100


class Intake:
    """Running text. The other kinds of input override what they read differently."""

    name = "text"
    unused: tuple[str, ...] = ("basket", "header", "id")

    def check(self, reading: Reading) -> None:
        """Refuse options that would have no effect."""
        if given := reading.given(*self.unused):
            hints = {"wrapped": "", "id": " To search documents by id, run: nearsay index"}
            hint = hints.get(given[0], " For baskets, pass --context basket.")
            raise SettingError(f"--{given[0]} has no meaning for {self.name}.{hint}")

    def named_pieces(
        self, inputs: Iterable[Input], reading: Reading, boundary: Boundary, summary: Summary
    ) -> NamedPieces:
        return ((each.name, piece) for each in inputs for piece in self.read(each, boundary))

    def read(self, source: Input, boundary: Boundary) -> Iterator[Piece]:
        reading, name = source.reading, source.name
        items: Iterable[Any]
        if source.has_fields or reading.field_names:
            items = map(_joined, source.rows(named_fields(reading)))
        elif source.format == "items":
            items = source.counted(source.items)
        elif source.format == "lines":
            items = _lines(source)
        else:
            sample = source.head[:20_000].decode(errors="ignore")
            if source.may_be_doubted:
                looks.check_not_columns(sample, name, "If it is text after all, pass --format text.")
            if source.is_start and reading.wrapped is None:
                looks.warn_if_wrapped(sample, name)
            return pieces.running_text(source.chunks, "wrapped" if reading.wrapped else "file", boundary)
        shape: Shape = "wrapped" if reading.wrapped else "records"
        return pieces.documents(_doubted(items, source), name, shape, source.summary)


def named_fields(reading: Reading) -> list[Field]:
    return [Field((name,)) for name in reading.field_names or ("text",)]


def _joined(row: Row) -> Any:
    """The fields of a record as one document, in which each starts a paragraph."""
    if len(row) == 1:
        return row[0]
    values = [value for value in row if not is_missing(value)]
    if all(isinstance(value, list) for value in values):
        return list(chain.from_iterable(values))
    return "\n\n".join(
        " ".join(map(str, value)) if isinstance(value, list) else str(value) for value in values
    )


def _lines(source: Input) -> Iterator[str]:
    return source.counted(line.decode() for _, line in numbered_lines(source.chunks, source.name))


def _doubted(items: Iterable[Any], source: Input) -> Iterator[Any]:
    """Documents, with a look at the first few. Each is passed on at once, since the caller may reuse its list."""
    tokens: list[Any] = []
    items, lines = iter(items), []
    for item in islice(items, _SAMPLE if source.is_start else 0):
        if isinstance(item, list | tuple):
            tokens += item[:_SAMPLE]
        elif isinstance(item, str) and source.format == "items":
            lines.append(item[:2000].rstrip("\n"))
        yield item
    looks.check_not_sentences(tokens, source.name)
    looks.check_not_columns(
        "\n".join(lines), source.name, "If they are tokens after all, pass them as lists."
    )
    yield from items


class BasketIntake(Intake):
    name, unused = "baskets", ("wrapped", "id")

    def check(self, reading: Reading) -> None:
        super().check(reading)
        if reading.basket is not None and len(reading.field_names) != 1:
            raise SettingError("--basket needs one --field, which names the field that holds the item.")
        if reading.header is not None and reading.field_names:
            raise SettingError(
                "--header is for tables with a basket on each row. With --field there is always a header."
            )

    def named_pieces(
        self, inputs: Iterable[Input], reading: Reading, boundary: Boundary, summary: Summary
    ) -> NamedPieces:
        if reading.basket is None:
            return super().named_pieces(inputs, reading, boundary, summary)
        fields = [Field((str(reading.basket),), "Choose one with --basket."), *named_fields(reading)]
        rows = chain.from_iterable(grouping.pairs(each.rows(fields), each.name, summary) for each in inputs)
        return (
            ("the input", piece) for piece in pieces.baskets(grouping.grouped(rows), "the input", summary)
        )

    def read(self, source: Input, boundary: Boundary) -> Iterator[Piece]:
        reading = source.reading
        items: Iterable[Any]
        if source.format in TABLES and not reading.field_names:
            items = source.sheet().whole_rows()
            if reading.header is None:
                looks.check_not_a_table(sample := list(islice(items, _SAMPLE)), source.name)
                items = chain(sample, items)
            items = source.counted(islice(items, 1 if reading.header else 0, None))
        elif reading.header is not None:
            raise InputError(f"{source.name} is not CSV or TSV, so --header has no meaning for it.")
        elif source.has_fields or reading.field_names:
            items = map(_basket, source.rows(named_fields(reading)))
        elif source.format == "items":
            items = source.counted(source.items)
        else:
            if source.may_be_doubted:
                lines = source.head[:20_000].decode(errors="ignore").splitlines()
                looks.check_not_delimited(list(filter(str.strip, lines)), source.name)
            items = _lines(source)
        return pieces.baskets(items, source.name, source.summary)


def _basket(row: Row) -> Any:
    """One field holds a whole basket. Of several, each holds an item."""
    if len(row) == 1:
        return row[0]
    return [value.strip() if isinstance(value, str) else value for value in row if not is_missing(value)]


class ObservationIntake(Intake):
    name, unused = "observations", ("basket", "header", "wrapped", "id")

    def check(self, reading: Reading) -> None:
        super().check(reading)
        if len(reading.field_names) > 3:
            raise SettingError(
                "For observations, --field names the count; the item and context; or all three."
            )

    def read(self, source: Input, boundary: Boundary) -> Iterator[Piece]:
        names, remedy = (
            source.reading.field_names,
            "Name them item, context and count, or give --field for each.",
        )
        if source.format == "items" and not names:
            return pieces.observations(source.counted(source.items), source.name, source.summary)
        fields = [
            Field((name,), remedy) for name in (names if len(names) > 1 else ("item", "context", *names))
        ]
        if not names:
            fields.append(Field(("count",), None, 1, is_count=True))
        return pieces.observations(_observed(source.rows(fields), source), source.name, source.summary)


def _observed(rows: Iterable[Row], source: Input) -> Iterator[list[Any]]:
    for number, row in enumerate(rows, 1):
        values = [value.strip() if isinstance(value, str) else value for value in row]
        if any(is_missing(value) or value == "" for value in values[:2]):
            source.summary.skip("rows with no item or no context", f"record {number} of {source.name}")
        else:
            yield values


TEXT = Intake()
