"""Addition of tallies: the one operation behind batches, updates, merges, forgetting and clusters."""

from collections.abc import Sequence

import numpy as np
from numba import uint64

from nearsay.base.arrays import SLACK, Array, offsets_of, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.workspace import Workspace, per_thread
from nearsay.tally.cells import add_dense, mark, read_cell, sparse_scratch, write_dense, write_sparse
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part, canonical_order
from nearsay.tally.rows import BAND_BYTES, Band, Layout, Rows, trim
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
            pieces.append((*part.rows.take(wanted), rename[wanted] - span.start))
        data, row_sizes = adder.add(pieces, span.stop - span.start)
        return work.keep(data), row_sizes

    bands = work.run(band, spans_by_cost(offsets_of(sizes[order] + 16), 2 * BAND_BYTES), "Adding")
    ledger = Ledger.sum([(sign, part.ledger) for sign, part in terms])
    return Part(union.words.take(order), counts[order], uses[order], Rows(bands), ledger)


def add_pieces(pieces: Rows, owners: Array, layout: Layout, words: int) -> Band:
    """Rows over the same ``words``, where each is the sum of the pieces that it owns."""
    adder = _Adder([1], [np.arange(words, dtype=np.int32)], layout, words)
    return adder.add([(*pieces.take(np.arange(len(owners))), owners)], int(owners[-1]) + 1)


class _Adder:
    """Adds rows from several sources. ``renames`` gives each source's words their new ids."""

    def __init__(self, signs: list[int], renames: list[Array], layout: Layout, words: int) -> None:
        if not layout.planes:
            renames, words = [np.arange(layout.width, dtype=np.int32)] * len(signs), layout.width
        self.signs, self.layout, self.words = np.array(signs), layout, words
        self.renames = np.concatenate(renames)
        self.rename_starts = offsets_of(np.array([len(rename) for rename in renames]))
        self.scratch = per_thread(lambda: sparse_scratch(layout.columns(words)))

    def add(self, sources: list[tuple[Array, Array, Array]], count: int) -> Band:
        """``count`` rows, from each source's bytes, row offsets and target rows."""
        datas, offsets, targets = zip(*sources, strict=True)
        bases = offsets_of(np.array([len(data) for data in datas]))
        starts = np.concatenate([own[:-1] + base for own, base in zip(offsets, bases, strict=False)])
        lengths = np.concatenate([np.diff(own) for own in offsets])
        origins = np.repeat(np.arange(len(sources)), [len(own) for own in targets])
        target = np.concatenate(targets).astype(np.int64)
        pieces = np.stack([target, origins, starts, starts + lengths], axis=1)[np.argsort(target)]
        out = self.layout.room(np.bincount(target, lengths, count).astype(np.int64), self.words)
        sizes, data = np.zeros(count, np.int64), np.concatenate([*datas, np.zeros(SLACK, np.uint8)])
        renaming = (self.renames, self.rename_starts, self.words)
        _add(data, pieces, self.signs, *renaming, self.layout.dense, *self.scratch(), out, sizes)
        return trim(out, sizes)


@kernel
def _add(
    data: Array, pieces: Array, signs: Array, renames: Array, rename_starts: Array, words: int,
    dense: bool, sums: Array, marks: Array, out: Array, sizes: Array,
) -> None:  # fmt: skip
    end = 0
    for piece in range(len(pieces)):
        row, source, at, stop = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        first, last, sign = rename_starts[source], rename_starts[source + 1], signs[source]
        if dense:
            add_dense(data, at, sign, sums)
        old, plane_start = first - 1, 0
        while not dense and at < stop:
            skipped, value, at = read_cell(data, at)
            old += skipped + 1
            while old >= last:
                old, plane_start = old - (last - first), plane_start + words
            # A word that is forgotten has no new id. Its cells cancel, so they can be passed over.
            if renames[uint64(old)] >= 0 and plane_start < len(sums):
                column = plane_start + renames[uint64(old)]
                sums[uint64(column)] += sign * value
                mark(marks, column)
        if piece + 1 == len(pieces) or pieces[piece + 1, 0] != row:
            start = end
            if dense:
                end = write_dense(sums, len(sums), out, start)
                for i in range(len(sums)):
                    sums[i] = 0
            else:
                end = write_sparse(sums, marks, out, start)
            sizes[row] = end - start
