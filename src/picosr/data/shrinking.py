"""Shrinking, and perhaps JPEG after it: the degradation of the super-resolution papers."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.degradation import Batch
from picosr.data.degrade import compress, shrink
from picosr.data.patches import Patches
from picosr.errors import UsageError
from picosr.models.filters import FILTERS, resampling_matrix
from picosr.models.model import Pixels

_MARGIN = 2  # input pixels dropped on each side, where the shrinking filter ran off the patch


@cache
def _shrinker(size: int, scale: int, name: str) -> NDArray[np.float32]:
    return resampling_matrix(size, size // scale, name)[_MARGIN:-_MARGIN].astype(np.float32)


@dataclass(frozen=True)
class Shrinking:
    """Of one plane or, with `colour`, all three."""

    filters: tuple[str, ...] = ("bicubic",)
    """Each patch draws one of these evenly, so repeat a name to favour it. Scores use the first."""

    jpeg: tuple[int, int] | None = None
    """The range of qualities that the input is compressed at, if it is. Scores use its middle."""

    gamma: float = 1
    """Each patch's tones are raised to a power between this and its inverse."""

    colour: bool = False

    def __post_init__(self) -> None:
        for name in self.filters:
            if name not in FILTERS:
                raise UsageError(f"unknown filter {name!r}; choose from {', '.join(FILTERS)}")

    @property
    def label(self) -> str:
        return self.filters[0] + (f", JPEG {sum(self.jpeg) // 2}" if self.jpeg else "")

    def degrade(self, truth: Pixels, scale: int) -> Pixels:
        small = shrink(truth, scale, self.filters[0])
        return compress(small, sum(self.jpeg) // 2) if self.jpeg else small

    def truth_size(self, inputs: int, scale: int) -> int:
        return (inputs + 2 * _MARGIN) * scale

    def batch(self, patches: Patches, count: int, scale: int, context: int, rng: Generator) -> Batch:
        truth = patches.draw(count, rng, colour=self.colour).astype(np.float32)
        if self.gamma != 1:
            powers = self.gamma ** rng.uniform(-1, 1, (count, 1, 1, 1))
            truth = np.power(truth / 255, powers, dtype=np.float32) * 255
        names = (self.filters[i] for i in rng.integers(len(self.filters), size=count))
        matrices = np.stack([_shrinker(patches.size, scale, name) for name in names])[:, None]
        inputs = np.rint(matrices @ truth @ matrices.swapaxes(2, 3)).clip(0, 255)
        if self.jpeg:
            for plane in inputs.reshape(-1, *inputs.shape[2:]):
                top, left = rng.integers(8, size=2)  # the block grid falls anywhere
                moved = np.pad(plane.astype(np.uint8), ((top, 0), (left, 0)), "edge")
                plane[:] = compress(moved, int(rng.integers(*self.jpeg, endpoint=True)))[top:, left:]
        edge = (context + _MARGIN) * scale
        return inputs, truth[..., edge:-edge, edge:-edge]
