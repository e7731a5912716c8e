"""The square roots of the tally's counts, as one sparse matrix for each plane."""

import math

import numpy as np
from numba import float32, uint64

from nearsay.base.arrays import Array, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral.product import BAND_CELLS, Band, Sparse, column_mask, make_cell
from nearsay.tally.cells import read_cell
from nearsay.tally.part import Part


@kernel
def _roots(
    data: Array, offsets: Array, words: int, limits: Array, mask: int, cells: Array, edges: Array
) -> int:
    """Fill ``edges[plane]`` with each row's start, and its stop at each of the plane's ``limits``."""
    count = 0
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        column, value, at = read_cell(data, at)
        for plane in range(len(limits)):
            edges[plane, 0, row] = count
            for stretch in range(3):
                limit = limits[plane, stretch] if stretch < 2 else words
                while column < limit and at <= stop:
                    cells[uint64(count)] = make_cell(column, math.sqrt(float32(value)), mask)
                    count += stretch < 2
                    skipped, value, at = read_cell(data, min(at, stop))
                    column += skipped + 1
                if stretch < 2:
                    edges[plane, stretch + 1, row] = count
            column -= words
    return count


class Roots:
    """The first ``height`` rows. Plane p keeps ``limits[p][1]`` columns, or in its core ``limits[p][0]``."""

    def __init__(self, part: Part, height: int, limits: list[tuple[int, int]], work: Workspace) -> None:
        self.mask = column_mask(height)

        def band(span: slice) -> tuple[int, Array, Array]:
            data, offsets = part.rows.take(np.arange(span.start, span.stop))
            cells, edges = (
                np.empty(len(data), np.uint32),
                np.empty((len(limits), 3, len(offsets) - 1), np.int64),
            )
            cells.resize(
                _roots(data, offsets, len(part.words), np.array(limits), self.mask, cells, edges),
                refcheck=False,
            )
            return span.start, work.keep(cells), edges

        self.bands = work.run(
            band, spans_by_cost(part.rows.offsets[: height + 1], 4 * BAND_CELLS), "Weighting"
        )

    def plane(self, plane: int, core: bool) -> Sparse:
        return Sparse(
            [
                Band(first, cells, edges[plane, 0], edges[plane, 2 - core])
                for first, cells, edges in self.bands
            ],
            self.mask,
        )
