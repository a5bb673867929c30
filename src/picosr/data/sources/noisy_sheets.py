"""Noisy pictures and their truth, for training a denoiser."""

from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from picosr import _native
from picosr.data.patches import Patches
from picosr.data.sources.noise import Noisy, add_noise
from picosr.data.sources.optics import filtered, rounded
from picosr.data.sources.sheets import LARGEST_CROP, Group, monochrome
from picosr.models.model import Pixels
from picosr.models.source import Traits

SIDE = LARGEST_CROP
"""The side of a sheet, which is several crops side by side."""

_COUNT = 5000  # A sheet takes about 190 KB.
_HALVING_ODDS = (0.73, 0.21, 0.06)  # How often a sheet teaches each of a denoiser's sizes, from the largest.
SIZES = len(_HALVING_ODDS)
_GREYS, _PRINTS = 0.04, 0.03  # The shares that are grey with their noise, and that are grey only under it.


class NoisySheet(NamedTuple):
    truth: Pixels
    """The mean of the noisy picture. Clipping has pulled that towards grey, which the engine undoes later."""
    pixels: Pixels
    traits: Traits
    halvings: int


@cache
def _clipped_means(sigma: int) -> Pixels:
    """For each level, its mean under Gaussian noise that is clipped at black and white."""
    noise = sigma * np.array([NormalDist().inv_cdf((n + 0.5) / 256) for n in range(256)])
    return rounded((np.arange(256)[:, None] + noise).clip(0, 255).mean(1))


class NoisySheets:
    """Numbered sheets, each made when it is first drawn and then kept: noise is slower to make than a step.

    A sheet depends on the seed and its number alone, so a resumed run sees the same ones.
    """

    def __init__(self, groups: Sequence[Group], seed: int, *, video: bool) -> None:
        self._crops = Patches([(group.pictures, group.share) for group in groups], LARGEST_CROP, 64)
        self._seed, self._video = seed, video
        self._made: dict[int, NoisySheet] = {}

    def draw(self, rng: Generator) -> NoisySheet:
        """A sheet, flipped and turned at random."""
        if (number := int(rng.integers(_COUNT))) not in self._made:
            self._made[number] = self._make(np.random.default_rng([self._seed, number]))
        sheet = self._made[number]
        down, across, turn = rng.choice([-1, 1], 3)
        truth, pixels = (picture[::down, ::across].swapaxes(0, int(turn < 0)) for picture in sheet[:2])
        return sheet._replace(truth=truth, pixels=pixels)

    def _make(self, rng: Generator) -> NoisySheet:
        halvings = int(rng.choice(len(_HALVING_ODDS), p=_HALVING_ODDS))
        across = max(2, 2**halvings)
        side = (SIDE << halvings) // across
        crops = self._crops.draw(across**2, rng, colour=True, size=side).reshape(
            across, across, 3, side, side
        )
        truth, pixels, found = self._noisy(crops.transpose(0, 3, 1, 4, 2).reshape(across * side, -1, 3), rng)
        traits = Traits(**found)
        truth = _clipped_means(_native.clipped_sigma(traits))[truth]
        for _ in range(halvings):
            truth, pixels = (rounded(filtered(picture, 2)) for picture in (truth, pixels))
            traits = Traits(*_native.halve_noise(traits))
        return NoisySheet(truth, pixels, traits, halvings)

    def _noisy(self, picture: Pixels, rng: Generator) -> Noisy:
        choice = rng.random()
        if choice >= _GREYS:
            is_print = choice < _GREYS + _PRINTS
            return add_noise(monochrome(picture, rng) if is_print else picture, rng, video=self._video)
        green, kind = [1] * 3, str(rng.choice(["grey", "film"]))
        truth, pixels, traits = add_noise(picture[..., green], rng, kind=kind, video=self._video)
        return Noisy(truth, pixels[..., green], traits | {"colour_noise": 0, "colour_grain": 0})
