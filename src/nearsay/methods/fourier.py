"""The Fourier basis, in which circular convolution is a pointwise product of complex numbers."""

import numpy as np

from nearsay.base.arrays import Array


def basis(length: int, frequencies: Array, dim: int) -> Array:
    """Orthonormal rows that turn (real parts, imaginary parts) into ``length`` numbers, then zeros."""
    angles = 2 * np.pi * (np.outer(frequencies, np.arange(length)) % length) / length
    rows = np.zeros((2 * len(frequencies), dim), np.float32)
    rows[:, :length] = np.concatenate([np.cos(angles), -np.sin(angles)]) * np.sqrt(2 / length)
    return rows
