"""Whole pictures of every kind and source with their true traits, from which an estimator learns."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from picosr.data.degrade import compress
from picosr.data.patterns import PATTERNS, dithered, heights, out_of_focus
from picosr.data.sources.bank import seen_in, split
from picosr.data.sources.codecs import Planes, to_planes
from picosr.data.sources.levels import noise_traits, outlasting
from picosr.data.sources.mixtures import draw_mixture, draw_shrink, jpeg_trait, pick
from picosr.data.sources.noise import Noisy, add_noise
from picosr.data.sources.optics import filtered, rounded, sharpened
from picosr.data.sources.sheets import Group, monochrome
from picosr.data.sources.wear import wear
from picosr.models.model import Pixels
from picosr.models.source import Traits

_SIDES = (104, 192)
_CAMERAS_JPEG = jpeg_trait(84)
# How often each chain is drawn: for the tiers, and for the redrawing models on a photo and on a drawing.
_CHAINS = {
    "mixture": (23, 10, 8), "optics": (22, 2, 0), "untouched": (8, 6, 12), "noise": (20, 16, 10),
    "wear": (6, 40, 68), "pattern": (17, 22, 0), "dither": (3, 2, 2), "soft": (4, 4, 0), "wall": (1, 1, 0),
}  # fmt: skip
_PATTERNS = dict.fromkeys(PATTERNS, 2) | {"texture": 5, "heights": 5}
_LIKE_DRAWINGS = ("cells", "regions", "lines")  # Either kind of model suits these.


class Specimen(NamedTuple):
    pixels: Pixels
    """H x W x C, as an estimator sees them."""
    traits: Traits
    unknown: Collection[str] = ()
    """The traits whose true amounts are not known, and "worn" or "drawn" if that is not."""
    is_natural: bool = False
    """Whether it looks as it is meant to, or as a camera made it, and so is never to be redrawn as worn."""
    group: str = ""
    """The name of the folder that the picture came from. A pattern, a dither and a camera's file have none,
    since they are no drawings, whatever they show."""


def _framed(picture: Pixels, rng: Generator) -> Pixels:
    """The picture between flat bars, or cut out on a flat ground. Neither makes a photo a drawing."""
    y, x = (np.linspace(-1, 1, len(picture)).reshape(shape) for shape in ((-1, 1), (1, -1)))
    reach = rng.uniform(0.6, 0.95, 2)
    choice = rng.random()
    inside = np.hypot(y / reach[0], x / reach[1]) < 1 if choice < 0.5 else np.abs(y) + 0 * x < reach[0]
    inside = inside & inside.T if choice > 0.75 else inside
    return np.where(inside[..., None], picture, np.uint8(rng.choice([0, 255, int(rng.integers(256))])))


def _cropped(picture: Pixels, side: int, rng: Generator) -> Pixels:
    top, left = (int(rng.integers(length - side + 1)) for length in picture.shape[:2])
    # Video's limited range and faded prints have less contrast.
    black, white = rng.uniform((0, 190), (45, 255)) if rng.random() < 0.2 else (0, 255)
    tones = rounded(black + (white - black) * np.linspace(0, 1, 256) ** (1.4 ** rng.uniform(-1, 1)))
    crop = tones[picture[top : top + side, left : left + side]]
    return monochrome(crop, rng) if rng.random() < 0.04 else crop


def _noisy_video(picture: Pixels, rng: Generator) -> Specimen:
    """A frame that has not been compressed, with white noise from before or after it was made 4:2:0."""
    clean, sigma = to_planes(picture), rng.uniform(3, 25)
    if rng.random() < 0.5:
        planes = to_planes(rounded(picture + sigma * rng.standard_normal(picture.shape, np.float32)))
    else:
        sigmas = sigma * np.array([1, *[rng.choice([0, 1, rng.random()])] * 2])
        planes = Planes(*(rounded(rng.normal(p, s)) for p, s in zip(clean, sigmas, strict=True)))
    pixels = seen_in(planes)
    return Specimen(pixels, Traits(**noise_traits(np.subtract(pixels, seen_in(clean), dtype=np.float32))))


def _finished_in_camera(noisy: Noisy, rng: Generator) -> Noisy:
    """A camera smooths the faintest detail, which leaves more noise beside edges. It then sharpens, and saves
    a fine JPEG."""
    sigma, kept, radius = rng.uniform((0.8, 0.3, 0.7), (1.8, 1, 1.6))
    faint, percent = 2 * np.std(noisy.pixels - noisy.truth.astype(np.float32)) + 0.1, int(rng.integers(120))

    def finished(picture: Pixels) -> Pixels:
        detail = picture - filtered(picture, sigmas=(sigma, sigma))
        lost = np.float32(1 - kept) * detail / (1 + np.square(detail[..., 1:2] / faint))
        return sharpened(rounded(picture - lost), radius, percent)

    truth, pixels, quality = finished(noisy.truth), finished(noisy.pixels), int(rng.integers(88, 99))
    left = outlasting(np.subtract(pixels, truth, dtype=np.float32), jpeg_trait(quality))
    return Noisy(truth, compress(pixels, quality), noise_traits(left) | {"jpeg": jpeg_trait(quality)})


def _noisy(picture: Pixels, rng: Generator, kinds: dict[str, int], video: bool) -> Specimen:
    if (kind := pick(kinds, rng)) == "video":
        return _noisy_video(picture, rng)
    noisy = add_noise(picture, rng, kind=kind, video=video)
    if kind == "camera" and "jpeg" not in noisy.traits and rng.random() < 0.6:
        noisy = _finished_in_camera(noisy, rng)
    traits = Traits(**noisy.traits)
    # A camera's own file is soft, and is not blurred. Saved again more coarsely, it is a worn photo.
    is_natural = kind == "camera" and max(traits.jpeg, traits.codec) <= _CAMERAS_JPEG
    is_doubtful = noisy.truth is not picture and not is_natural
    return Specimen(noisy.pixels, traits, ("blur", "worn") * is_doubtful, is_natural)


def _perhaps_saved(specimen: Specimen, share: float, rng: Generator) -> Specimen:
    if rng.random() >= share:
        return specimen
    quality = int(rng.triangular(35, 85, 96))
    traits = specimen.traits._replace(jpeg=jpeg_trait(quality))
    return specimen._replace(pixels=compress(specimen.pixels, quality), traits=traits)


def _pattern(side: int, rng: Generator) -> Specimen:
    make = PATTERNS[name := pick(_PATTERNS, rng)]
    picture = rounded(filtered(make(2 * side, rng), 2)) if rng.random() < 0.4 else make(side, rng)
    return _perhaps_saved(Specimen(picture, Traits(), ("drawn",) * (name in _LIKE_DRAWINGS), True), 0.1, rng)


class Specimens:
    """A specimen depends on the seed and its number alone, so a resumed run sees the same ones."""

    def __init__(self, groups: Sequence[Group], seed: int, *, video: bool) -> None:
        self._groups, self._seed, self._video = groups, seed, video
        self._odds = np.array([group.share for group in groups]) / sum(group.share for group in groups)

    def make(self, number: int, drawn: Collection[str] = ()) -> Specimen:
        """`drawn` names the groups that hold drawings, which go through other chains than photos do."""
        rng = np.random.default_rng([self._seed, number])
        group = self._groups[rng.choice(len(self._groups), p=self._odds)]
        picture, is_drawn = group.pictures[int(rng.integers(len(group.pictures)))], group.name in drawn
        chain = pick({name: odds[bool(drawn) + is_drawn] for name, odds in _CHAINS.items()}, rng)
        shortest, halved = min(picture.shape[:2]), {"optics": 1, "mixture": 0.72, "untouched": 0.2}
        scale = 2 if rng.random() < halved.get(chain, 0.3) else 1
        if (chain, scale) == ("mixture", 2) and shortest >= 4 * _SIDES[0] and rng.random() < 0.3:
            scale = int(rng.integers(3, 5))
        side = min(int(rng.integers(*_SIDES)), shortest // scale) // 8 * 8
        if chain == "pattern":
            specimen = _pattern(side, rng)
        elif chain == "wall":
            wall = rounded(rng.uniform(40, 200) + rng.choice([0, rng.uniform(0, 0.2)]) * heights(side, rng))
            specimen = _noisy(wall, rng, {"white": 2, "grey": 2, "camera": 1}, self._video)
        else:
            crop = _cropped(picture, side * scale, rng)
            crop = _framed(crop, rng) if rng.random() < 0.06 else crop
            specimen = self._damaged(crop, chain, scale, rng)
            if chain == "dither":
                specimen = specimen._replace(unknown=("drawn",) * is_drawn)
            elif chain != "noise" or not specimen.is_natural:
                specimen = specimen._replace(group=group.name)
            if scale == 1 and chain in ("mixture", "untouched", "wear"):  # Its own making is not known.
                specimen = specimen._replace(unknown=(*specimen.unknown, "aliasing", "sharpening", "light"))
        return self._shown(specimen, rng)

    def _damaged(self, crop: Pixels, chain: str, scale: int, rng: Generator) -> Specimen:
        if chain == "mixture":
            mixture = draw_mixture(crop[None], scale, rng, video=self._video)
            return Specimen(seen_in(mixture.small), mixture.traits)
        if chain == "optics":  # Compression hides the signs of the optics, so that takes many examples.
            return _perhaps_saved(Specimen(*draw_shrink(crop, rng)), 0.45, rng)
        if chain == "wear":
            return Specimen(
                *wear(crop, scale, rng, video=self._video, grey=rng.random() < 0.3, halve=False)[1:]
            )
        small = rounded(filtered(crop, 2)) if scale > 1 else crop
        if chain == "noise":
            kinds = {"white": 30, "camera": 40, "film": 13, "grey": 9, "video": 8}
            return _noisy(small, rng, kinds, self._video)
        if chain == "soft":
            return _perhaps_saved(Specimen(out_of_focus(small, rng), Traits(), is_natural=True), 0.1, rng)
        if chain == "dither":  # It may have been shrunk before or after.
            is_after = scale > 1 and rng.random() < 0.7
            small = rounded(filtered(dithered(crop, rng), 2)) if is_after else dithered(small, rng)
        return Specimen(small, Traits(), is_natural=True)

    @staticmethod
    def _shown(specimen: Specimen, rng: Generator) -> Specimen:
        """Some are then put in a frame, and some are made grey or a frame of video."""
        pixels, traits, choice = specimen.pixels, specimen.traits, rng.random()
        pixels = _framed(pixels, rng) if rng.random() < 0.07 else pixels
        if choice < 0.1:
            pixels, traits = split(pixels)[0, ..., None], traits._replace(colour_noise=0, colour_grain=0)
        elif choice < 0.17 and (traits.codec or not (traits.colour_noise or traits.colour_grain)):
            pixels = seen_in(to_planes(pixels))
        return specimen._replace(pixels=np.ascontiguousarray(pixels), traits=traits)
