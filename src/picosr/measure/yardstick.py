"""OpenCV's `INTER_LANCZOS4`, which the field suite measures gains from, without OpenCV."""

import numpy as np
from numpy.typing import NDArray

from picosr.models.model import Pixels

_BITS = 11  # OpenCV rounds the weights for 8-bit pictures to this, and they need not then sum to one


def _enlarge_rows(values: NDArray[np.int32], scale: int) -> NDArray[np.int32]:
    padded = values[np.arange(-4, len(values) + 4).clip(0, len(values) - 1)]
    out = np.zeros((len(values) * scale, *values.shape[1:]), np.int32)
    for phase in range(scale):
        away = np.arange(-4, 5) - ((phase + 0.5) / scale - 0.5)
        weights = np.sinc(away) * np.sinc(away / 4) * (np.abs(away) < 4)
        for start, weight in enumerate(np.rint(weights / weights.sum() * 2**_BITS).astype(np.int32)):
            out[phase::scale] += weight * padded[start : start + len(values)]
    return out


def lanczos4(image: Pixels, scale: int) -> Pixels:
    """An H x W or H x W x C picture, enlarged by a Lanczos filter of four lobes. Edge pixels repeat."""
    wide = _enlarge_rows(image.astype(np.int32).swapaxes(0, 1), scale).swapaxes(0, 1)
    total = _enlarge_rows(wide, scale)
    return ((total + (1 << 2 * _BITS - 1)) >> 2 * _BITS).clip(0, 255).astype(np.uint8)
