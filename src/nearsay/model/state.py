"""One sum and its settings, with what has been worked out from them so far."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError
from nearsay.base.keys import Key, keys_of, spell
from nearsay.base.locks import Lock, cached_property
from nearsay.base.progress import log
from nearsay.base.workspace import Workspace
from nearsay.model.settings import Settings
from nearsay.model.tools import Tools
from nearsay.store.manifest import Info, fingerprint
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally
from nearsay.text.custom import Tokenizer
from nearsay.text.lists import warn_of_unmatched
from nearsay.text.settings import TextSettings
from nearsay.text.vocabulary import Vocabulary
from nearsay.vectors.table import Origin, Table


@dataclass(eq=False)
class State:
    """A change to a model makes a new state, so whoever holds one sees one sum.

    Attributes:
        changed: Whether the model has changed since its training, if that is known.
        saved_read_out: For a model just loaded, the version of the read-out that it was saved under.
        saved_arrays: For an index just loaded, what it had prepared for searching.
        derived: What tasks have worked out from this sum, each under a name of its own.
    """

    settings: Settings
    tally: Tally
    tokenizer: Tokenizer | None
    tools: Tools
    changed: bool | None = False
    saved_read_out: int | None = None
    known_table: Table | None = None
    known_info: Info | None = None
    saved_arrays: dict[str, Array] = field(default_factory=dict)
    derived: dict[str, Any] = field(default_factory=dict)
    _reading_out: Lock = field(default_factory=Lock)

    def __getstate__(self) -> dict[str, Any]:
        self.part(Workspace(1))  # Until the sum is settled, it still holds what was forgotten.
        return vars(self) | {"derived": {}}

    def followed_by(self, **changes: Any) -> "State":
        """The state after a change, whose vectors are yet to be read out."""
        self.announce_read_out()
        kept = {name: getattr(self, name) for name in ("settings", "tally", "tokenizer", "tools", "changed")}
        return State(**kept | changes)

    def announce_read_out(self) -> None:
        if self.saved_read_out not in (None, version := self.settings.method.read_out_version):
            log.warning(
                f"This model was saved under read-out {self.saved_read_out}, and its next vectors come from "
                f"read-out {version}. They will not match the old ones: embed again what you made from those."
            )

    @property
    def read_out_version(self) -> int:
        return self.saved_read_out or self.settings.method.read_out_version

    @cached_property
    def excluded(self) -> frozenset[Key]:
        return self.settings.selection.excluded(self.settings.text)

    @cached_property
    def _shareable_text(self) -> TextSettings:
        return self.settings.selection.shareable(self.settings.text)

    @property
    def origin(self) -> Origin:
        ngrams = getattr(self.settings.method, "ngrams", False)
        return Origin(
            self._shareable_text,
            self.settings.min_count,
            ngrams,
            lambda key: self.look_up(key)[0],
            self.tokenizer,
            lambda: self.excluded,
        )

    def part(self, work: Workspace) -> Part:
        self.tally = tally = self.tally.settled(work)
        return tally.added[0]

    def hidden_rows(self, work: Workspace) -> Array:
        """Where the excluded words stand in the tally, rising."""
        if not self.excluded:
            return np.zeros(0, np.int64)
        rows = self.part(work).words.find(Vocabulary.of([spell(key) for key in self.excluded]))
        return np.sort(rows[rows >= 0]).astype(np.int64)

    def shown_rows(self, work: Workspace) -> Array:
        """Where the words that have a vector stand in the tally, rising."""
        size, hidden = self.part(work).reaching(self.settings.min_count), self.hidden_rows(work)
        return np.delete(np.arange(size), hidden[hidden < size])[: self.settings.selection.max_words]

    def check_lists(self, chosen: Collection[str], work: Workspace) -> None:
        """Warn of entries that match nothing, in those lists of words that are among the ``chosen`` settings."""
        values = self.settings.flat()
        for name in ("phrases", "stop_words", "exclude"):
            if name in chosen:
                warn_of_unmatched(name, values[name], self.settings.text, self.part(work).words)

    def check_learned(self, work: Workspace) -> None:
        """Refuse a model that would have no vectors, or only zeros."""
        part, min_count, kind = self.part(work), self.settings.min_count, self.settings.method.kind
        if not part.tokens:
            raise InputError("There are no words in the input.")
        if not self.settings.method.needs_vectors:
            return
        if not part.reaching(min_count):
            times = "1 time" if part.counts[0] == 1 else f"{part.counts[0]} times"
            raise InputError(
                f"No word reaches min_count={min_count}: the most frequent occurs {times}. "
                "Lower --min-count, or add text."
            )
        if not len(self.shown_rows(work)):
            raise InputError(f"Every word that reaches min_count={min_count} is excluded.")
        if not kind.labelled and part.ledger.lengths.max() < 2:
            raise InputError(
                f"Every {kind.unit_name} holds one token, so no word has a context. "
                "Put the words that belong together on one line, or in one list."
            )

    def info(self, work: Workspace) -> Info:
        if self.known_info is None:
            part, words = self.part(work), len(self.shown_rows(work))
            self.known_info = Info(
                part.tokens, words, part.reaching(1), fingerprint(self.settings.flat(), part.content())
            )
        return self.known_info

    def table(self, work: Callable[[], Workspace]) -> Table:
        if self.known_table is None:
            with self._reading_out:  # Threads that all ask at once wait for one read-out.
                self.known_table = self.known_table or self._read_out(work())
        return self.known_table

    def _read_out(self, work: Workspace) -> Table:
        self.announce_read_out()
        part, rows = self.part(work), self.shown_rows(work)
        # Excluded words are read out too, so that hiding one changes no other word's vector.
        matrix = self.settings.method.read_out(part, int(rows.max(initial=-1)) + 1, work)
        keys = keys_of(part.words.take(rows).to_bytes().tobytes())
        self.saved_read_out = None
        return Table(keys, matrix if len(rows) == len(matrix) else matrix[rows], part.counts[rows])

    @property
    def answers_from_tally(self) -> bool:
        """Whether ``look_up`` can tell if a word has a vector, and there is no table yet to ask."""
        return self.known_table is None and self.settings.selection.max_words is None

    def look_up(self, key: Key, with_row: bool = False) -> tuple[int, Array]:
        """A word's count and perhaps its row, without summing the rest. An excluded word's count is 0."""
        spelling = spell(key).encode(errors="replace").replace(b"\0", b"\xff") + b"\0"
        counts, sums = self.tally.look_up(Vocabulary.from_bytes(spelling), with_row)
        return 0 if key in self.excluded else int(counts[0]), sums
