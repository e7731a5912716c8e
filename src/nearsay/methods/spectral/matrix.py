"""The reweighted counts, M, as an operator for the SVD.

A cell is sqrt(count) x row scale x column scale, the square-root scaling of Stratos, Collins and
Hsu. The planes stand side by side. The constants were tuned together with those of the read-out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array, aligned_zeros
from nearsay.base.errors import SettingError
from nearsay.base.workspace import Workspace
from nearsay.methods import random
from nearsay.methods.contexts import LABELS
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.product import (
    MAX_COLUMNS,
    NONZEROS,
    PANEL,
    Cells,
    Sparse,
    Strip,
    heavy_cells,
    multiply,
    new_panel,
    pack,
    sketch,
)
from nearsay.methods.spectral.roots import Limits, Roots
from nearsay.tally.part import Part

# A scale is (count + smoothing) ** -power. Smoothing gives the noisy rare words less say.
ROW_POWER, ROW_SMOOTHING = 0.42, 100
COLUMN_POWER, COLUMN_SMOOTHING = 0.26, 10
NEIGHBOUR_WEIGHT = 0.5
"""Of the planes for the words just before and after, which carry grammar, beside the window's 1."""
CORE_SCALE, SMALLEST_CORE = 55, 8000
"""The most frequent words settle the directions: so many times the root of the number of words."""


class Tile(NamedTuple):
    """One plane of M. Its transpose is a plane of the tally too, so all products go by rows."""

    plane: int
    roots: Sparse
    transposed: Sparse
    column_scales: Array


class Panels(NamedTuple):
    """A matrix with a row for each column of M. It is too large to hold, so it is made in pieces.

    ``fill(tile, start, panel)`` writes a tile's rows, from column ``start``, times their scales.
    """

    width: int
    fill: Callable[[Tile, int, Array], None]


@dataclass(frozen=True)
class Matrix:
    """M, or the corner of it that holds the most frequent words. ``counts`` are its rows', with repeats damped."""

    tiles: list[Tile]
    counts: Array
    row_scales: Array
    column_keys: Array
    stage: str
    work: Workspace

    def sketch(self, width: int, seed: int) -> Array:
        """Random Indexing of M's rows, which costs a fraction of a product with dense noise."""
        out = aligned_zeros((len(self.row_scales), width), np.float32)
        for tile in self.tiles:
            places = random.index_vectors(self.column_keys + np.uint64(tile.plane), seed, width, NONZEROS)
            sketch(tile.roots, places, tile.column_scales, out, self.work)
        out *= self.row_scales[:, None]
        return out

    def multiply(self, right: Panels) -> Array:
        self.work.tidy(4 * len(self.row_scales) * right.width)
        out = aligned_zeros((len(self.row_scales), right.width), np.float32)
        panel = new_panel(len(self.column_keys))
        for start in range(0, right.width, PANEL):
            for tile in self.tiles:
                right.fill(tile, start, panel)
                multiply(tile.roots, panel, self.row_scales, out, self.work, start)
            self.work.progress(self.stage, start + PANEL, right.width)
        return out

    def multiply_transposed(self, left: Array) -> Panels:
        panels = {start: new_panel(len(left)) for start in range(0, left.shape[1], PANEL)}
        for start, panel in panels.items():
            pack(left, start, self.row_scales, panel, self.work)

        def fill(tile: Tile, start: int, out: Array) -> None:
            multiply(tile.transposed, panels[start], tile.column_scales**2, out, self.work)

        return Panels(left.shape[1], fill)

    def heavy_cells(self, floors: Array, sift: Callable[[Cells], Cells]) -> Cells:
        """The counts of a word with a more frequent one that reach ``floors[word]``, sifted in whole rows."""
        near, floors = self.tiles[0].roots, np.sqrt(np.maximum(floors, 1), dtype=np.float32)

        def some(strip: Strip) -> Cells:
            roots = heavy_cells(strip, near.column_mask, floors)
            return sift(roots._replace(values=roots.values**2))

        return Cells(*map(np.concatenate, zip(*self.work.run(some, near.strips), strict=True)))


def weighed(
    part: Part, size: int, planes: Sequence[Plane], width: int, later: int, work: Workspace
) -> tuple[Matrix, Matrix]:
    """The core of M, and M, for the first ``size`` words and operands of ``width`` columns.

    It reserves memory for the SVD, or the bytes that are needed ``later`` if those are more.
    """
    if planes == LABELS:
        uses, gains = part.uses - part.counts, [(0, 1, 1.0)]
        core, core_columns = size, len(uses)
        limits = [Limits(len(uses), len(uses)), Limits(size, size)]
    else:
        uses, gains = part.counts[:size], _gains(planes)
        core = core_columns = min(max(int(CORE_SCALE * size**0.5), SMALLEST_CORE, 4 * width), size)
        limits = [Limits(core, size)] * len(planes)
    if len(uses) >= MAX_COLUMNS:
        raise SettingError(
            f"spectral reads out up to {MAX_COLUMNS:,} words and labels, not {len(uses):,}. "
            "Raise --min-count, or use ri."
        )
    # A sample, a basis over the core in panels, and for each column a panel's row, its places and its scales.
    need = width * (4 * size + 2 * core) + (2 * PANEL + 24 * len(planes) + 80) * len(uses)
    work.reserve(max(need, later), f"Reading out {size:,} vectors")
    roots = Roots(part, len(uses), planes, limits, work)
    work.tidy(need)
    uses = uses if planes == LABELS else roots.counts
    row_scales = ((roots.counts[:size] + ROW_SMOOTHING) ** -ROW_POWER).astype(np.float32)
    column_scales = ((uses + COLUMN_SMOOTHING) ** -COLUMN_POWER).astype(np.float32)

    def corner(rows: int, columns: int, cells: Callable[[int], Sparse], stage: str) -> Matrix:
        tiles = [
            Tile(
                plane, cells(plane).top(rows), roots.core(mirror).top(columns), gain * column_scales[:columns]
            )
            for plane, mirror, gain in gains
        ]
        return Matrix(tiles, roots.counts[:rows], row_scales[:rows], part.words.hashes[:columns], stage, work)

    whole = corner(size, len(uses), roots.whole, "Sharpening")
    return corner(core, core_columns, roots.core, "Projecting"), whole


def _gains(planes: Sequence[Plane]) -> list[tuple[int, int, float]]:
    """Each plane, the plane that is its transpose, and its weight in M."""
    names = [plane.name for plane in planes]
    totals = [sum(plane.before + plane.after) for plane in planes]
    mirrors = [names.index({"-1": "+1", "+1": "-1"}.get(name, name)) for name in names]
    return [
        (i, j, (1 if i == j else NEIGHBOUR_WEIGHT) * (totals[0] / totals[i]) ** 0.5)
        for i, j in enumerate(mirrors)
    ]
