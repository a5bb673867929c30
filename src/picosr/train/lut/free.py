"""The direct method of the upscalers: smooth grids, and on top of them a correction to each single entry."""

from collections.abc import Mapping, Sequence

import torch

from picosr.models.lut.model import LutModel
from picosr.models.model import Model
from picosr.train.lut.direct import DirectTables, first_pixels
from picosr.train.lut.rounding import straightened
from picosr.train.trainable import log_loss

_ENTRY_RATE = 12.5  # times the grids' rate, in entries
# Middle stages sharpen. Starting them at less contrast leaves room for that beside black and white.
_CONTRAST = 0.8


class FreeTables(DirectTables):
    def __init__(self, stages: Sequence[str], scale: int, interval: int = 4) -> None:
        super().__init__(stages, scale, interval)
        self.entries = torch.nn.ParameterList(torch.zeros(stage.base.shape) for stage in self._stages)
        if len(stages) > 1:
            self._start_at(_CONTRAST)

    def _start_at(self, contrast: float) -> None:
        """The first stage scales its pixels about mid-grey, and the last one scales them back."""
        pixels = first_pixels(self.interval) - 128
        self.start_as(pixels * contrast + 128, 0)
        self.start_as(pixels / contrast + 128)

    def matrix(self, stage: int) -> torch.Tensor:
        return torch.nn.functional.hardtanh(super().matrix(stage) + self.entries[stage], -128.01, 127.01)

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(errors, 1.5e-4)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        groups: list[dict[str, object]] = [
            {"params": self.stages.parameters(), "weight_decay": 0.1},
            {"params": self.entries, "lr": _ENTRY_RATE * rate, "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, rate, betas=(0.9, 0.995), fused=True)

    def freeze(self, name: str, origin: Mapping[str, str]) -> LutModel:
        model = super().freeze(name, origin)
        return straightened(model) if self._finished else model

    def start_from(self, model: Model) -> None:
        self._start_at(1)  # a stage that is not taken must leave the others' pixels as they are
        super().start_from(model)
