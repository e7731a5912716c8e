"""The reweighted counts, M, that the read-out projects.

A cell is sqrt(count) x row scale x column scale, the square-root scaling of Stratos, Collins and
Hsu. The planes stand side by side. The constants
were tuned together with those of the read-out.
"""

from collections.abc import Sequence

import numpy as np

from nearsay.base.arrays import Array, aligned_zeros, spans
from nearsay.base.errors import SettingError
from nearsay.base.workspace import Workspace
from nearsay.methods import random
from nearsay.methods.contexts import LABELS
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.product import MAX_COLUMNS, PANEL, multiply, operand, pack
from nearsay.methods.spectral.roots import Roots
from nearsay.tally.part import Part

# A scale is (count + smoothing) ** -power. Smoothing gives the noisy rare words less say.
ROW_POWER, ROW_SMOOTHING = 0.42, 100
COLUMN_POWER, COLUMN_SMOOTHING = 0.26, 10
NEIGHBOUR_WEIGHT = 0.5
"""Of the planes for the words just before and after, which carry grammar, beside the window's 1."""
CORE_SHARE, SMALLEST_CORE = 0.2, 8000
"""All but the last product use only the most frequent words, which settle the directions."""


class Matrix:
    """M, known by its products. Each plane's transpose is another plane, so all products go by rows.

    ``blocks`` lists each plane of M with the plane that is its transpose, and its weight.
    """

    def __init__(self, part: Part, size: int, planes: Sequence[Plane], width: int, work: Workspace) -> None:
        self.size, self.width, self.work = size, width, work
        self.core = min(max(int(size * CORE_SHARE), SMALLEST_CORE, 4 * width), size)
        if planes == LABELS:
            self.core, uses, self.blocks = size, part.uses - part.counts, [(0, 1, 1.0)]
            self.core_columns, limits = len(uses), [(len(uses), len(uses)), (size, size)]
        else:
            uses, limits, self.core_columns = part.counts[:size], [(self.core, size)] * len(planes), self.core
            names = [plane.name for plane in planes]
            totals = [sum(plane.before + plane.after) for plane in planes]
            mirrors = [names.index({"-1": "+1", "+1": "-1"}.get(name, name)) for name in names]
            self.blocks = [
                (i, j, (1 if i == j else NEIGHBOUR_WEIGHT) * (totals[0] / totals[i]) ** 0.5)
                for i, j in enumerate(mirrors)
            ]
        if len(uses) >= MAX_COLUMNS:
            raise SettingError(
                f"spectral reads out up to {MAX_COLUMNS:,} words and labels, not {len(uses):,}. "
                "Raise --min-count, or use ri."
            )
        work.reserve(6 * width * size + (2 * PANEL + 100) * len(uses), f"Reading out {size:,} vectors")
        self.row_scales = ((part.counts[:size] + ROW_SMOOTHING) ** -ROW_POWER).astype(np.float32)
        self.column_scales = ((uses + COLUMN_SMOOTHING) ** -COLUMN_POWER).astype(np.float32)
        self.keys, self.roots = part.words.hashes, Roots(part, len(uses), limits, work)

    def sketch(self, seed: int) -> Array:
        """The core of M times a random matrix."""
        out, columns = aligned_zeros((self.core, self.width), np.float32), self.core_columns
        [panel] = noise = operand(columns, PANEL)
        for plane, _, gain in self.blocks:
            for start in range(0, self.width, PANEL):

                def draw(span: slice, salt: int = plane * self.width + start, gain: float = gain) -> None:
                    numbers = random.uniform(
                        self.keys[span] + np.uint64(salt), seed, random.PROJECTION, PANEL
                    )
                    pack(numbers.astype(np.float32), self.column_scales[span] * gain, span.start, noise)

                self.work.run(draw, spans(columns, 8192))
                roots = self.roots.plane(plane, core=True).top(self.core)
                multiply(roots, panel, self.row_scales, out, self.work, start)
        return out

    def sharpen(self, basis: Array, rows: int) -> Array:
        """The first ``rows`` of M Mᵀ X, for X over the core's rows and already times their scales."""
        in_core = rows < self.size
        columns = self.core_columns if in_core else len(self.column_scales)
        out, [between] = aligned_zeros((rows, self.width), np.float32), operand(columns, PANEL)
        for i, panel in enumerate(basis):
            for plane, mirror, gain in self.blocks:
                backward = self.roots.plane(mirror, core=True).top(columns)
                forward = self.roots.plane(plane, in_core).top(rows)
                multiply(backward, panel, (self.column_scales * gain) ** 2, between, self.work)
                multiply(forward, between, self.row_scales, out, self.work, i * PANEL)
            self.work.progress("Projecting" if in_core else "Sharpening", i + 1, len(basis))
        return out
