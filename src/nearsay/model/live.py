"""The vectors of a model in memory, which follow it through every update."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

from nearsay.base.arrays import Array, unit
from nearsay.base.keys import Key, keys_of, spell
from nearsay.base.workspace import Workspace
from nearsay.methods.method import Method, Superposition
from nearsay.methods.spectral import Spectral
from nearsay.model.settings import Settings
from nearsay.model.snapshot import canonical_json, digest
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally
from nearsay.text.vocabulary import Vocabulary
from nearsay.vectors.keyed import Vectors
from nearsay.vectors.table import Origin, Table


class State:
    """One sum and its settings, with what has been worked out from them so far."""

    def __init__(self, settings: Settings, tally: Tally, table: Table | None = None) -> None:
        self.settings, self.tally, self.known_table = settings, tally, table
        self._fingerprint = ""

    def __getstate__(self) -> dict[str, Any]:
        self.part(Workspace())  # Until the sum is settled, it still holds what was forgotten.
        return vars(self)

    @property
    def method(self) -> Method:
        """The method, with n-grams decided if the user left that open: on for words, off for ids."""
        method = self.settings.method
        if isinstance(method, Spectral) and method.ngrams is None:
            is_text = method.kind.is_text
            return replace(method, ngrams=is_text and 2 * self.tally.ready_made <= self.tally.tokens)
        return method

    @property
    def origin(self) -> Origin:
        text, ngrams = self.settings.text, getattr(self.method, "ngrams", False)
        return Origin(text, self.settings.min_count, ngrams, lambda key: self.look_up(key)[0])

    def part(self, work: Workspace) -> Part:
        self.tally = self.tally.settled(work)
        return self.tally.added[0]

    def summary(self, work: Workspace) -> dict[str, Any]:
        part = self.part(work)
        settings = canonical_json(replace(self.settings, method=self.method).flat())
        self._fingerprint = self._fingerprint or digest(chain([settings], part.content()))
        words, distinct = part.reaching(self.settings.min_count), part.reaching(1)
        return {"tokens": part.tokens, "words": words, "distinct": distinct, "fingerprint": self._fingerprint}

    def table(self, work: Callable[[], Workspace]) -> Table:
        if self.known_table is None:
            part = self.part(workspace := work())
            size = part.reaching(self.settings.min_count)
            matrix = self.method.read_out(part, size, workspace)
            self.known_table = Table(keys_of(part.words.to_bytes(size).tobytes()), matrix, part.counts[:size])
        return self.known_table

    def look_up(self, key: Key, with_row: bool = False) -> tuple[int, Array]:
        """A word's count and perhaps its row, without summing the rest of the tally."""
        spelling = spell(key).encode(errors="replace").replace(b"\0", b"\xff") + b"\0"
        counts, sums = self.tally.look_up(Vocabulary.from_bytes(spelling), with_row)
        return int(counts[0]), sums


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
            state.known_table is None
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
        if state.known_table is None and isinstance(key, str):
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
