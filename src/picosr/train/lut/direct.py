"""Training the tables themselves, through the interpolation."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from picosr.errors import UsageError
from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import levels
from picosr.models.model import Model
from picosr.train.lut.chain import LAST_GAIN, Chain, identity_entries
from picosr.train.lut.grids import Grids
from picosr.train.lut.levelling import levelled
from picosr.train.lut.passes import to_matrix

# What 1.0 in a grid is in entries: the whole range of a pixel in the last stage, and less before it, where a
# step also moves the input of every later stage.
_LAST_UNIT = 255 / LAST_GAIN
_MIDDLE_UNIT = 150.0


def first_pixels(interval: int) -> torch.Tensor:
    """The first of the four pixels that each row of a table stands for."""
    return (torch.arange(levels(interval)) << interval).repeat_interleave(levels(interval) ** 3)


def identity_grids(count: int, scale: int, interval: int, *, last: bool) -> Grids:
    """A stage of `count` patterns that starts by repeating each pixel."""
    entries = identity_entries(first_pixels(interval), last=last).clamp(max=127)
    tables = entries.to(torch.int8)[:, None, None].expand(count, -1, scale, scale)
    return Grids(to_matrix(tables), interval, _LAST_UNIT if last else _MIDDLE_UNIT)


class DirectTables(Chain):
    def __init__(self, stages: Sequence[str], scale: int, interval: int = 4) -> None:
        super().__init__(stages, scale, interval)
        self._stages = [
            identity_grids(len(letters), self.scales[index], interval, last=index == len(stages) - 1)
            for index, letters in enumerate(stages)
        ]
        self.stages = torch.nn.ModuleList(self._stages)
        self._finished = False

    def matrix(self, stage: int) -> torch.Tensor:
        return self._stages[stage].forward()

    def advance(self, progress: float) -> None:
        self._finished = progress >= 1

    def freeze(self, name: str, origin: Mapping[str, str]) -> LutModel:
        model = super().freeze(name, origin)
        return levelled(model) if self._finished else model

    def start_as(self, pixels: torch.Tensor, stage: int = -1) -> None:
        """Make a stage answer each row of its tables with that row's value in `pixels`."""
        entries = identity_entries(pixels, last=self._stages[stage] is self._stages[-1])
        self._stages[stage].base[:] = entries.round().clamp(-128, 127)[:, None]

    def start_from(self, model: Model) -> None:
        """Match stages from the last one back, and take those with the same patterns, scale and interval."""
        taken = 0
        theirs = model.stages if isinstance(model, LutModel) else ()
        for index, stage in zip(reversed(range(len(self._stages))), reversed(theirs), strict=False):
            same_size = (stage.scale, stage.interval) == (self.scales[index], self.interval)
            if same_size and np.array_equal(stage.patterns, self.patterns[index]):
                self._stages[index].base.copy_(to_matrix(torch.tensor(stage.tables)))
                taken += 1
        if not taken:
            raise UsageError(f"no stage of {model.name} fits this recipe and scale; leave out --init")
