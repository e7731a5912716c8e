"""Small helpers over NumPy arrays."""

import mmap
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SLACK = 16
"""Bytes that a buffer keeps past its content, because kernels read and write in whole words."""


def offsets_of(lengths: Array) -> Array:
    """Where each of a run of pieces starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(count: int, step: int) -> list[slice]:
    """``range(count)`` in slices of ``step``."""
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def spans_by_cost(offsets: Array, cost: int) -> list[slice]:
    """Slices of items that cost about ``cost`` each, given the items' running total."""
    marks = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], cost))
    edges = sorted({0, *marks.tolist(), len(offsets) - 1})
    return [slice(start, stop) for start, stop in pairwise(edges)]


def padded(data: bytes | Array) -> Array:
    """A writable copy of some bytes, with ``SLACK`` zeros after them."""
    return np.concatenate([np.frombuffer(data, np.uint8), np.zeros(SLACK, np.uint8)])


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def unit(vectors: Array) -> Array:
    """Vectors scaled to length one. A zero vector stays zero."""
    return vectors / np.maximum(lengths(vectors), np.finfo(np.float32).tiny)[..., None]


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def release(array: Array) -> None:
    """Hand back the pages of an array that is mapped from a file. They are read again on use."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    if isinstance(owner, mmap.mmap) and array.nbytes and hasattr(mmap, "MADV_DONTNEED"):
        start = array.ctypes.data - np.frombuffer(owner, np.uint8).ctypes.data
        # The system maps pages in runs of up to 2 MB, so a run may reach past either end.
        run = 1 << 21
        first = max(start - run, 0) // run * run
        owner.madvise(mmap.MADV_DONTNEED, first, start + array.nbytes + run - first)
