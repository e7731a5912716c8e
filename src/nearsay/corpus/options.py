"""How files are read. None of this is part of a model: one text gives one tally."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from nearsay.base.errors import SettingError, check_choice

FORMATS = ("text", "lines", "jsonl", "csv", "tsv", "tsv-unquoted", "parquet", "mediawiki", "wikiextractor")
COMPRESSIONS = ("gzip", "bz2", "xz", "zstd", "zip", "none")
ERRORS = ("strict", "replace")

Boundary = Literal["line", "empty line", "file"]
"""Where a plain file can be cut without cutting a context."""


@dataclass(frozen=True)
class Reading:
    """
    Attributes:
        format: One of ``FORMATS``. By default the file's name says.
        compression: One of ``COMPRESSIONS``. By default the file's name says.
        field: The field of each record that holds its text, or several. The default is ``text``.
        id: For an index, and for embedding: the field that holds a record's id. The default is ``_id`` or ``id``.
        basket: For baskets with one row for each item: the field that says which basket a row is in.
        header: For a table with a basket in each row: whether its first row is a header. Left at
            None it is not, and a table that seems to have one is refused.
        encoding: The encoding of files that have no byte-order mark. It is never guessed.
        errors: ``strict`` refuses bytes that are not of the encoding, and ``replace`` reads U+FFFD.
        wrapped: Whether lines are hard-wrapped, so that only an empty line ends a paragraph.
            Left at None they are not, and a file that looks wrapped draws a warning.
    """

    format: str | None = None
    compression: str | None = None
    field: str | Sequence[str] | None = None
    basket: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    errors: str = "strict"
    wrapped: bool | None = None
    id: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        if self.compression is not None:
            check_choice("compression", self.compression, COMPRESSIONS)
        check_choice("errors", self.errors, ERRORS)
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError, ValueError):
            raise SettingError(
                f"encoding must be a name such as utf-8 or cp1252, not {self.encoding!r}."
            ) from None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Reading":
        """From keyword arguments."""
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in options if name not in known]:
            raise SettingError(f"There is no reading option {unknown[0]}. They are {', '.join(known)}.")
        return cls(**options)

    def given(self, *names: str) -> list[str]:
        """Those of some options that are not at their defaults."""
        return [name for name in names if getattr(self, name) != getattr(Reading, name)]

    @property
    def field_names(self) -> tuple[str, ...]:
        """The fields that the user named."""
        if self.field is None:
            return ()
        return tuple(map(str, self.field)) if isinstance(self.field, list | tuple) else (str(self.field),)
