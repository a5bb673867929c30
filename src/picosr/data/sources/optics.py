"""Blurring, sharpening and shrinking by a whole factor or by 3/2."""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from picosr.models.filters import FILTERS, Floats, Taps, apply_taps
from picosr.models.model import Pixels, Ratio

ALIASED = "aliased"
"""OpenCV's `INTER_CUBIC`: a cubic with a = -0.75 that is not stretched, and so does not filter first."""

GAMMA = 2.2


def rounded(values: NDArray[Any]) -> Pixels:
    pixels: Pixels = np.rint(values).clip(0, 255).astype(np.uint8)
    return pixels


def _crisp_cubic(x: Floats) -> Floats:
    x = np.abs(x)
    return np.where(x <= 1, (1.25 * x - 2.25) * x * x + 1, ((-0.75 * x + 3.75) * x - 6) * x + 3) * (x < 2)


def _weights(away: Floats, scale: Ratio, filter: str, sigma: float) -> Floats:
    if filter == "box" and scale.denominator > 1:  # Pixels that the box covers in part count in part.
        weights = (float(scale + 1) / 2 - np.abs(away)).clip(0, 1)
    else:
        weights = _crisp_cubic(away) if filter == ALIASED else FILTERS[filter].kernel(away / float(scale))
    if sigma:
        reach = ceil(3 * sigma)
        weights = np.convolve(weights, np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2))
    shares: Floats = weights / weights.sum()
    return shares


def _taps(size: int, scale: Ratio, filter: str, sigma: float, offset: float) -> Taps:
    """The weights repeat after `scale.denominator` outputs, which span `scale.numerator` inputs."""
    centres = [float(phase * scale + (scale - 1) / 2) + offset for phase in range(scale.denominator)]
    steps = np.arange(-ceil(3 * scale), ceil(3 * scale) + scale.denominator) + round(centres[0])
    weights = np.array(
        [_weights(steps.astype(np.float64) - centre, scale, filter, sigma) for centre in centres], np.float32
    )
    used = np.flatnonzero(weights.any(0))
    period, phase = np.divmod(np.arange(size // scale), scale.denominator)
    positions = scale.numerator * period[:, None] + steps[0] - ceil(3 * sigma) + used
    return Taps(positions.clip(0, size - 1).astype(np.int32), np.ascontiguousarray(weights[:, used][phase]))


def filtered(
    image: NDArray[Any],
    scale: Ratio = 1,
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
