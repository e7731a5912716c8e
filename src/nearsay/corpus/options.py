"""How files are read. None of this is part of a model: one text gives one tally."""

import codecs
from dataclasses import dataclass

from nearsay.base.errors import SettingError, check_choice

FORMATS = ("text", "jsonl", "csv", "tsv", "tsv-unquoted", "parquet", "mediawiki")
COMPRESSIONS = ("gzip", "bz2", "xz", "zstd", "zip", "none")


@dataclass(frozen=True)
class Reading:
    """
    Attributes:
        format: One of ``FORMATS``. By default the file's name says.
        compression: One of ``COMPRESSIONS``. By default the file's name says.
        field: The field of each record that holds its text. The default is ``text``.
        encoding: The files' text encoding. It is never guessed.
        wrapped: Whether lines are hard-wrapped, so that only an empty line ends a paragraph.
            Left at None they are not, and a file that looks wrapped draws a warning.
    """

    format: str | None = None
    compression: str | None = None
    field: str | None = None
    encoding: str = "utf-8"
    wrapped: bool | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        if self.compression is not None:
            check_choice("compression", self.compression, COMPRESSIONS)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingError(
                f"encoding must be a name such as utf-8 or cp1252, not {self.encoding!r}."
            ) from None

    @property
    def codec(self) -> str:
        """The encoding's name for ``open``, which for UTF-8 drops a byte-order mark."""
        return "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
