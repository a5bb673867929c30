"""What both training routes share: the chain of stages, and how entries become pixels."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import Stage, offsets
from picosr.train.lut.passes import look_up, to_tables
from picosr.train.lut.rounding import round_tables
from picosr.train.rounding import round_passing_gradient
from picosr.train.trainable import Trainable, log_loss

# A middle stage's pixel is its mean entry plus the bias; the last stage's is its mean entry times the gain.
MIDDLE_BIAS = 127
LAST_GAIN = 4


def identity_entries(pixels: torch.Tensor, *, last: bool) -> torch.Tensor:
    """The entries with which a stage would repeat `pixels`."""
    return pixels / LAST_GAIN if last else pixels - MIDDLE_BIAS


class Chain(Trainable):
    """`stages` names each stage's patterns, as in ("sdy", "sdy")."""

    def __init__(self, stages: Sequence[str], scale: int, interval: int) -> None:
        super().__init__()
        self.interval = interval
        self.patterns = [offsets(letters) for letters in stages]
        self.scales = [1] * (len(stages) - 1) + [scale]
        self.context = sum(int(np.abs(patterns).max()) for patterns in self.patterns)

    @abstractmethod
    def matrix(self, stage: int) -> torch.Tensor:
        """The stage's tables, as `passes` lays them out."""

    def mean_entries(self, stage: int, planes: torch.Tensor) -> torch.Tensor:
        return look_up(planes, self.matrix(stage), self.patterns[stage], self.scales[stage])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        planes, last = inputs.flatten(0, 1), len(self.patterns) - 1
        for stage in range(last):
            planes = round_passing_gradient((self.mean_entries(stage, planes) + MIDDLE_BIAS).clamp(0, 255))
        # Clipped, as in inference, so that overshooting black or white costs nothing.
        pixels = torch.nn.functional.hardtanh(self.mean_entries(last, planes) * LAST_GAIN, -0.5, 255.5)
        return torch.unflatten(pixels, 0, inputs.shape[:2])

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(errors, 3e-4)

    @torch.no_grad()
    def freeze(self, name: str, origin: Mapping[str, str]) -> LutModel:
        stages = tuple(
            Stage(patterns, round_tables(to_tables(self.matrix(index), len(patterns), scale)))
            for index, (patterns, scale) in enumerate(zip(self.patterns, self.scales, strict=True))
        )
        return LutModel(name=name, scale=self.scales[-1], origin=origin, stages=stages)
