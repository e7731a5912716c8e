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
from nearsay.text.vocabulary import Interner, Vocabulary

_BYTES_A_WORD = 150


class Census(NamedTuple):
    """A part's words with their counts and uses, and the ``sizes`` of their rows, or for a sum a bound on those."""

    words: Vocabulary
    counts: Array
    uses: Array
    sizes: Array

    @classmethod
    def of(cls, part: Part) -> "Census":
        return cls(part.words, part.counts, part.uses, np.diff(part.rows.offsets))

    @classmethod
    def sum(cls, terms: Sequence[tuple[int, "Census"]]) -> tuple["Census", list[Array]]:
        """The census of a sum, and the id there of each term's words, or -1 for one that is gone."""
        union = Interner(max(len(each.words) for _, each in terms))
        ids = [union.add(each.words) for _, each in terms]
        counts, uses, sizes = np.zeros((3, union.size), np.int64)
        for (sign, each), own in zip(terms, ids, strict=True):
            counts[own] += sign * each.counts
            uses[own] += sign * each.uses
            sizes[own] += each.sizes
        order = canonical_order(union.words, counts, uses)
        ranks = np.full(union.size, -1, np.int32)
        ranks[order] = np.arange(len(order))
        return cls(union.words.take(order), counts[order], uses[order], sizes[order]), [
            ranks[own] for own in ids
        ]


class SignedRows(NamedTuple):
    """Rows to add or subtract. Row ``i`` goes to ``targets[i]``, and the word ``w`` of a column is ``new_ids[w]``."""

    sign: int
    rows: Rows
    targets: Array
    new_ids: Array


def add_parts(terms: Sequence[tuple[int, Part]], layout: Layout, work: Workspace) -> Part:
    """The sum of ``sign * part``. Whatever is subtracted must also have been added."""
    most = max(len(part.words) for _, part in terms)
    work.claim(_BYTES_A_WORD * most + sum(part.overhead for _, part in terms) // 2, f"Adding {most:,} words")
    census, new_ids = Census.sum([(sign, Census.of(part)) for sign, part in terms])
    of_rows = [
        SignedRows(sign, part.rows, own, own) for (sign, part), own in zip(terms, new_ids, strict=True)
    ]
    rows = add_rows(of_rows, census.sizes, layout, len(census.words), work)
    ledger = Ledger.sum([(sign, part.ledger) for sign, part in terms])
    return Part(census.words, census.counts, census.uses, rows, ledger)


def add_rows(terms: Sequence[SignedRows], sizes: Array, layout: Layout, words: int, work: Workspace) -> Rows:
    """A row for each of ``sizes``, which bound their bytes, with columns for so many ``words``."""
    adder = _Adder([term.sign for term in terms], [term.new_ids for term in terms], layout, words)
    by_target = [np.argsort(term.targets).astype(np.int32) for term in terms]
    rising = [term.targets[rows] for term, rows in zip(terms, by_target, strict=True)]

    def band(span: slice) -> Band:
        addends = []
        for term, rows, targets in zip(terms, by_target, rising, strict=True):
            edges = np.array([span.start, span.stop], targets.dtype)
            wanted = np.sort(rows[slice(*np.searchsorted(targets, edges))])
            addends.append(_Addend(*term.rows.take(wanted), term.targets[wanted] - span.start))
        data, row_sizes = adder.add(addends, span.stop - span.start)
        return Band(work.shelve(data), row_sizes)

    threads = work.threads_for(5 * BAND_BYTES + 12 * layout.columns(words), f"Adding {words:,} words")
    return Rows(threads.run(band, spans_by_cost(offsets_of(sizes + 16), BAND_BYTES), "Adding"))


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
