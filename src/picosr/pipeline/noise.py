"""Measuring a sensor's noise in a mosaic of 8-bit codes.

Noise is equally strong at every frequency. A picture's own texture is stronger at lower ones, and near those
where a Bayer pattern carries colour. So the spectra of the quietest tiles are compared in a few bands.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Pixels
from picosr.pipeline.probe import SIDE

_LEAST_TILES = 9
_CLIPPED = 5  # A tile with this many clipped samples is not used.
_QUIET = 0.05  # the share of the tiles that count, and never under three
_TEXTURE = 0.35  # texture's energy in the high band, at most, as a share of that in the middle one
_CHANCE = 1.1  # noise alone makes one band this much stronger than another
_BIAS = 0.9  # picking the quietest tiles of pure noise finds this much of its sigma
_UNIT = 2048  # whole numbers make the sums exact, so every machine reads the same noise


class Noise(NamedTuple):
    """Two estimates of the noise's sigma, in codes."""

    likely: float = 0
    least: float = 0
    """What is left if fine texture in colour explains all that it can."""


@cache
def _bands() -> list[NDArray[np.int16]]:
    """The waves of each band, as rows: high, middle, far from colour and near it."""
    down, across = np.indices((SIDE, SIDE)).reshape(2, -1)
    grey, corner = np.hypot(down, across), np.hypot(SIDE - 1 - down, SIDE - 1 - across)
    colour = np.minimum.reduce([corner, np.hypot(SIDE - 1 - down, across), np.hypot(down, SIDE - 1 - across)])
    high = (grey >= 14.5) & (colour >= 3)
    bands = np.array([high, (grey >= 7) & (grey < 11), high & (colour >= 5.5), (corner > 1) & (corner < 5.5)])
    used = bands.any(0)
    cosines = np.cos(np.pi * np.arange(SIDE)[:, None] * (np.arange(SIDE) + 0.5) / SIDE)
    waves = (cosines[down[used], :, None] * cosines[across[used], None]).reshape(-1, SIDE**2)
    # A wave that sums to zero on each site of the cell, and has no slope there, ignores smooth colour.
    site = down % 2 * 2 + across % 2
    smooth = np.array([(site == own) * ramp for own in range(4) for ramp in (1, down, across)])
    waves -= waves @ np.linalg.pinv(smooth) @ smooth
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return [np.rint(_UNIT * waves[band]).astype(np.int16) for band in bands[:, used]]


def _energies(tiles: Pixels, waves: NDArray[np.int16]) -> NDArray[np.float64]:
    """Each tile's mean energy in a band. NumPy's matrix product would wake the threads of BLAS, which then
    spin on the cores that the model needs."""
    _native.mosaic_weigh_waves(tiles, waves, totals := np.empty(len(tiles), np.int64))
    return totals / len(waves)


def measure_noise(tiles: Pixels) -> Noise:
    """The noise in the tiles that `probe` gives. With too few tiles, it is taken to be zero."""
    samples = tiles.reshape(-1, SIDE**2)
    tops = samples.max(0, initial=0).reshape(SIDE // 2, 2, SIDE // 2, 2).max((0, 2))
    # Where a colour has clipped, at either end, the noise has gone with it.
    clipped = (samples == 0) | (samples == np.tile(tops, (SIDE // 2, SIDE // 2)).ravel())
    counts = clipped.sum(1)
    usable = np.flatnonzero(counts < _CLIPPED)
    if len(usable) < _LEAST_TILES:  # in the dark, noise itself clips at black all over the picture
        usable = np.argsort(counts, kind="stable")[: 2 * _LEAST_TILES]
    if len(samples := samples[usable]) < _LEAST_TILES:
        return Noise()
    highs, middles = (_energies(samples, waves) for waves in _bands()[:2])
    order = np.argsort(highs + middles, kind="stable")
    count = max(3, int(_QUIET * len(order)))
    high, middle = highs[order[:count]].mean(), middles[order[:count]].mean()
    far, near = (_energies(samples[order[: 3 * count]], waves).mean() for waves in _bands()[2:])
    variance = max(0, high - _TEXTURE * middle) / (1 - _TEXTURE) / (_UNIT * _BIAS) ** 2
    colour_texture = min(1, max(0, near / max(far, 1) - _CHANCE))
    return Noise(float(variance**0.5), float((variance * (1 - colour_texture)) ** 0.5))
