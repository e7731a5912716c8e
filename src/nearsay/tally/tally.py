"""A tally: parts added and parts removed, summed only when the whole is needed."""

from dataclasses import dataclass, replace

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.tally.addition import add_parts
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part
from nearsay.tally.rows import Layout
from nearsay.text.vocabulary import Vocabulary

MAX_TOKENS = 1 << 44
"""No occurrence adds more than 2**18 to a cell, so below this limit no 64-bit sum can overflow."""

_FAN_IN = 16


@dataclass(frozen=True)
class Tally:
    """A sum that never changes: each operation gives a new one, which shares its parts.

    So an update costs in proportion to the new text, and one that fails leaves nothing behind.
    """

    layout: Layout
    added: tuple[Part, ...] = ()
    removed: tuple[Part, ...] = ()
    icu: frozenset[str] = frozenset()
    """The versions of ICU that split text for it, on their way from the workers to the model's tools."""

    @property
    def terms(self) -> list[tuple[int, Part]]:
        return [(1, part) for part in self.added] + [(-1, part) for part in self.removed]

    @property
    def tokens(self) -> int:
        return sum(sign * part.tokens for sign, part in self.terms)

    def plus(self, other: "Tally", work: Workspace) -> "Tally":
        check_total(self.tokens + other.tokens)
        added, removed = (
            self._joined(self.added, other.added, work),
            self._joined(self.removed, other.removed, work),
        )
        return Tally(self.layout, added, removed, self.icu | other.icu)

    def minus(self, other: "Tally", work: Workspace) -> "Tally":
        """The caller has checked, with ``times_seen``, that this tally holds all of ``other``."""
        return self.plus(Tally(other.layout, other.removed, other.added), work)

    def _joined(self, parts: tuple[Part, ...], more: tuple[Part, ...], work: Workspace) -> tuple[Part, ...]:
        """Both lists, kept short by summing the newest parts whenever they are of like size."""
        for part in more:
            parts = (*parts, part)
            while len(parts) >= _FAN_IN:
                oldest, *others = newest = parts[-_FAN_IN:]
                if oldest.rows.nbytes > sum(each.rows.nbytes for each in others):
                    break
                parts = (*parts[:-_FAN_IN], add_parts([(1, each) for each in newest], self.layout, work))
        return parts

    def settled(self, work: Workspace) -> "Tally":
        """The same sum as a single part, which is ``added[0]``."""
        if len(self.added) == 1 and not self.removed:
            return self
        part = add_parts(self.terms, self.layout, work) if self.added else Part.empty()
        return replace(self, added=(part,), removed=())

    def ledger(self) -> Ledger:
        if len(self.added) == 1 and not self.removed:
            return self.added[0].ledger
        return Ledger.sum([(sign, part.ledger) for sign, part in self.terms])

    def times_seen(self, hashes: Array) -> Array:
        """How often the tally holds each of some units of text."""
        seen = np.zeros(len(hashes), np.int64)
        for sign, part in self.terms:
            seen += sign * part.ledger.times_seen(hashes)
        return seen

    def look_up(self, words: Vocabulary, with_rows: bool = False) -> tuple[Array, Array]:
        """Some words' counts and, for a layout of fixed width, their rows."""
        counts = np.zeros(len(words), np.int64)
        sums = np.zeros((len(words), self.layout.width if with_rows else 0), np.int64)
        for sign, part in self.terms:
            ids = part.words.find(words)
            if len(found := np.flatnonzero(ids >= 0)):
                counts[found] += sign * part.counts[ids[found]]
                if with_rows:
                    part.rows.add_to(sums, found, ids[found].astype(np.int64), sign, self.layout)
        return counts, sums


def check_total(tokens: float) -> None:
    if tokens > MAX_TOKENS:
        raise InputError(f"That makes {tokens:,.0f} tokens, past a model's limit of {MAX_TOKENS:,}.")
