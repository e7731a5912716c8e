"""The limits under which vectors are loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearsay.base.workspace import Workspace

# A key with its place in a list and a dict, and a reader's buffers. Measured on a model of 72,000 words.
_KEY_BYTES = 300
_BUFFER_BYTES = 24 << 20


@dataclass(frozen=True)
class Budget:
    """With no limits it imports nothing, since start-up is most of a query's time.

    ``afterwards`` gives the bytes that the rest of a job needs for a table of so many rows and columns.
    A job that cannot fit is then refused before it starts, with its whole size.
    """

    purpose: str
    threads: int | None = None
    memory: int | str | None = None
    afterwards: Callable[[int, int], int] | None = None

    def __post_init__(self) -> None:
        if self.threads is not None or self.memory is not None:
            self.workspace()  # It checks them.

    def workspace(self) -> "Workspace":
        from nearsay.base.workspace import Workspace

        return Workspace(self.threads, self.memory)

    def reserve(self, rows: int, dim: int, extra: int = 0) -> None:
        """Refuse a table of floats, with ``extra`` bytes, for which there is no room."""
        if self.memory is not None:
            later = self.afterwards(rows, dim) if self.afterwards else 0
            self.workspace().claim(table_bytes(rows, dim) + extra + later, self.purpose)


def table_bytes(rows: int, dim: int) -> int:
    return rows * (4 * dim + _KEY_BYTES) + _BUFFER_BYTES
