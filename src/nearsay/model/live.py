"""The vectors of a model in memory, which follow it through every update."""

from collections.abc import Callable
from typing import Any

from nearsay.base.arrays import Array, unit
from nearsay.base.keys import Key
from nearsay.base.workspace import Workspace
from nearsay.methods.method import Superposition
from nearsay.model.state import State
from nearsay.vectors.keyed import Vectors
from nearsay.vectors.table import Origin, Table


class LiveVectors(Vectors):
    def __init__(self, state: Callable[[], State], work: Callable[[], Workspace]) -> None:
        self._current, self._work = state, work

    def __reduce__(self) -> tuple[Any, ...]:
        return Vectors.of, (self.table, self.origin)

    @property
    def table(self) -> Table:
        return self._current().table(self._work)

    @property
    def origin(self) -> Origin:
        return self._current().origin

    @property
    def vector_size(self) -> int:
        return self._current().settings.method.dim

    def _live(self, key: Any) -> Array | None:
        """A vector straight from the tally, if the method has no read-out and there is no table yet."""
        state = self._current()
        if (
            state.answers_from_tally
            and isinstance(method := state.settings.method, Superposition)
            and isinstance(key, str | int)
        ):
            for spelled in self.spellings(key):
                count, sums = state.look_up(spelled, with_row=True)
                if count >= state.settings.min_count:
                    return method.vectors(sums)[0]
        return None

    def __contains__(self, key: object) -> bool:
        state = self._current()
        if state.answers_from_tally and isinstance(key, str):
            return any(
                state.look_up(spelled)[0] >= state.settings.min_count for spelled in self.spellings(key)
            )
        return super().__contains__(key)

    def get_vector(self, key: Key, norm: bool = False) -> Array:
        if (vector := self._live(key)) is not None:
            return unit(vector) if norm else vector
        if isinstance(key, str) and key not in self:
            raise self.unknown(key)
        return super().get_vector(key, norm)
