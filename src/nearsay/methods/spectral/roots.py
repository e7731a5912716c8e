"""The square roots of the tally's counts, with repeats damped, as one sparse matrix for each plane.

This is the only part of the read-out that knows how the tally packs its cells.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import float32, int64, uint64

from nearsay.base.arrays import Array, spans_by_cost
from nearsay.base.jit import inline, kernel
from nearsay.base.workspace import Workspace, per_thread
from nearsay.methods.planes import Plane
from nearsay.methods.spectral.product import AHEAD, STRIP_CELLS, Sparse, Strip, column_mask, make_cell
from nearsay.methods.spectral.repeats import damped, step_of
from nearsay.tally.cells import read_cell
from nearsay.tally.part import Part


class Limits(NamedTuple):
    """How many of a plane's columns are in its core, and how many are kept at all."""

    core: int
    whole: int


class _Planes(NamedTuple):
    """Each plane's ``Limits``, and its ``steps`` for ``damped``. ``shift`` is 1 if each of ``words`` has halves."""

    cores: Array
    wholes: Array
    steps: Array
    words: int
    shift: int
    mask: int


class _Unpacked(NamedTuple):
    """One row: its cells' columns, as if there were no halves, and the two halves of each."""

    columns: Array
    halves: Array


class _Decoded(NamedTuple):
    """The cells of some rows, with places in them by plane and row, and each row's share that is no repeat."""

    cells: Array
    starts: Array
    core_stops: Array
    stops: Array
    shares: Array


@inline
def _unpack(data: Array, at: int, stop: int, shift: int, row: _Unpacked) -> int:
    count = column = last = -1
    while at < stop:
        skipped, value, at = read_cell(data, at)
        column += skipped + 1
        count += column >> shift != last
        last = column >> shift
        row.columns[uint64(count)] = last
        row.halves[uint64(column & shift), uint64(count)] = value
    return count + 1


@inline
def _find(columns: Array, low: int, high: int, column: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if columns[uint64(middle)] < column else (low, middle)
    return low


@kernel
def _decode(data: Array, offsets: Array, planes: _Planes, row: _Unpacked, out: _Decoded) -> int:
    """Returns the count of cells."""
    count, columns, firsts, seconds = 0, row.columns, row.halves[0], row.halves[1]
    for own in range(len(offsets) - 1):
        size = _unpack(data, offsets[own], offsets[own + 1], planes.shift, row)
        plain = kept = 1.0
        for plane in range(len(planes.steps)):
            first, step = plane * planes.words, planes.steps[plane]
            start = _find(columns, 0, size, first)
            stop = _find(columns, start, size, first + planes.wholes[plane])
            for k in range(uint64(stop - start)):
                i = uint64(start) + k
                root = math.sqrt(damped(firsts[i], seconds[i], step))
                out.cells[uint64(count) + k] = make_cell(int64(columns[i]) - first, root, planes.mask)
            if plane and planes.shift:  # In the planes of the words just beside, an occurrence counts once.
                for i in range(uint64(start), uint64(stop)):
                    plain, kept = plain + firsts[i] + seconds[i], kept + damped(firsts[i], seconds[i], step)
            out.starts[plane, own] = count
            out.core_stops[plane, own] = (
                count + _find(columns, start, stop, first + planes.cores[plane]) - start
            )
            count += stop - start
            out.stops[plane, own] = count
        out.shares[own] = kept / plain
        for i in range(size):
            firsts[i] = seconds[i] = float32(0)
    return count


class Roots:
    """The first ``height`` rows of each plane, cut to that plane's ``limits``.

    ``counts`` says how often each of those words occurred, once repeats are damped.
    """

    def __init__(
        self, part: Part, height: int, planes: Sequence[Plane], limits: Sequence[Limits], work: Workspace
    ) -> None:
        self._mask = column_mask(height)
        self._spans = spans_by_cost(part.rows.offsets[: height + 1], 4 * STRIP_CELLS)
        steps, shift = np.array(list(map(step_of, planes)), np.float32), int(planes[0].is_halved)
        cores, wholes = (np.array(each) for each in zip(*limits, strict=True))
        shape = _Planes(cores, wholes, steps, len(part.words), shift, self._mask)
        longest = int(np.diff(part.rows.offsets[: height + 1]).max(initial=0))
        row = per_thread(lambda: _Unpacked(np.empty(longest, np.uint32), np.zeros((2, longest), np.float32)))

        most = max(part.rows.offsets[span.stop] - part.rows.offsets[span.start] for span in self._spans)
        room = per_thread(lambda: np.zeros(most + AHEAD, np.uint32))

        def decode(span: slice) -> _Decoded:
            data, offsets = part.rows.take(np.arange(span.start, span.stop))
            starts, core_stops, stops = np.empty((3, len(limits), len(offsets) - 1), np.int64)
            out = _Decoded(room(), starts, core_stops, stops, np.empty(len(offsets) - 1))
            count = _decode(data, offsets, shape, row(), out)
            # Shrinking an array in place would leave a quarter as much again in holes.
            return out._replace(cells=work.keep(out.cells[: count + AHEAD].copy()))

        self._decoded = work.run(decode, self._spans, "Weighting")
        self.counts = part.counts[:height] * np.concatenate([each.shares for each in self._decoded])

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
