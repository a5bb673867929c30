"""Learning from inputs that were made beforehand: a user's own, or those of the field suite."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from picosr.data.degradation import Batch
from picosr.data.degrade import crop_to_multiple, shrink
from picosr.data.patches import Patches
from picosr.errors import InputError
from picosr.models.model import Pixels


def check_pair(truth: Pixels, given: Pixels, scale: int) -> None:
    height, width = truth.shape[:2]
    if given.shape[:2] != (height // scale, width // scale):
        raise InputError(
            f"wrong size: {width}x{height} shrunk by {scale} is {width // scale}x{height // scale}, "
            f"not {given.shape[1]}x{given.shape[0]}"
        )


class Pair(NamedTuple):
    """Two RGB images. Without `given`, the input is made from the truth when it is needed."""

    truth: Pixels
    given: Pixels | None = None

    def centre(self, side: int, scale: int) -> "Pair":
        """The middle of both, at most `side` pixels of the truth wide and high."""
        top, left = (max(0, (n - side) // 2) // scale for n in self.truth.shape[:2])
        rows, columns = (slice(start, start + side // scale) for start in (top, left))
        truth = self.truth[top * scale :, left * scale :][:side, :side].copy()
        return Pair(truth, None if self.given is None else self.given[rows, columns].copy())


def stacked(truth: Pixels, given: Pixels, scale: int) -> Pixels:
    """A pair as one image of six channels, so that both halves of a patch are cut and turned alike."""
    return np.dstack([crop_to_multiple(truth, scale), given.repeat(scale, 0).repeat(scale, 1)])


@dataclass(frozen=True)
class Paired:
    """The degradation of patches from `stacked` images. A picture that has no input is shrunk as usual."""

    colour: bool = False
    label: str = "pairs"

    def degrade(self, truth: Pixels, scale: int) -> Pixels:
        return shrink(truth, scale)

    def truth_size(self, inputs: int, scale: int) -> int:
        return inputs * scale

    def batch(self, patches: Patches, count: int, scale: int, context: int, rng: Generator) -> Batch:
        truth, given = np.split(patches.draw(count, rng, colour=self.colour, grid=scale), 2, axis=1)
        inner = slice(context * scale, patches.size - context * scale)
        return given[..., ::scale, ::scale].astype(np.float32), truth[..., inner, inner].astype(np.float32)
