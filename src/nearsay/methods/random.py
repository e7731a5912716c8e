"""Random vectors that depend only on a seed and a word's hash. Saved models depend on them."""

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import Array, aligned_zeros, spans
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import poke
from nearsay.base.workspace import Workspace
from nearsay.text.vocabulary import mix

# Each use draws from a stream of its own.
ENVIRONMENT, SEQUENCE, INDEX, PERMUTATION, PLACEHOLDER, ANCHOR = range(6)

LANES = 128
"""Kernels work on this many numbers of a vector at a time."""
UNIFORM_VARIANCE = 85
"""Of the odd numbers from -15 to 15."""


@inline
def _draw(key: int, seed: int, stream: int, number: int) -> int:
    """The ``number``-th 64 random bits of a key's stream."""
    state = mix(key ^ mix(mix(uint64(seed) + uint64(1)) + uint64(stream)))
    return mix(state + uint64(number + 1) * uint64(0x9E3779B97F4A7C15))


@kernel
def _uniform(keys: Array, seed: int, stream: int, dim: int, out: Array) -> None:
    ones = uint64(0x0101010101010101)
    for row in range(len(keys)):
        for block in range((dim + 15) // 16):
            bits = _draw(keys[row], seed, stream, block)
            for half in range(2):
                nibbles = (bits >> uint64(4 * half)) & ones * uint64(15)
                odd = (nibbles * uint64(2) + ones * uint64(113)) ^ ones * uint64(128)
                poke(out, row * out.shape[1] + 16 * block + 8 * half, odd)
        for i in range(dim, out.shape[1]):
            out[row, i] = 0


def padded_width(dim: int) -> int:
    return -(-dim // LANES) * LANES


def uniform(keys: Array, seed: int, stream: int, dim: int, work: Workspace | None = None) -> Array:
    """For each key, ``dim`` numbers drawn evenly from the odd ones between -15 and 15, then zeros."""
    out = aligned_zeros((len(keys), padded_width(dim)), np.int8)
    keys = keys.astype(np.uint64)
    (work or Workspace(1)).run(
        lambda span: _uniform(keys[span], seed, stream, dim, out[span]), spans(len(keys), 1 << 14)
    )
    return out


@kernel
def _ternary(keys: Array, seed: int, stream: int, dim: int, out: Array) -> None:
    for row in range(len(keys)):
        number = filled = 0
        while filled < out.shape[1]:
            out[row, filled] = int64(
                (_draw(keys[row], seed, stream, number) >> uint64(32)) * uint64(dim) >> uint64(32)
            )
            is_new = True
            for earlier in range(filled):
                is_new &= out[row, earlier] != out[row, filled]
            number, filled = number + 1, filled + is_new


def index_vectors(keys: Array, seed: int, dim: int, nonzeros: int) -> Array:
    """Sparse ternary index vectors, as positions: +1 at the even-numbered ones, -1 at the others."""
    out = np.empty((len(keys), nonzeros), np.uint16)
    _ternary(keys.astype(np.uint64), seed, INDEX, dim, out)
    return out


@kernel
def _shuffle(key: int, seed: int, order: Array) -> None:
    for i in range(1, len(order)):
        other = int64(_draw(uint64(key), seed, PERMUTATION, i) % uint64(i + 1))
        order[i], order[other] = order[other], order[i]


def permutation(key: int, seed: int, dim: int) -> Array:
    order = np.arange(dim, dtype=np.uint16)
    _shuffle(key, seed, order)
    return order
