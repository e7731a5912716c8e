"""The form in which all input reaches the tokeniser."""

from dataclasses import dataclass, replace
from typing import Literal

from nearsay.base.arrays import Array
from nearsay.base.keys import as_text

BLOCK_BYTES = 1 << 21
MAX_TOKEN_BYTES = 1 << 16
MAX_RECORD_BYTES = 1 << 27

# Neither byte occurs in UTF-8, so no text can be mistaken for them.
END_PARAGRAPH = b"\xfe"
END_DOCUMENT = b"\xff"

Shape = Literal["file", "records", "wrapped", "tokens"]


@dataclass(frozen=True)
class Block:
    """A stretch of input that splits no token.

    Attributes:
        data: UTF-8, with ``END_DOCUMENT`` after each document.
        shape: In a ``file`` a line is a paragraph and an empty line ends a document. In ``records``
            a line is a paragraph. In ``wrapped`` text an empty line ends a paragraph. ``tokens``
            are separated by zero bytes and stay as given.
        origins: For messages: where each file's part of ``data`` ends, and the file's name.
        weights: For observations: how often each was made.
    """

    data: bytes
    shape: Shape
    origins: tuple[tuple[int, str], ...]
    weights: Array | None = None

    def with_items_as_text(self) -> "Block":
        """The block with its ready-made tokens spelled by ``as_text``."""
        if self.shape != "tokens":
            return self
        spelled = as_text(self.data.decode(errors="surrogateescape"))
        return replace(self, data=spelled.encode(errors="surrogateescape"))

    def origin(self, offset: int) -> str:
        return next((name for end, name in self.origins if offset < end), self.origins[-1][1])
