"""Addition of tallies: the one operation behind batches, updates, merges, forgetting and clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import uint64

from nearsay.base.arrays import SLACK, Array, offsets_of, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.workspace import Workspace, per_thread
from nearsay.tally.cells import add_dense, read_cell, write_dense
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part, canonical_order
from nearsay.tally.rows import BAND_BYTES, Band, Layout, Rows
from nearsay.tally.scratch import SPARSE, Scratch, add, write_sparse
from nearsay.text.vocabulary import Interner


def add_parts(terms: Sequence[tuple[int, Part]], layout: Layout, work: Workspace) -> Part:
    """The sum of ``sign * part``. Whatever is subtracted must also have been added."""
    union = Interner(max(len(part.words) for _, part in terms))
    ids = [union.add(part.words) for _, part in terms]
    counts, uses, sizes = np.zeros((3, union.size), np.int64)
    for (sign, part), own in zip(terms, ids, strict=True):
        counts[own] += sign * part.counts
        uses[own] += sign * part.uses
        sizes[own] += np.diff(part.rows.offsets)
    order = canonical_order(union.words, counts, uses)
    ranks = np.full(union.size, -1, np.int32)
    ranks[order] = np.arange(len(order))
    renames = [ranks[own] for own in ids]
    adder = _Adder([sign for sign, _ in terms], renames, layout, len(order))
    by_rank = [np.argsort(rename).astype(np.int32) for rename in renames]
    rising = [rename[rows] for rename, rows in zip(renames, by_rank, strict=True)]

    def band(span: slice) -> Band:
        pieces, edges = [], np.array([span.start, span.stop], np.int32)
        for (_, part), rename, rows, new in zip(terms, renames, by_rank, rising, strict=True):
            wanted = np.sort(rows[slice(*np.searchsorted(new, edges))])
            pieces.append(_Addend(*part.rows.take(wanted), rename[wanted] - span.start))
        data, row_sizes = adder.add(pieces, span.stop - span.start)
        return Band(work.keep(data), row_sizes)

    bands = work.run(band, spans_by_cost(offsets_of(sizes[order] + 16), 2 * BAND_BYTES), "Adding")
    ledger = Ledger.sum([(sign, part.ledger) for sign, part in terms])
    return Part(union.words.take(order), counts[order], uses[order], Rows(bands), ledger)


def add_pieces(pieces: Rows, owners: Array, layout: Layout, words: int) -> Band:
    """Rows over the same ``words``, where each is the sum of the pieces that it owns."""
    adder = _Adder([1], [np.arange(words, dtype=np.int32)], layout, words)
    return adder.add([_Addend(*pieces.take(np.arange(len(owners))), owners)], int(owners[-1]) + 1)


class _Addend(NamedTuple):
    """Some packed rows of one source, and the row of the sum that each goes to."""

    data: Array
    offsets: Array
    targets: Array


class _Pieces(NamedTuple):
    """Piece ``i`` is ``data[starts[i] : stops[i]]``, of ``sources[i]``. ``targets`` rise."""

    data: Array
    starts: Array
    stops: Array
    sources: Array
    targets: Array


class _Sources(NamedTuple):
    """Source ``s`` has the sign ``signs[s]``, and column ``c`` of each of its planes is ``new_ids[firsts[s] + c]``."""

    signs: Array
    new_ids: Array
    firsts: Array
    plane_width: int


class _Adder:
    """Adds rows from several sources. ``renames`` gives each source's words their new ids."""

    def __init__(self, signs: list[int], renames: list[Array], layout: Layout, words: int) -> None:
        if layout.planes:
            halves = np.arange(layout.halves, dtype=np.int32)
            renames = [(layout.halves * rename[:, None] + halves).ravel() for rename in renames]
            columns = layout.halves * words
        else:
            renames, columns = [np.arange(layout.width, dtype=np.int32)] * len(signs), layout.width
        firsts = offsets_of(np.array([len(rename) for rename in renames]))
        self.layout, self.sources = (
            layout,
            _Sources(np.array(signs), np.concatenate(renames), firsts, columns),
        )
        self.words = words
        self.scratch = per_thread(lambda: Scratch.empty(layout.columns(words)))

    def add(self, addends: list[_Addend], count: int) -> Band:
        """``count`` rows, from an addend for each source."""
        bases = offsets_of(np.array([len(each.data) for each in addends]))
        starts = np.concatenate(
            [each.offsets[:-1] + base for each, base in zip(addends, bases, strict=False)]
        )
        lengths = np.concatenate([np.diff(each.offsets) for each in addends])
        sources = np.repeat(np.arange(len(addends)), [len(each.targets) for each in addends])
        targets = np.concatenate([each.targets for each in addends]).astype(np.int64)
        data = np.concatenate([*(each.data for each in addends), np.zeros(SLACK, np.uint8)])
        order = np.argsort(targets)
        pieces = _Pieces(data, starts[order], (starts + lengths)[order], sources[order], targets[order])
        out = self.layout.room(np.bincount(targets, lengths, count).astype(np.int64), self.words)
        _add(pieces, self.sources, self.layout.dense, self.scratch(), out)
        return out.trimmed()


@kernel
def _add(pieces: _Pieces, sources: _Sources, dense: bool, row: Scratch, out: Band) -> None:
    end, sums = 0, row.sums[: sources.plane_width] if dense else row.sums
    for piece in range(len(pieces.targets)):
        target, source, at, stop = (
            pieces.targets[piece],
            pieces.sources[piece],
            pieces.starts[piece],
            pieces.stops[piece],
        )
        first, last, sign = sources.firsts[source], sources.firsts[source + 1], sources.signs[source]
        if dense:
            add_dense(pieces.data, at, sign, sums)
        old, plane_start = first - 1, 0
        while not dense and at < stop:
            skipped, value, at = read_cell(pieces.data, at)
            old += skipped + 1
            while old >= last:
                old, plane_start = old - (last - first), plane_start + sources.plane_width
            # A word that is forgotten has no new id. Its cells cancel, so they can be passed over.
            if sources.new_ids[uint64(old)] >= 0 and plane_start + sources.plane_width <= len(sums):
                add(row, plane_start + sources.new_ids[uint64(old)], sign * value, SPARSE)
        if piece + 1 == len(pieces.targets) or pieces.targets[piece + 1] != target:
            start = end
            if dense:
                end = write_dense(sums, len(sums), out.data, start)
                for i in range(len(sums)):
                    sums[i] = 0
            else:
                end = write_sparse(row, SPARSE, out.data, start)
            out.sizes[target] = end - start
