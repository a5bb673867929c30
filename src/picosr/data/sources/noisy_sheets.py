"""Noisy pictures and their truth, for training a denoiser."""

from collections.abc import Sequence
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
"""The side of a sheet, which is 2 x 2 crops."""

_COUNT = 5000  # A sheet takes about 190 KB.
_HALVED = 0.22  # The share of sheets that teach a denoiser's second size. The smaller ones are much like it.
_GREYS, _PRINTS = 0.04, 0.03  # The shares that are grey with their noise, and that are grey only under it.


class NoisySheet(NamedTuple):
    truth: Pixels
    pixels: Pixels
    traits: Traits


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
        *pictures, traits = self._made[number]
        down, across, turn = rng.choice([-1, 1], 3)
        truth, pixels = (picture[::down, ::across].swapaxes(0, int(turn < 0)) for picture in pictures)
        return NoisySheet(truth, pixels, traits)

    def _make(self, rng: Generator) -> NoisySheet:
        is_halved = rng.random() < _HALVED
        side = SIDE if is_halved else SIDE // 2
        crops = self._crops.draw(4, rng, colour=True, size=side).reshape(2, 2, 3, side, side)
        truth, pixels, traits = self._noisy(crops.transpose(0, 3, 1, 4, 2).reshape(2 * side, -1, 3), rng)
        if not is_halved:
            return NoisySheet(truth, pixels, Traits(**traits))
        halved = Traits(*_native.halve_noise(Traits(**traits)))
        return NoisySheet(rounded(filtered(truth, 2)), rounded(filtered(pixels, 2)), halved)

    def _noisy(self, picture: Pixels, rng: Generator) -> Noisy:
        choice = rng.random()
        if choice >= _GREYS:
            is_print = choice < _GREYS + _PRINTS
            return add_noise(monochrome(picture, rng) if is_print else picture, rng, video=self._video)
        green, kind = [1] * 3, str(rng.choice(["grey", "film"]))
        truth, pixels, traits = add_noise(picture[..., green], rng, kind=kind, video=self._video)
        return Noisy(truth, pixels[..., green], traits | {"colour_noise": 0, "colour_grain": 0})
