"""Working space for SIMD: a load that straddles two cache lines takes twice as long."""

import math

import numpy as np
from numpy.typing import DTypeLike

_CACHE_LINE = 64  # bytes


def aligned(*shape: int, dtype: DTypeLike = float, zeros: bool = True) -> np.ndarray:
    """An array that starts on a cache line."""
    size, each = math.prod(shape), np.dtype(dtype).itemsize
    array = (np.zeros if zeros else np.empty)(size + _CACHE_LINE // each, dtype)
    skip = -array.ctypes.data % _CACHE_LINE // each
    return array[skip : skip + size].reshape(shape)
