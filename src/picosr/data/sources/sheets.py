"""Worn patches and their truth, made afresh for every step of a training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from picosr.data.patches import Patches
from picosr.data.sources.optics import rounded
from picosr.data.sources.wear import CLEAN, wear
from picosr.models.model import Pixels
from picosr.models.source import Traits

SIDE = 40
"""The side of a worn patch."""

_TILE = SIDE + 4  # The spare pixels hide a tile's neighbours, and let a patch start anywhere on a JPEG block.
LARGEST_CROP = 4 * _TILE
_BUSY_WINDOW = 64
_SEPIA = np.array([22, 3, -30])


class Sheet(NamedTuple):
    """Patches that have all been through the same damage, as N x side x side x 3 of RGB."""

    small: Pixels
    truth: Pixels
    traits: Traits


def monochrome(picture: Pixels, rng: Generator) -> Pixels:
    """An RGB picture as a print in black and white, or in sepia."""
    tone, warmth = np.linspace(0, 1, 256)[:, None], (rng.random() < 0.4) * rng.random()
    return rounded(255 * tone + warmth * _SEPIA * 4 * tone * (1 - tone))[picture[..., 1]]


class Group(NamedTuple):
    """Pictures of at least `LARGEST_CROP` pixels a side, by their folder's name, and their share of draws."""

    name: str
    pictures: Sequence[Pixels]
    share: float


class Sheets:
    """Lays crops side by side and wears them as one picture, since a codec takes long to start."""

    def __init__(self, groups: Sequence[Group], seed: int, *, video: bool) -> None:
        self._crops = Patches([(group.pictures, group.share) for group in groups], LARGEST_CROP, _BUSY_WINDOW)
        self._video = video

    def draw(self, count: int, scale: int, rng: Generator, greys: float, clean: float = CLEAN) -> Sheet:
        """`greys` is the share of sheets that lose their colour, and `clean` that of those with no damage."""
        across, side = int(np.ceil(count**0.5)), _TILE * max(2, scale)
        crops = self._crops.draw(across**2, rng, colour=True, size=side).reshape(
            across, across, 3, side, side
        )
        picture = np.dstack([crops[:, :, c].swapaxes(1, 2).reshape(across * side, -1) for c in range(3)])
        grey = rng.random() < greys
        picture = monochrome(picture, rng) if grey else picture
        worn = wear(picture, scale, rng, video=self._video, grey=grey, clean=clean)
        corners = _TILE * np.column_stack(np.divmod(np.arange(count), across)) + rng.integers(
            1, 4, (count, 2)
        )

        def cut(image: Pixels, zoom: int) -> Pixels:
            return np.array([image[y : y + SIDE * zoom, x : x + SIDE * zoom] for y, x in corners * zoom])

        return Sheet(cut(worn.small, 1), cut(worn.truth, scale), worn.traits)
