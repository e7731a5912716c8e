"""The tally of one stretch of text, in its one canonical form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearsay.base.arrays import Array, release
from nearsay.base.locks import cached_property
from nearsay.tally.ledger import Ledger
from nearsay.tally.rows import Rows
from nearsay.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Part:
    """Words, most frequent first, each with a row of sums. Nothing in it ever changes.

    ``counts`` says how often each word occurred. ``uses`` also counts its uses as the label of a
    context, and a word stays for as long as it has any.
    """

    words: Vocabulary
    counts: Array
    uses: Array
    rows: Rows
    ledger: Ledger

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Part":
        if arrays["offsets"][:1].tolist() != [0] or (np.diff(arrays["offsets"]) < 0).any():
            raise ValueError("its offsets are out of order")
        words, rows = Vocabulary.from_bytes(arrays["words"]), Rows.of(arrays["cells"], arrays["offsets"])
        ledger = Ledger(arrays["ledger-hashes"], arrays["ledger-counts"], arrays["ledger-lengths"])
        sizes = {len(words), len(arrays["counts"]), len(arrays["uses"]), len(rows.offsets) - 1}
        if (
            len(sizes) > 1
            or rows.nbytes != len(arrays["cells"])
            or len(set(map(len, vars(ledger).values()))) > 1
        ):
            raise ValueError("its arrays differ in length")
        return cls(words, arrays["counts"], arrays["uses"], rows, ledger)

    @classmethod
    def empty(cls) -> "Part":
        none = np.zeros(0, np.int64)
        return cls(Vocabulary.of([]), none, none, Rows([]), Ledger.of(none, none, none))

    @cached_property
    def tokens(self) -> int:
        return int(self.counts.sum())

    @property
    def overhead(self) -> int:
        """The bytes of all but the rows, which stay in memory wherever those are."""
        of_words = (
            self.words.blob,
            self.words.offsets,
            self.words.hashes,
            self.counts,
            self.uses,
            self.rows.offsets,
        )
        return sum(array.nbytes for array in (*of_words, *vars(self.ledger).values()))

    @property
    def nbytes(self) -> int:
        return self.overhead + self.rows.nbytes

    def sums(self) -> dict[str, list[Array]]:
        """The arrays that make up the sum, each in pieces."""
        return {
            "words": [self.words.to_bytes()],
            "counts": [self.counts],
            "uses": [self.uses],
            "offsets": [self.rows.offsets],
            "cells": self.rows.bands or [np.zeros(0, np.uint8)],
        }

    def arrays(self) -> dict[str, list[Array]]:
        return self.sums() | {f"ledger-{name}": [array] for name, array in vars(self.ledger).items()}

    def content(self) -> Iterator[Array]:
        """Bytes that are equal exactly when two sums are."""
        yield np.array([len(self.words)], np.int64)
        for pieces in self.sums().values():
            for piece in pieces:
                yield piece
                release(piece)

    def reaching(self, min_count: int) -> int:
        """How many words occur ``min_count`` times or more. They come first."""
        return len(self.counts) - int(np.searchsorted(self.counts[::-1], min_count))


def canonical_order(words: Vocabulary, counts: Array, uses: Array) -> Array:
    """The ids of the words in use, by falling count, then falling uses, then hash."""
    order = np.argsort(words.hashes)
    order = order[uses[order] > 0]
    for key in (uses, counts) if (uses != counts).any() else (counts,):
        # Two passes, because NumPy sorts 16-bit keys by radix and few words outgrow them.
        order = order[np.argsort(~np.minimum(key[order], 0xFFFF).astype(np.uint16), kind="stable")]
        top = order[: np.count_nonzero(key >= 0xFFFF)]
        top[:] = top[np.argsort(-key[top], kind="stable")]
    return order
