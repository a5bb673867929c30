"""The trainable form of `NetDemosaicer`."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.models.demosaic.net import NetDemosaicer
from picosr.models.model import Model
from picosr.train.net.network import HEAD_UNIT, SKIP_UNIT, TrainableNetwork, rounded_filters
from picosr.train.trainable import Trainable

_COLOURS = (1, 2, 1)  # planes of red, green and blue
# The network's outputs, as a site of the cell and a colour.
MISSING = [(site, colour) for site, own in enumerate((0, 1, 1, 2)) for colour in range(3) if colour != own]


def base_filters() -> torch.Tensor:
    """What native/stages/fill adds the detail to, as 3x3 filters from a cell's 4 samples to its 12."""
    rows, columns = torch.meshgrid(torch.arange(6), torch.arange(6), indexing="ij")
    filters = torch.zeros(3, 4, 6, 6)
    for site in range(4):
        y, x = 2 + site // 2, 2 + site % 2
        down, across = (rows - y).abs(), (columns - x).abs()
        centre, far = down + across == 0, (down + across == 2) & (down * across == 0)
        for colour in range(3):
            near = (down <= 1) & (across <= 1) & (rows % 2 + columns % 2 == colour)
            filters[colour, site] = centre if near[y, x] else near / near.sum() + centre / 2 - far / 8
    return torch.pixel_unshuffle(filters.view(12, 1, 6, 6), 2)


def _centred(filters: torch.Tensor) -> torch.Tensor:
    return torch.cat([part - part.mean((1, 2, 3), keepdim=True) for part in filters.split(_COLOURS, 1)], 1)


def _rounded(filters: torch.Tensor) -> NDArray[np.int8]:
    parts = filters.split(_COLOURS, 1)
    return np.hstack([rounded_filters(part.flatten(1, 2)).reshape(part.shape) for part in parts])


class CellNetwork(TrainableNetwork):
    """Filters sum to zero on each colour, not on each plane: stripes one pixel wide leave all four planes
    flat, and show only as a difference between the greens. The skip is 3x3, which the kernels run faster."""

    def __init__(self, channels: int, layers: int, outputs: int) -> None:
        super().__init__(4, channels, layers, outputs)
        self.skip = torch.nn.Parameter(torch.zeros(outputs, 4 * 9))

    def _linear(self) -> tuple[torch.Tensor, torch.Tensor]:
        head, skip = (_centred(filters.view(-1, 4, 3, 3)) for filters in (self.head, self.skip))
        return head * HEAD_UNIT, torch.nn.functional.pad(skip * SKIP_UNIT, (1, 1, 1, 1))

    def _round_linear(self, head: torch.Tensor, skip: torch.Tensor) -> tuple[NDArray[np.int8], ...]:
        wide = np.zeros(skip.shape, np.int8)
        wide[..., 1:4, 1:4] = _rounded(skip[..., 1:4, 1:4])
        return _rounded(head), wide


class TrainableDemosaicer(Trainable):
    context = 4

    def __init__(self, width: int, depth: int, scale: int) -> None:
        super().__init__()
        self.network = CellNetwork(width, depth, len(MISSING))
        self._base = base_filters()
        self._missing = torch.tensor([4 * colour + site for site, colour in MISSING])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        cells = torch.pixel_unshuffle(inputs, 2)
        base = torch.conv2d(cells[..., 1:-1, 1:-1], self._base)
        exact = base.index_add(1, self._missing, self.network(cells))
        return torch.pixel_shuffle(torch.nn.functional.hardtanh(exact, -0.5, 255.5), 2)

    def freeze(self, name: str, origin: Mapping[str, str]) -> NetDemosaicer:
        return NetDemosaicer(name=name, scale=1, origin=origin, network=self.network.freeze())

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return self.network.optimizer(rate)

    def advance(self, progress: float) -> None:
        self.network.advance(progress)

    def start_from(self, model: Model) -> None:
        if not isinstance(model, NetDemosaicer):
            raise UsageError(f"{model.name} is not a demosaicing table network, so --init cannot use it")
        narrow = model.network._replace(skip=model.network.skip[..., 1:4, 1:4])
        self.network.start_from(narrow, torch.eye(len(MISSING)))
