"""The limits under which vectors are loaded."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearsay.base.workspace import Workspace

# A key with its place in a list and a dict, and a reader's buffers. Measured on English and Korean words.
_KEY_BYTES = 300
_BUFFER_BYTES = 24 << 20


class Budget:
    """With no limits it imports nothing, since start-up is most of a query's time."""

    def __init__(self, purpose: str, threads: int | None, memory: int | str | None) -> None:
        self.purpose, self.threads, self.memory = purpose, threads, memory
        if threads is not None or memory is not None:
            self.workspace()  # It checks them.

    def workspace(self) -> "Workspace":
        from nearsay.base.workspace import Workspace

        return Workspace(self.threads, self.memory)

    def reserve(self, rows: int, dim: int) -> None:
        """Refuse more rows of floats than there is room for."""
        if self.memory is not None:
            self.workspace().claim(rows * (4 * dim + _KEY_BYTES) + _BUFFER_BYTES, self.purpose)
