"""The engine's guide stage on batches of patches, and the crisper truth that a model may aim for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.data.sources.optics import filtered
from picosr.models.model import LUMA, Pixels

_DAMPING, _STEEPEST = 320, 127  # These are those of `native/stages/guide/guide.h`.


def _binomial(values: NDArray[np.int32]) -> NDArray[np.int32]:
    """The 3x3 sums with weights that add up to 16. A pixel is lost on each side."""
    down = values[..., :-2, :] + 2 * values[..., 1:-1, :] + values[..., 2:, :]
    sums: NDArray[np.int32] = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    return sums


def guides(planes: Pixels) -> tuple[NDArray[np.int32], Pixels]:
    """The slopes in 64ths and the edge planes, for N x 3 x H x W of YCbCr. Each side loses two pixels."""
    wide = planes.astype(np.int32)
    across, down = wide[..., 1:-1, 2:] - wide[..., 1:-1, :-2], wide[..., 2:, 1:-1] - wide[..., :-2, 1:-1]
    sums = _binomial(across * across[:, :1] + down * down[:, :1])
    slopes = np.sign(sums[:, 1:]) * np.minimum(
        64 * np.abs(sums[:, 1:]) // (sums[:, :1] + _DAMPING), _STEEPEST
    )
    peaks = 16 * wide[:, :1, 2:-2, 2:-2] - _binomial(wide[:, :1, 1:-1, 1:-1])
    return slopes, (128 + ((slopes * peaks + 256) >> 9)).clip(0, 255).astype(np.uint8)


def crispened(truth: Pixels, scale: int, amount: float) -> NDArray[np.float32]:
    """How far an unsharp mask moves the luma of N x H x W x 3 patches, with nothing left of its halos.

    No pixel goes beyond the darkest or the brightest one within an input pixel of it.
    """
    luma = (truth @ LUMA).reshape(-1, truth.shape[2])
    soft = filtered(luma[..., None], sigmas=(0.9 * scale, 0.9 * scale))[..., 0]
    bounds: list[NDArray[Any]] = []
    for pick in np.minimum, np.maximum:
        bound = luma.copy()
        for view in (bound, bound.T) * scale:
            pick(view[1:], view[:-1].copy("K"), out=view[1:])
            pick(view[:-1], view[1:].copy("K"), out=view[:-1])
        bounds.append(bound)
    change: NDArray[np.float32] = (luma + np.float32(amount) * (luma - soft)).clip(*bounds) - luma
    return change.reshape(truth.shape[:3])
