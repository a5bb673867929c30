"""What a model is asked to undo: how ground truth becomes its input, and how its answer is scored."""

from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator

from picosr.measure import crop_to_multiple, psnr, shrink
from picosr.measure.degrade import compress
from picosr.models.filters import resampling_matrix
from picosr.models.model import Model, Pixels
from picosr.pipeline.bands import run_model
from picosr.train.patches import Patches


class Degradation(Protocol):
    def truth_size(self, inputs: int, scale: int) -> int:
        """The side of the patch of ground truth that an input of `inputs` pixels a side is made from."""

    def batch(
        self, patches: Patches, count: int, scale: int, context: int, rng: Generator
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Inputs, and their targets without `context` input pixels on each side. Both are in 0..255."""

    def score(self, model: Model, truth: Pixels, threads: int | None) -> float:
        """The model's PSNR on one RGB image."""


_MARGIN = 2  # input pixels dropped on each side, where the shrinking filter ran off the patch


@cache
def _shrinker(size: int, scale: int, name: str) -> torch.Tensor:
    return torch.from_numpy(resampling_matrix(size, size // scale, name)[_MARGIN:-_MARGIN]).float()


@dataclass(frozen=True)
class Shrinking:
    """Of one plane or, with `colour`, all three."""

    filters: tuple[str, ...] = ("bicubic",)
    """Each patch is shrunk by one of these, drawn evenly: repeat a name to favour it."""

    jpeg: tuple[int, int] | None = None
    """The range of qualities that the input is compressed at, if it is."""

    gamma: float = 1
    """Each patch's tones are raised to a power between this and its inverse."""

    colour: bool = False

    def truth_size(self, inputs: int, scale: int) -> int:
        return (inputs + 2 * _MARGIN) * scale

    def batch(
        self, patches: Patches, count: int, scale: int, context: int, rng: Generator
    ) -> tuple[torch.Tensor, torch.Tensor]:
        truth = torch.from_numpy(patches.draw(count, rng, colour=self.colour)).float()
        if self.gamma != 1:
            powers = torch.from_numpy(self.gamma ** rng.uniform(-1, 1, (count, 1, 1, 1))).float()
            truth = truth.div_(255).log_().mul_(powers).exp_().mul_(255)
        names = (self.filters[i] for i in rng.integers(len(self.filters), size=count))
        matrices = torch.stack([_shrinker(patches.size, scale, name) for name in names])[:, None]
        inputs = (matrices @ truth @ matrices.mT).round_().clamp_(0, 255)
        if self.jpeg:
            for plane in inputs.flatten(0, 1).numpy():
                top, left = rng.integers(8, size=2)  # the block grid falls anywhere
                moved = np.pad(plane.astype(np.uint8), ((top, 0), (left, 0)), "edge")
                plane[:] = compress(moved, int(rng.integers(*self.jpeg, endpoint=True)))[top:, left:]
        edge = (context + _MARGIN) * scale
        return inputs, truth[..., edge:-edge, edge:-edge]

    def score(self, model: Model, truth: Pixels, threads: int | None) -> float:
        truth = crop_to_multiple(truth, model.scale)
        small = shrink(truth, model.scale)
        if self.jpeg:
            small = compress(small, sum(self.jpeg) // 2)
        return psnr(truth, run_model(model, small, threads), model.scale)
