"""What VDSR is trained on: luma, at one scale or at x2, x3 and x4 in every batch."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from picosr.data.degradation import Batch
from picosr.data.patches import Patches
from picosr.data.shrinking import Shrinking
from picosr.models.model import LUMA, SCALES


@dataclass(frozen=True)
class Luma(Shrinking):
    """A batch is the inputs of each scale, and then all their targets."""

    every_scale: bool = False
    side: int = 41
    """That of a target, before it is rounded up to whole input pixels."""

    def truth_size(self, inputs: int, scale: int) -> int:
        """Enough for x4, with its context of 3 inputs, and a multiple of every scale."""
        return -(-super().truth_size(-(-self.side // 4) + 6, 4) // 12) * 12

    def batch(self, patches: Patches, count: int, scale: int, context: int, rng: Generator) -> Batch:
        scales = SCALES["upscale"] if self.every_scale else (scale,)
        side = min(-(-self.side // scale) * scale for scale in scales)
        # The scales take turns from a random one, so a batch of any size treats them alike.
        drawn = np.resize(np.roll(scales, rng.integers(len(scales))), count)
        inputs, targets = [], []
        for scale in scales:
            share = int((drawn == scale).sum())
            small, truth = Shrinking(colour=True).batch(patches, max(1, share), scale, context, rng)
            kept = -(-self.side // scale) + 2 * context
            inputs.append(small[:share, :, :kept, :kept])
            targets.append(truth[:share, :, :side, :side])
        parts = *inputs, np.concatenate(targets)
        return tuple((part * LUMA[:, None, None]).sum(1, keepdims=True) for part in parts)
