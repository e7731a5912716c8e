"""Count keys exactly across more chunks than memory holds.

Each chunk sums its own keys and puts them on disk, in buckets by their top bits. A few buckets at a
time are then summed across the chunks, and the totals are written back over each chunk's own sums.
"""

import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array, offsets_of, spans_by_cost
from nearsay.base.jit import kernel
from nearsay.base.spill import spilling
from nearsay.base.workspace import Workspace

T = TypeVar("T")

_BUCKET_BITS = 12
_KEYS_AT_ONCE = 1 << 18


class Slip(NamedTuple):
    """Where an array lies on a shelf."""

    start: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Shelf:
    """Arrays in a temporary file with no name. They are read and not mapped, so they take no memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()

    def put(self, array: Array) -> Slip:
        with self._lock, spilling():
            slip = Slip(self._file.seek(0, 2), array.shape, array.dtype)
            self._file.write(np.ascontiguousarray(array).data)
            self._file.flush()
        return slip

    def get(self, slip: Slip, rows: slice = slice(None)) -> Array:
        first, stop, _ = rows.indices(slip.shape[0])
        array = np.empty((stop - first, *slip.shape[1:]), slip.dtype)
        with self._lock:
            self._file.seek(slip.start + first * array.strides[0])
            self._file.readinto(array.data)  # type: ignore[attr-defined]
        return array

    def replace(self, slip: Slip, first: int, rows: Array) -> None:
        with self._lock:
            self._file.seek(slip.start + first * rows.strides[0])
            self._file.write(rows.data)


@contextmanager
def new_shelf() -> Iterator[Shelf]:
    with tempfile.TemporaryFile(prefix="nearsay-") as file:
        yield Shelf(file)


@kernel
def _number(keys: Array, slots: Array, ids: Array, firsts: Array) -> int:
    mask, count = uint64(len(slots) - 1), 0
    for i in range(len(keys)):
        slot = keys[i] & mask
        while slots[slot] and keys[uint64(slots[slot] - 1)] != keys[i]:
            slot = (slot + uint64(1)) & mask
        if slots[slot]:
            ids[i] = ids[uint64(slots[slot] - 1)]
        else:
            slots[slot], ids[i], firsts[count] = i + 1, count, i
            count += 1
    return count


def number(keys: Array) -> tuple[Array, Array]:
    """An id for each of some well-mixed hashes, and the place at which each id first occurs."""
    ids, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    slots = np.zeros(1 << (3 * len(keys) // 2).bit_length(), np.int32)
    return ids, firsts[: _number(keys, slots, ids, firsts)]


def _combined(ids: Array, size: int, columns: Iterable[Array], least: bool) -> Array:
    """For each id, the sum or the ``least`` of its values in each column."""
    combine, start = (np.minimum, np.iinfo(np.int64).max) if least else (np.add, 0)
    results = []
    for column in columns:
        results.append(np.full(size, start, np.int64))
        combine.at(results[-1], ids, column.astype(np.int64, copy=False))
    return np.stack(results, axis=1)


class Totals(NamedTuple):
    """For each of a chunk's keys, ``sums[ids]`` has its count in all the chunks, then the sum of each value.

    ``firsts`` are the places at which a key occurs for the first time in any chunk.
    """

    ids: Array
    sums: Array
    firsts: Array


class _Shelved(NamedTuple):
    """A chunk's distinct keys, by bucket. ``firsts`` turns to -1 for a key that an earlier chunk has."""

    buckets: Array
    keys: Slip
    sums: Slip
    firsts: Slip
    ids: Slip


def count_across(
    chunks: Sequence[T],
    keys_of: Callable[[T], Sequence[Array]],
    receive: Callable[[T, Totals], None],
    work: Workspace,
    least: bool = False,
) -> None:
    """``keys_of`` gives a chunk's keys, then any values to sum. Each chunk then ``receive``s its totals.

    With ``least``, each total is the smallest value and not the sum.
    """

    def shelve(chunk: T) -> _Shelved:
        keys, *values = keys_of(chunk)
        ids, firsts = number(keys)
        sums = _combined(ids, len(firsts), [np.ones(len(ids), np.int64), *values], least)
        buckets = (keys[firsts] >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint16)
        order, ranks = np.argsort(buckets, kind="stable"), np.empty(len(firsts), np.int32)
        ranks[order] = np.arange(len(order))
        arrays = keys[firsts[order]], sums[order], firsts[order], ranks[ids]
        starts = offsets_of(np.bincount(buckets, minlength=1 << _BUCKET_BITS)).astype(np.int32)
        return _Shelved(starts, *map(shelf.put, arrays))

    def add_up(buckets: slice) -> None:
        parts = [(each, slice(*each.buckets[[buckets.start, buckets.stop]].tolist())) for each in shelved]
        ids, firsts = number(np.concatenate([shelf.get(each.keys, rows) for each, rows in parts]))
        sums = np.concatenate([shelf.get(each.sums, rows) for each, rows in parts])
        sums, is_later, end = _combined(ids, len(firsts), sums.T, least)[ids], np.ones(len(ids), bool), 0
        is_later[firsts] = False
        for each, rows in parts:
            own = slice(end, end := end + rows.stop - rows.start)
            shelf.replace(each.sums, rows.start, sums[own])
            shelf.replace(each.firsts, rows.start, np.where(is_later[own], -1, shelf.get(each.firsts, rows)))

    def hand_back(place: int) -> None:
        each = shelved[place]
        firsts = shelf.get(each.firsts)
        receive(chunks[place], Totals(shelf.get(each.ids), shelf.get(each.sums), firsts[firsts >= 0]))

    with new_shelf() as shelf:
        shelved = work.run(shelve, chunks)
        if len(chunks) > 1:
            starts = sum((each.buckets for each in shelved), np.zeros(1, np.int64))
            work.run(add_up, spans_by_cost(starts, max(_KEYS_AT_ONCE, 256 * len(chunks))))
        work.run(hand_back, range(len(chunks)))
