"""PSNR and SSIM, by the protocols of the super-resolution and demosaicing literature."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picosr.data.degrade import YCBCR
from picosr.errors import InputError, UsageError
from picosr.models.filters import Taps, apply_taps

Plane = NDArray[np.float32]

MOSAIC_SHAVE = 10
SSIM_WINDOW = 11
_SSIM_SIGMA = 1.5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
_LUMA, _CHROMA = YCBCR[0], YCBCR[1:]
_STRIP_ROWS = 128


def luma(image: ArrayLike, shave: int = 0) -> Plane:
    """The unrounded Y of an 8-bit RGB or grey image, less `shave` pixels on each side."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
        raise InputError(f"expected an H x W or H x W x 3 array of uint8, not {image.shape} of {image.dtype}")
    if not isinstance(shave, int | np.integer) or shave < 0:
        raise UsageError(f"shave must be a whole number of at least 0, not {shave!r}")
    height, width = image.shape[:2]
    if min(height, width) <= 2 * shave:
        raise InputError(f"a {width}x{height} image is too small to score with {shave} pixels shaved")
    kept = np.atleast_3d(image)[shave : height - shave, shave : width - shave]
    plane = np.full(kept.shape[:2], 16, np.float32)
    for channel, weight in enumerate(_LUMA):
        plane += kept[..., channel % kept.shape[2]].astype(np.float32) * weight
    return plane


def chroma(image: NDArray[np.uint8]) -> Plane:
    """The unrounded Cb and Cr of an 8-bit RGB or grey image, as 2 x H x W."""
    colours = np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)).astype(np.float32)
    planes: Plane = (colours @ _CHROMA.T + 128).transpose(2, 0, 1)
    return planes


def plane_psnr(reference: Plane, plane: Plane) -> float:
    """The PSNR of two arrays of values in 0..255; infinite if they are equal."""
    error = float(np.square(reference - plane).mean(dtype=np.float64))
    return 10 * math.log10(255**2 / error) if error else math.inf


def colour_psnr(reference: NDArray[np.uint8], image: NDArray[np.uint8]) -> float:
    """As demosaicing is scored: one PSNR over all three channels, less `MOSAIC_SHAVE` pixels on each side."""
    kept = (slice(MOSAIC_SHAVE, -MOSAIC_SHAVE),) * 2
    return plane_psnr(reference[kept].astype(np.float32), image[kept].astype(np.float32))


def _gaussian(size: int) -> Taps:
    """The window at each position where it fits whole."""
    steps = np.arange(SSIM_WINDOW, dtype=np.int32)
    bell = np.exp(-0.5 * ((steps - SSIM_WINDOW // 2) / _SSIM_SIGMA) ** 2)
    starts = np.arange(size - SSIM_WINDOW + 1, dtype=np.int32)
    return Taps(starts[:, None] + steps, np.tile((bell / bell.sum()).astype(np.float32), (len(starts), 1)))


def _ssim_sum(reference: Plane, plane: Plane, along: Taps) -> float:
    """Wang et al.'s formula over the planes' sum and difference, which takes four blurs instead of five."""
    down = _gaussian(len(plane))

    def blur(values: Plane) -> Plane:
        out = np.empty((len(down.indices), len(along.indices), 1), np.float32)
        apply_taps(values[..., None], down, along, out)
        return out

    total, gap = reference + plane - 256, reference - plane  # centred, so that the variance keeps its digits
    mean_total, gap_power = blur(total), blur(gap) ** 2
    spread = blur(total * total) - mean_total**2 + 2 * _C2
    gap_spread = blur(gap * gap) - gap_power
    power = (mean_total + 256) ** 2 + 2 * _C1
    index = (power - gap_power) * (spread - gap_spread) / ((power + gap_power) * (spread + gap_spread))
    return float(index.sum(dtype=np.float64))


def plane_ssim(reference: Plane, plane: Plane) -> float:
    """The mean SSIM of two planes of values in 0..255."""
    height, width = plane.shape
    margin = SSIM_WINDOW - 1
    if min(height, width) <= margin:
        raise InputError(f"too small for SSIM: {width}x{height} pixels are left to score, and it needs 11x11")
    along = _gaussian(width)
    strips = (slice(top, top + _STRIP_ROWS + margin) for top in range(0, height - margin, _STRIP_ROWS))
    total = sum(_ssim_sum(reference[strip], plane[strip], along) for strip in strips)
    return total / int((height - margin) * (width - margin))


def _lumas(reference: ArrayLike, image: ArrayLike, shave: int) -> tuple[Plane, Plane]:
    first, second = luma(reference, shave), luma(image, shave)
    if first.shape != second.shape:
        raise InputError(f"the images differ in size: {np.shape(reference)[:2]} and {np.shape(image)[:2]}")
    return first, second


def psnr(reference: ArrayLike, image: ArrayLike, shave: int = 0) -> float:
    """The PSNR in dB on the luma of two 8-bit RGB or grey images, less `shave` pixels on each side."""
    return plane_psnr(*_lumas(reference, image, shave))


def ssim(reference: ArrayLike, image: ArrayLike, shave: int = 0) -> float:
    """The SSIM on the luma of two 8-bit RGB or grey images, less `shave` pixels on each side."""
    return plane_ssim(*_lumas(reference, image, shave))
