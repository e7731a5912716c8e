"""How the input of each kind of context is read."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

from nearsay.base.errors import InputError
from nearsay.corpus import pieces, records
from nearsay.corpus.options import Reading
from nearsay.corpus.pieces import Piece


class Intake:
    """Running text. The other kinds of input override what they read differently."""

    def fields(self, reading: Reading) -> tuple[str, ...]:
        """The fields to take from each record."""
        return (reading.field or "text",)

    def columns(self, reading: Reading) -> tuple[str, ...]:
        """The columns to take from a table. With none it has no header, and each row is taken whole."""
        return self.fields(reading)

    def items(self, items: Iterable[Any], name: str, reading: Reading) -> Iterator[Piece]:
        """Records' fields, or what a Python iterable holds."""
        return pieces.documents(items, name, reading.wrapped)

    def plain(self, text: IO[str], name: str, reading: Reading) -> Iterator[Piece]:
        """A file of plain text."""
        return pieces.text_file(text, name, reading.wrapped)


class BasketIntake(Intake):
    def columns(self, reading: Reading) -> tuple[str, ...]:
        return self.fields(reading) if reading.field else ()

    def items(self, items: Iterable[Any], name: str, reading: Reading) -> Iterator[Piece]:
        return pieces.baskets(items, name)

    def plain(self, text: IO[str], name: str, reading: Reading) -> Iterator[Piece]:
        return pieces.baskets(records.lines(text, name), name)


class ObservationIntake(Intake):
    def fields(self, reading: Reading) -> tuple[str, ...]:
        return records.OBSERVATION

    def items(self, items: Iterable[Any], name: str, reading: Reading) -> Iterator[Piece]:
        return pieces.observations(items, name)

    def plain(self, text: IO[str], name: str, reading: Reading) -> Iterator[Piece]:
        raise no_fields(name)


TEXT = Intake()


def no_fields(name: str) -> InputError:
    return InputError(f"{name} is read as plain text, which has no fields. Say what it is with --format.")
