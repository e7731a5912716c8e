"""The vectors of a model in memory, which follow it through every update."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from nearsay.base.arrays import Array, unit
from nearsay.base.keys import Key
from nearsay.base.workspace import Workspace
from nearsay.methods.method import Superposition
from nearsay.model.state import State
from nearsay.vectors.keyed import Vectors
from nearsay.vectors.table import Origin, Table


class StateVectors(Vectors):
    """The vectors of one state, which are read out only when a call needs the whole table."""

    def __init__(self, state: State, work: Callable[[], Workspace]) -> None:
        self.state, self._workspace = state, work

    @property
    def table(self) -> Table:
        return self.state.table(self.workspace)

    @property
    def origin(self) -> Origin:
        return self.state.origin

    @property
    def vector_size(self) -> int:
        return self.state.settings.method.dim

    def _from_tally(self, key: Any) -> Array | None:
        """A vector straight from the tally, if the method has no read-out and there is no table yet."""
        state, method = self.state, self.state.settings.method
        if not (
            state.answers_from_tally and isinstance(method, Superposition) and isinstance(key, str | int)
        ):
            return None
        # Only the table can tell whether an integer that is no key is a row.
        for spelled in self.spellings(key) if isinstance(key, str) else [key]:
            count, sums = state.look_up(spelled, with_row=True)
            if count >= state.settings.min_count:
                return method.vectors(sums)[0]
        return None

    def __contains__(self, key: object) -> bool:
        state = self.state
        if state.answers_from_tally and isinstance(key, str):
            return any(
                state.look_up(spelled)[0] >= state.settings.min_count for spelled in self.spellings(key)
            )
        return super().__contains__(key)

    def get_vector(self, key: Key, norm: bool = False) -> Array:
        if (vector := self._from_tally(key)) is not None:
            return unit(vector) if norm else vector
        if isinstance(key, str) and key not in self:
            raise self.unknown(key)
        return super().get_vector(key, norm)


def _on_one_state(name: str, member: Any) -> Any:
    """A method or property that takes the model's state once, and does all its work on that."""
    if not inspect.isfunction(member):
        return property(lambda self: getattr(self.pinned(), name), doc=member.__doc__)

    @wraps(member)
    def method(self: Vectors, *arguments: Any, **options: Any) -> Any:
        return getattr(self.pinned(), name)(*arguments, **options)

    return method


class _Forwarding(Vectors):
    """Hands every method and property of ``Vectors`` to ``pinned()``, so none can mix two states."""

    def __init_subclass__(cls) -> None:
        for base in Vectors.__mro__[:-1]:
            for name, member in vars(base).items():
                if name not in vars(cls) and (inspect.isfunction(member) or isinstance(member, property)):
                    setattr(cls, name, _on_one_state(name, member))


class LiveVectors(_Forwarding):
    """It holds no table of its own. Each call goes to the vectors of the state at its start."""

    def __init__(self, state: Callable[[], State], work: Callable[[], Workspace]) -> None:
        self._current, self._work = state, work

    def pinned(self) -> Any:
        return StateVectors(self._current(), self._work)
