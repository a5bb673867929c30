"""Keeping one colour of each pixel, as a sensor does."""

from dataclasses import dataclass
from functools import cache
from itertools import cycle

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.degradation import Batch
from picosr.data.patches import Patches
from picosr.models.demosaic.bayer import mosaic_of, red_site, sites
from picosr.models.demosaic.net import NOISE_LEVELS
from picosr.models.model import Pixels

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@cache
def _blur(size: int, sigma: float) -> NDArray[np.float32]:
    distance = np.abs(np.arange(size)[:, None] - np.arange(size))
    weights = np.exp(-0.5 * (distance / sigma) ** 2) * (distance <= 4 * sigma)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


@dataclass(frozen=True)
class Chroma:
    """A change to a patch's colour differences."""

    gains: tuple[float, float]
    blur: float = 0
    """The sigma of a Gaussian, in pixels."""
    shuffled: bool = False
    """Whether red, green and blue change places."""

    def apply(self, patch: Pixels, rng: Generator) -> NDArray[np.float32]:
        planes = (patch[rng.permutation(3)] if self.shuffled else patch).astype(np.float32)
        luma = (_LUMA @ planes.reshape(3, -1)).reshape(patch.shape[1:])
        planes -= luma
        if self.blur:
            planes = _blur(len(luma), self.blur) @ planes @ _blur(len(luma), self.blur).T
        planes *= rng.uniform(*self.gains)
        planes += luma
        return np.rint(planes.clip(0, 255, out=planes), out=planes)


@dataclass(frozen=True)
class Mosaicking:
    """To a Bayer mosaic. How far one colour predicts another differs widely between pictures."""

    pattern: str = "RGGB"

    kinds: tuple[Chroma, ...] = (
        *[Chroma((0.5, 1.1), blur=1.2)] * 2,
        Chroma((0.5, 1.1), blur=0.7),
        *[Chroma((0.7, 1.2))] * 3,
        Chroma((1.2, 2.0)),
        Chroma((1.2, 2.0), shuffled=True),
    )
    """The patches of a batch take these in turn."""

    def __post_init__(self) -> None:
        red_site(self.pattern)

    @property
    def label(self) -> str:
        return f"{self.pattern} mosaic"

    def degrade(self, truth: Pixels, scale: int) -> Pixels:
        return mosaic_of(truth, self.pattern)

    def truth_size(self, inputs: int, scale: int) -> int:
        return inputs

    def batch(self, patches: Patches, count: int, scale: int, context: int, rng: Generator) -> Batch:
        drawn = zip(patches.draw(count, rng, colour=True), cycle(self.kinds))
        truth = np.stack([kind.apply(patch, rng) for patch, kind in drawn])
        mosaics = np.empty_like(truth[:, :1])
        for rows, columns, colour in sites(red_site(self.pattern)):
            mosaics[:, 0, rows, columns] = truth[:, colour, rows, columns]
        inner = slice(context, patches.size - context)
        return mosaics, truth[..., inner, inner]


@dataclass(frozen=True)
class NoisyMosaicking(Mosaicking):
    """With a sensor's noise, which is nearly even once linear light is coded by its square root.

    A batch has one of `NOISE_LEVELS`, whose index comes between its inputs and its targets.
    """

    odds: tuple[int, ...] = (2, 2, 3, 3, 5, 4, 2, 2)
    """How often each level is drawn."""

    @property
    def label(self) -> str:
        return f"noisy {self.pattern} mosaic"

    def degrade(self, truth: Pixels, scale: int) -> Pixels:
        noise = np.random.default_rng(0).normal(0, NOISE_LEVELS[4], truth.shape[:2])
        return np.asarray(np.rint(mosaic_of(truth, self.pattern) + noise).clip(0, 255), np.uint8)

    def batch(self, patches: Patches, count: int, scale: int, context: int, rng: Generator) -> Batch:
        mosaics, truth = super().batch(patches, count, scale, context, rng)
        level = rng.choice(len(self.odds), p=np.divide(self.odds, sum(self.odds)))
        # White balance amplifies the noise of red and blue, and read noise adds to that of the shadows.
        gains = np.where(rng.random((count, 1)) < 0.25, 1, rng.uniform(1, 2.6, (count, 3)))
        gains[:, 1] = 1
        sigmas = np.sqrt(gains / (gains @ [0.25, 0.5, 0.25])[:, None]) * rng.uniform(0.8, 1.2, (count, 1))
        shadows = rng.uniform(-0.3, 0.6, (count, 1, 1, 1)).astype(np.float32) * np.square(
            np.square(mosaics / 255 - 1)
        )
        noise = rng.standard_normal(mosaics.shape, np.float32) * (1 + shadows)
        for rows, columns, colour in sites(red_site(self.pattern)):
            noise[:, 0, rows, columns] *= NOISE_LEVELS[level] * sigmas[:, colour, None, None]
        return np.rint(mosaics + noise).clip(0, 255), np.array(level, np.float32), truth
