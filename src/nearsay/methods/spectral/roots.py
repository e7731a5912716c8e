"""The square roots of the tally's counts, as one sparse matrix for each plane.

This is the only part of the read-out that knows how the tally packs its cells.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from nearsay.base.arrays import Array, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral.product import STRIP_CELLS, Sparse, Strip, column_mask, make_cell
from nearsay.tally.cells import read_cell
from nearsay.tally.part import Part


class Limits(NamedTuple):
    """How many of a plane's columns are in its core, and how many are kept at all."""

    core: int
    whole: int


class _Decoded(NamedTuple):
    """The cells of some rows. The other arrays hold places in ``cells``, by plane and row."""

    cells: Array
    starts: Array
    core_stops: Array
    stops: Array


@kernel
def _decode(data: Array, offsets: Array, words: int, limits: Array, mask: int, out: _Decoded) -> int:
    """Returns the count of cells. ``limits`` has a row of ``Limits`` for each plane."""
    count = 0
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        column, value, at = read_cell(data, at)
        for plane in range(len(limits)):
            out.starts[plane, row] = count
            for stretch in range(3):  # The core, the other columns that are kept, and the rest.
                limit = limits[plane, stretch] if stretch < 2 else words
                while column < limit and at <= stop:
                    out.cells[uint64(count)] = make_cell(column, math.sqrt(float32(value)), mask)
                    count += stretch < 2
                    skipped, value, at = read_cell(data, min(at, stop))
                    column += skipped + 1
                if stretch == 0:
                    out.core_stops[plane, row] = count
            out.stops[plane, row] = count
            column -= words
    return count


class Roots:
    """The first ``height`` rows of each plane, cut to that plane's ``limits``."""

    def __init__(self, part: Part, height: int, limits: Sequence[Limits], work: Workspace) -> None:
        self._mask = column_mask(height)
        self._spans = spans_by_cost(part.rows.offsets[: height + 1], 4 * STRIP_CELLS)

        def decode(span: slice) -> _Decoded:
            data, offsets = part.rows.take(np.arange(span.start, span.stop))
            out = _Decoded(
                np.empty(len(data), np.uint32), *np.empty((3, len(limits), len(offsets) - 1), np.int64)
            )
            count = _decode(data, offsets, len(part.words), np.array(limits), self._mask, out)
            out.cells.resize(count, refcheck=False)
            return out._replace(cells=work.keep(out.cells))

        self._decoded = work.run(decode, self._spans, "Weighting")

    def core(self, plane: int) -> Sparse:
        return self._sparse(plane, [each.core_stops for each in self._decoded])

    def whole(self, plane: int) -> Sparse:
        return self._sparse(plane, [each.stops for each in self._decoded])

    def _sparse(self, plane: int, stops: list[Array]) -> Sparse:
        strips = [
            Strip(span.start, each.cells, each.starts[plane], own_stops[plane])
            for span, each, own_stops in zip(self._spans, self._decoded, stops, strict=True)
        ]
        return Sparse(strips, self._mask)
