"""Blurring, sharpening and shrinking by a whole factor."""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from picosr.models.filters import FILTERS, Floats, Taps, apply_taps
from picosr.models.model import Pixels

ALIASED = "aliased"
"""OpenCV's `INTER_CUBIC`: a cubic with a = -0.75 that is not stretched, and so does not filter first."""

GAMMA = 2.2


def rounded(values: NDArray[Any]) -> Pixels:
    pixels: Pixels = np.rint(values).clip(0, 255).astype(np.uint8)
    return pixels


def _crisp_cubic(x: Floats) -> Floats:
    x = np.abs(x)
    return np.where(x <= 1, (1.25 * x - 2.25) * x * x + 1, ((-0.75 * x + 3.75) * x - 6) * x + 3) * (x < 2)


def _taps(size: int, scale: int, filter: str, sigma: float, offset: float) -> Taps:
    centre, reach = (scale - 1) / 2 + offset, ceil(3 * sigma)
    steps = np.arange(-3 * scale, 3 * scale + 1) + round(centre)
    away = steps.astype(np.float64) - centre
    weights = _crisp_cubic(away) if filter == ALIASED else FILTERS[filter].kernel(away / scale)
    if sigma:
        weights = np.convolve(weights, np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2))
    used = np.flatnonzero(weights)
    positions = scale * np.arange(size // scale)[:, None] + steps[0] - reach + used
    shares = (weights[used] / weights.sum()).astype(np.float32)
    return Taps(positions.clip(0, size - 1).astype(np.int32), np.tile(shares, (len(positions), 1)))


def filtered(
    image: NDArray[Any],
    scale: int = 1,
    filter: str = "bicubic",
    sigmas: tuple[float, float] = (0, 0),
    offsets: tuple[float, float] = (0, 0),
) -> NDArray[np.float32]:
    """An H x W x C image, blurred by a Gaussian, moved and shrunk. Both pairs are in its own pixels, down
    and then across. Edge pixels repeat."""
    rows, columns = (_taps(image.shape[i], scale, filter, sigmas[i], offsets[i]) for i in range(2))
    out = np.empty((len(rows.indices), len(columns.indices), image.shape[2]), np.float32)
    apply_taps(np.ascontiguousarray(image, np.float32), rows, columns, out)
    return out


def to_light(image: Pixels) -> NDArray[np.float32]:
    light: NDArray[np.float32] = (np.linspace(0, 1, 256, dtype=np.float32) ** GAMMA)[image]
    return light


def from_light(light: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(255 * light.clip(0) ** (1 / GAMMA), np.float32)


def sharpened(image: Pixels, radius: float, percent: int) -> Pixels:
    return np.asarray(Image.fromarray(image).filter(ImageFilter.UnsharpMask(radius, percent, 0)))
