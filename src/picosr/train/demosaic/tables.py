"""The trainable forms of the 4-D demosaicing tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from picosr.models.demosaic.tables import CELL_INTERVAL, CellTables, PlaneTables
from picosr.models.lut.stage import levels
from picosr.train.lut.direct import DirectTables
from picosr.train.lut.grids import Grids
from picosr.train.rounding import round_passing_gradient
from picosr.train.trainable import Trainable, crop

_LEVELS = levels(CELL_INTERVAL)
_STRIDES = _LEVELS ** np.arange(4)[::-1]
_OWN_SAMPLE = [0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 3, 3]  # what each of a row's entries is added to
_CELL_UNIT, _MARKING_UNIT = 150.0, 50.0  # entries for 1.0 in a grid: alone, and before refiners
# A refiner cannot tell a cell's sites apart. Given long enough, the first table learns to hand it the mosaic
# itself, at less contrast, with the opposite colour's site marked by a step. So MuLUT starts from that.
_GAINS = torch.tensor([0.5, 1, 0.5])
_LIFTS = torch.tensor([[120, 120, 120, 0], [0, 0, 0, 0], [0, 120, 120, 120]])


def _keep_measured(planes: torch.Tensor, mosaics: torch.Tensor) -> torch.Tensor:
    parity = torch.arange(mosaics.shape[-1]) % 2
    return torch.where(parity[:, None] + parity == torch.arange(3).view(3, 1, 1), mosaics, planes)


def _look_up(cells: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    """Interpolate a row of `matrix` for each of N x 4 cells, in the 4-simplex that holds it."""
    corner, fractions = np.divmod(cells.numpy().astype(np.intp), 1 << CELL_INTERVAL)
    keys = np.sort(fractions << 16 | _STRIDES)[:, ::-1]
    rows = np.column_stack([corner @ _STRIDES, keys & 0xFFFF]).cumsum(1)
    weights = -np.diff(keys >> 16, prepend=1 << CELL_INTERVAL, append=0) / (1 << CELL_INTERVAL)
    entries = matrix.index_select(0, torch.from_numpy(rows.ravel())).view(len(cells), 5, -1)
    return (entries * torch.from_numpy(weights).float()[..., None]).sum(1)


class TrainableCellTables(Trainable):
    """`stages` names the patterns that refine each colour, as in ("sdy",). With none, it is Baseline-B."""

    def __init__(self, stages: Sequence[str], scale: int) -> None:
        super().__init__()
        unit = _MARKING_UNIT if stages else _CELL_UNIT
        self.cells = Grids(torch.zeros(_LEVELS**4, 16, dtype=torch.int8), CELL_INTERVAL, unit)
        self._refiners = [DirectTables(stages, 1) for _ in range(3 if stages else 0)]
        self.refiners = torch.nn.ModuleList(self._refiners)
        self.context = self._refiners[0].context if stages else 0
        if stages:
            self._mark_sites()

    def _mark_sites(self) -> None:
        samples = torch.cartesian_prod(*[torch.arange(_LEVELS) << CELL_INTERVAL] * 4)
        planes = _GAINS[:, None] * samples[:, None] + _LIFTS
        self.cells.base[:, :12] = (planes.flatten(1) - samples[:, _OWN_SAMPLE]).round().clamp(-127, 127)
        for refiner, gain, lifts in zip(self._refiners, _GAINS, _LIFTS, strict=True):
            refiner.start_as((samples[:, 0] - lifts.max()) / gain)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        cells = torch.pixel_unshuffle(inputs, 2).permute(0, 2, 3, 1)
        entries = _look_up(cells.flatten(0, 2), self.cells())[:, :12].unflatten(0, cells.shape[:3])
        planes = torch.pixel_shuffle((cells[..., _OWN_SAMPLE] + entries).permute(0, 3, 1, 2), 2).clamp(0, 255)
        if self._refiners:
            planes = round_passing_gradient(planes)
            pairs = zip(self._refiners, planes.split(1, 1), strict=True)
            planes = torch.cat([refiner(plane.contiguous()) for refiner, plane in pairs], 1)
        return _keep_measured(planes, crop(inputs, self.context))

    @torch.no_grad()
    def freeze(self, name: str, origin: Mapping[str, str]) -> CellTables:
        table = self.cells()[:, :12].round().to(torch.int8).reshape(-1, 3, 2, 2).numpy()
        refiners = tuple(refiner.freeze(name, {}) for refiner in self._refiners)
        return CellTables(name=name, scale=1, origin=origin, table=table, refiners=refiners)


class TrainablePlaneTables(Trainable):
    def __init__(self, scale: int) -> None:
        super().__init__()
        self.enlarger = DirectTables(("s",), 2)
        self.context = 2 * self.enlarger.context

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        red, upper, lower, blue = self.enlarger(torch.pixel_unshuffle(inputs, 2)).unbind(1)
        return _keep_measured(torch.stack([red, (upper + lower) / 2, blue], 1), crop(inputs, self.context))

    def freeze(self, name: str, origin: Mapping[str, str]) -> PlaneTables:
        return PlaneTables(name=name, scale=1, origin=origin, enlarger=self.enlarger.freeze(name, {}))
