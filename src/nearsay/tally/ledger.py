"""Which text a tally holds: a hash of each unit of it, and how often it was added."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.workspace import Workspace
from nearsay.text.batch import Batch
from nearsay.text.vocabulary import mix


@kernel
def _hash_units(ids: Array, breaks: Array, words: Array, bounds: Array, ordered: bool, out: Array) -> None:
    for unit in range(len(out)):
        value = uint64(0)
        for i in range(uint64(bounds[unit]), uint64(bounds[unit + 1])):
            place = uint64(2) * (i - uint64(bounds[unit])) + uint64(breaks[i] > 0) if ordered else uint64(0)
            value += mix(words[uint64(ids[i])] + place * uint64(0x9E3779B97F4A7C15))
        out[unit] = mix(value)


def hash_units(batch: Batch, bounds: Array, ordered: bool, work: Workspace) -> Array:
    """A hash of each unit's words and, if ``ordered``, of their order and sentence ends."""
    hashes, text = np.empty(len(bounds) - 1, np.uint64), (batch.ids, batch.breaks, batch.words.hashes)
    stretches = spans_by_cost(bounds, 1 << 20)
    work.run(lambda span: _hash_units(*text, bounds[span.start :], ordered, hashes[span]), stretches)
    return hashes


@dataclass(frozen=True)
class Ledger:
    """Distinct ``hashes``, rising, with each unit's count and its length in tokens."""

    hashes: Array
    counts: Array
    lengths: Array

    @classmethod
    def of(cls, hashes: Array, counts: Array, lengths: Array) -> "Ledger":
        if not len(hashes):
            return cls(hashes.astype(np.uint64), counts, lengths.astype(np.int32))
        order = np.argsort(hashes)
        firsts = np.flatnonzero(np.concatenate([[True], np.diff(hashes[order]) != 0]))
        counts = np.add.reduceat(counts[order], firsts)
        kept = order[firsts[counts != 0]]
        return cls(hashes[kept], counts[counts != 0], lengths[kept].astype(np.int32))

    @classmethod
    def sum(cls, terms: Sequence[tuple[int, "Ledger"]]) -> "Ledger":
        columns = [(ledger.hashes, sign * ledger.counts, ledger.lengths) for sign, ledger in terms]
        return cls.of(*map(np.concatenate, zip(*columns, strict=True)))

    @property
    def repeated(self) -> int:
        """The tokens in every copy of a unit but the first."""
        return int((self.counts - 1) @ self.lengths)

    def times_seen(self, hashes: Array) -> Array:
        if not len(self.hashes):
            return np.zeros(len(hashes), np.int64)
        places = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.counts[places], 0)
