"""Degraded pictures and their truth, as the planes that an adaptive model's networks see."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.codecs import Planes
from picosr.data.sources.crops import Crops
from picosr.data.sources.mixtures import Mixture, draw_mixture
from picosr.data.sources.optics import filtered, rounded
from picosr.models.model import Pixels, Ratio
from picosr.models.source import Traits
from picosr.pipeline.sample import yuv_as_seen

# The examples at each scale. One takes about 150 KB.
_SIZES = {1: 9000, Fraction(3, 2): 4000, 2: 18_000, 3: 2500, 4: 2500}


class Example(NamedTuple):
    traits: NDArray[np.float32]
    seen: Pixels
    """The RGB picture that the estimator reads."""
    given: Pixels
    """A network's input, planes x H x W."""
    truth: Pixels


def split(image: Pixels) -> Pixels:
    """H x W x 3 of RGB as 3 x H x W of Y, Cb and Cr, as the engine makes them."""
    red, green, blue = image.transpose(2, 0, 1).astype(np.int16)
    luma = (38 * red + 75 * green + 15 * blue + 64) >> 7
    return np.stack([luma, (blue - luma + 256) >> 1, (red - luma + 256) >> 1]).astype(np.uint8)


def seen_in(small: Pixels | Planes) -> Pixels:
    """An RGB picture, or a frame of video, as an estimator sees it."""
    if not isinstance(small, Planes):
        return small
    return yuv_as_seen(np.dstack([small.y, *(plane.repeat(2, 0).repeat(2, 1) for plane in small[1:])]))


def luma_example(mixture: Mixture) -> Example:
    small, truth, traits = mixture.small, mixture.truth, mixture.traits
    values = np.array(traits, np.float32)
    if isinstance(small, Planes) and isinstance(truth, Planes):
        return Example(values, seen_in(small), small.y[None], truth.y[None])
    planes = split(np.asarray(small))
    luma = planes[0].copy()
    if traits.noise and not (traits.jpeg or traits.codec):
        # The colour network runs first, and takes out the part of luma's noise that it can tell from the
        # noise in colour. A correction of nearly all of the latter stands in for it.
        _, cb, cr = split(mixture.clean) - planes.astype(np.float32)
        luma = rounded(luma - 0.95 * (17 * cb + 11 * cr) / 32)
    return Example(values, seen_in(small), luma[None], split(np.asarray(truth))[:1].copy())


def colour_example(mixture: Mixture) -> Example:
    """In video, luma guides at the size of the chroma planes."""
    small, truth, values = mixture.small, mixture.truth, np.array(mixture.traits, np.float32)
    if isinstance(small, Planes) and isinstance(truth, Planes):
        height, width = small.cb.shape
        guide = (small.y.reshape(height, 2, width, 2).sum((1, 3)) + 2) >> 2
        planes = np.stack([guide.astype(np.uint8), small.cb, small.cr])
        return Example(values, seen_in(small), planes, np.stack(truth[1:]))
    planes = split(np.asarray(small))
    return Example(values, seen_in(small), planes, split(np.asarray(truth))[1:].copy())


class Bank:
    """Numbered examples, each made when it is first drawn and then kept: codecs are slower than a step.

    An example depends on the seed and its number alone, so a resumed run sees the same ones.
    """

    def __init__(self, crops: Crops, seed: int, *, video: bool) -> None:
        self.crops, self._seed, self._video = crops, seed, video
        self._made: dict[tuple[Ratio, int, bool, bool], Example] = {}

    def draw(self, scale: Ratio, rng: Generator, *, colour: bool = False, pristine: bool = False) -> Example:
        """A `pristine` example is the truth shrunk by the bicubic filter, and nothing more."""
        key = scale, int(rng.integers(_SIZES[scale])), colour, pristine
        if key not in self._made:
            own = np.random.default_rng([self._seed, int(scale), key[1]])
            clip = self.crops.draw(scale, own)
            if pristine:
                small = rounded(filtered(clip[0], scale))
                mixture = Mixture(clip[0], small, Traits(), small)
            else:
                mixture = draw_mixture(clip, scale, own, video=self._video)
            self._made[key] = (colour_example if colour else luma_example)(mixture)
        return self._made[key]
