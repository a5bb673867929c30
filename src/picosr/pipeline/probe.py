"""A sample of a mosaic's tiles, from which its levels, its balance and its noise are read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.models.demosaic.bayer import Site

SIDE = 16
_ACROSS = (18, 48)  # the least and the most tiles along an axis, where it has room
_SPACING = 128  # pixels from tile to tile, between those bounds


def probe(mosaic: NDArray[Any], red: Site) -> NDArray[Any]:
    """N x `SIDE` x `SIDE`, spread evenly over a C-contiguous mosaic, each starting on a red sample. A tiny
    mosaic has none."""

    def starts(size: int, phase: int) -> NDArray[np.intp]:
        count = min((size - phase) // SIDE, max(_ACROSS[0], min(_ACROSS[1], size // _SPACING)))
        return np.arange(count) * (size - phase - SIDE) // max(1, count - 1) // 2 * 2 + phase

    tops, lefts = map(starts, mosaic.shape, red)
    if not len(tops) * len(lefts):
        return np.empty((0, SIDE, SIDE), mosaic.dtype)
    shape = len(mosaic) - SIDE + 1, mosaic.shape[1] - SIDE + 1, SIDE, SIDE
    windows: NDArray[Any] = np.ndarray(shape, mosaic.dtype, mosaic, strides=2 * mosaic.strides)
    tiles: NDArray[Any] = windows[tops[:, None], lefts].reshape(-1, SIDE, SIDE)
    return tiles
