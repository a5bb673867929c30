"""Whole worn pictures with their true traits, from which an estimator learns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from picosr.data.sources.bank import split
from picosr.data.sources.optics import rounded
from picosr.data.sources.sheets import Group
from picosr.data.sources.wear import wear
from picosr.models.model import Pixels
from picosr.models.source import Traits

_COUNT = 20_000  # A specimen takes about 25 KB.
_SIDES = (104, 200)


class Specimen(NamedTuple):
    luma: Pixels
    traits: Traits
    group: str
    """The name of the folder that the picture came from."""
    shrunk: bool


def _framed(picture: Pixels, rng: Generator) -> Pixels:
    """The picture between flat bars, or cut out on a flat ground. Neither makes a photo a drawing."""
    y, x = (np.linspace(-1, 1, len(picture)).reshape(shape) for shape in ((-1, 1), (1, -1)))
    reach = rng.uniform(0.6, 0.95, 2)
    choice = rng.random()
    inside = np.hypot(y / reach[0], x / reach[1]) < 1 if choice < 0.4 else np.abs(y) + 0 * x < reach[0]
    inside = inside & inside.T if choice > 0.8 else inside
    return np.where(inside[..., None], picture, np.uint8(rng.choice([0, 255, int(rng.integers(256))])))


class Specimens:
    """Numbered specimens, each made when it is first drawn and then kept. A specimen depends on the seed and
    its number alone, so a resumed run sees the same ones."""

    def __init__(self, groups: Sequence[Group], seed: int, *, video: bool) -> None:
        self._groups, self._seed, self._video = groups, seed, video
        self._odds = np.array([group.share for group in groups]) / sum(group.share for group in groups)
        self._made: dict[int, Specimen] = {}

    def draw(self, rng: Generator) -> Specimen:
        if (number := int(rng.integers(_COUNT))) not in self._made:
            self._made[number] = self._make(np.random.default_rng([self._seed, number]))
        return self._made[number]

    def _make(self, rng: Generator) -> Specimen:
        group = self._groups[rng.choice(len(self._groups), p=self._odds)]
        picture = group.pictures[int(rng.integers(len(group.pictures)))]
        shortest = min(picture.shape[:2])
        scale = 2 if shortest >= 2 * _SIDES[0] and rng.random() < 0.6 else 1
        side = min(int(rng.integers(*_SIDES)), shortest // scale) * scale
        top, left = (int(rng.integers(length - side + 1)) for length in picture.shape[:2])
        # Video's limited range and faded prints have less contrast.
        black, white = rng.uniform((0, 190), (45, 255)) if rng.random() < 0.3 else (0, 255)
        tones = rounded(black + (white - black) * np.linspace(0, 1, 256) ** (1.4 ** rng.uniform(-1, 1)))
        crop = tones[picture[top : top + side, left : left + side]]
        crop = _framed(crop, rng) if rng.random() < 0.15 else crop
        worn = wear(crop, scale, rng, video=self._video, grey=rng.random() < 0.3, halve=False)
        return Specimen(split(worn.small)[0].copy(), worn.traits, group.name, scale > 1)
