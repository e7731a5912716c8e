"""Packed rows, held in bands that may each be in memory or on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import SLACK, Array, offsets_of, release, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.tally.cells import MAX_CELL_BYTES, add_dense, read_cell
from nearsay.text.vocabulary import copy_spans

BAND_BYTES = 1 << 22


class Band(NamedTuple):
    """A run of packed rows: their bytes, and the size of each."""

    data: Array
    sizes: Array

    def trimmed(self) -> "Band":
        """Shrink, in place, a band that a kernel has filled."""
        self.data.resize(self.sizes.sum(), refcheck=False)
        return self


@dataclass(frozen=True)
class Layout:
    """What a row's columns are: a fixed ``width``, or ``planes`` runs of ``halves`` columns for each word."""

    planes: int = 0
    width: int = 0
    dense: bool = False
    halves: int = 1

    def columns(self, words: int) -> int:
        return self.width + self.planes * self.halves * words

    def room(self, cells: Array, words: int) -> Band:
        """An empty band for rows that hold at most so many ``cells`` each."""
        if self.dense:
            size = len(cells) * (1 + 8 * self.width)
        else:
            size = np.minimum(cells, self.columns(words)).sum() * MAX_CELL_BYTES
        return Band(np.empty(size + SLACK, np.uint8), np.zeros(len(cells), np.int64))


class Rows:
    def __init__(self, bands: Iterable[Band]) -> None:
        bands = list(bands)
        self.bands = [data for data, _ in bands]
        self.firsts = offsets_of(np.array([len(sizes) for _, sizes in bands], np.int64))
        self.offsets = offsets_of(np.concatenate([np.zeros(0, np.int64), *(sizes for _, sizes in bands)]))

    @classmethod
    def of(cls, data: Array, offsets: Array) -> "Rows":
        """Rows over one array, such as a mapped file."""
        sizes = np.diff(offsets)
        bands = spans_by_cost(offsets, BAND_BYTES)
        return cls(Band(data[offsets[band.start] : offsets[band.stop]], sizes[band]) for band in bands)

    def __iter__(self) -> Iterator[Band]:
        for data, (first, last) in zip(self.bands, pairwise(self.firsts), strict=True):
            yield Band(data, np.diff(self.offsets[first : last + 1]))

    def between(self, start: int, stop: int) -> "Rows":
        """A copy of a run of rows."""
        data, offsets = self.take(np.arange(start, stop))
        return Rows([Band(data[: offsets[-1]], np.diff(offsets))])

    @property
    def nbytes(self) -> int:
        return int(self.offsets[-1])

    def take(self, ids: Array) -> tuple[Array, Array]:
        """A copy of some rows, ``ids`` rising, and their offsets in it."""
        starts, stops = self.offsets[ids], self.offsets[ids + 1]
        places = offsets_of(stops - starts)
        out = np.empty(places[-1] + SLACK, np.uint8)
        edges = np.searchsorted(ids, self.firsts)
        for band in np.flatnonzero(np.diff(edges)):
            own, base = slice(edges[band], edges[band + 1]), self.offsets[self.firsts[band]]
            data = self.bands[band].view()
            data.flags.writeable = False  # As mapped bands are, so that one kernel serves both.
            copy_spans(data, starts[own] - base, stops[own] - base, out, places[own])
            release(data)
        return out, places

    def add_to(self, sums: Array, targets: Array, ids: Array, sign: int, layout: Layout) -> None:
        """Unpack rows ``ids``, and add or subtract each at its target row of ``sums``."""
        order = np.argsort(ids)
        _unpack(*self.take(ids[order]), targets[order], sign, layout.dense, sums)


@kernel
def _unpack(data: Array, offsets: Array, targets: Array, sign: int, dense: bool, sums: Array) -> None:
    for i in range(len(targets)):
        at, row, column = offsets[i], sums[targets[i]], -1
        if dense:
            add_dense(data, at, sign, row)
        while not dense and at < offsets[i + 1]:
            skipped, value, at = read_cell(data, at)
            column += skipped + 1
            if 0 <= column < len(row):
                row[column] += sign * value
