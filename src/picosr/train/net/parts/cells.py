"""Training the network that enlarges by 1.5, which a tier at x2 carries as its shortcut."""

from typing import ClassVar

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank, Example
from picosr.errors import UsageError
from picosr.models.model import Model, Pixels
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.models.net.cells import CELL, FILTER, RATIO, ZOOM
from picosr.pipeline.resample import resample
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.estimator import TILE
from picosr.train.net.network import HEAD_UNIT, SKIP_UNIT, TrainableNetwork
from picosr.train.net.parts.corrector import Corrector
from picosr.train.net.parts.luma import UPSCALING
from picosr.train.net.passes import SIDE
from picosr.train.net.traits import NOISES, OPTICS, columns
from picosr.train.trainable import crop, log_loss

_RIM = 2  # The cells at a patch's edge that are not scored.
_WINDOW = torch.nn.functional.pad(torch.ones(3, 3), (1, 1, 1, 1))  # The skip reads 3x3 cells.


class SiteNetwork(TrainableNetwork):
    """Reads the four sites of a cell. Stripes one pixel wide leave each of those planes flat, so its filters
    sum to zero over all four and not on each."""

    filter_axes: ClassVar[tuple[int, ...]] = (-3, -2, -1)

    def __init__(self, channels: int, layers: int) -> None:
        super().__init__(CELL**2, channels, layers, ZOOM**2)
        taper = torch.tensor([0.15, 0.5, 1, 1, 0.5, 0.15])
        filters = torch.randn(channels, 1, 6, 6) * taper.outer(taper) * 0.12
        self.head.detach().copy_(torch.pixel_unshuffle(filters, CELL).flatten(1))

    def _linear(self) -> tuple[torch.Tensor, torch.Tensor]:
        head, skip = (
            self.head.view(-1, 4, 3, 3) * HEAD_UNIT,
            self.skip.view(-1, 4, 5, 5) * SKIP_UNIT * _WINDOW,
        )
        mean = skip.sum(self.filter_axes, True) / (4 * _WINDOW.sum())
        return head - head.mean(self.filter_axes, True), skip - mean * _WINDOW


def _enlarging_matrix() -> torch.Tensor:
    """The engine's interpolation of a patch's cells, with two more cells on each side."""
    matrix = torch.zeros(SIDE * ZOOM, TILE * CELL)
    for x in range(SIDE):
        matrix[ZOOM * x : ZOOM * (x + 1), CELL * (x + 1) : CELL * (x + 4)] = torch.tensor(FILTER) / 64
    return matrix


class CellPart(Corrector):
    """With `pristine`, only the base learns, from clean pictures. Those steps take half as long."""

    prefix = "cells."
    _cell, _zoom = CELL, ZOOM

    def __init__(self, width: int, depth: int, scale: int, *, pristine: bool = False) -> None:
        if scale != 2:
            raise UsageError("the network for x1.5 belongs to the model for x2; leave out --scale")
        super().__init__(AdaptiveNetwork(SiteNetwork(width, depth), UPSCALING, window=_WINDOW), scale)
        self._pristine, self._matrix = pristine, _enlarging_matrix()

    def start_from(self, model: Model) -> None:
        super().start_from(model)
        if isinstance(model, AdaptiveUpscaler) and model.cells:
            if self._pristine:
                self.network.base.start_from(model.cells.base, torch.eye(ZOOM**2))
            else:
                self.network.take_over(model.cells)

    def _draw(self, bank: Bank, rng: Generator) -> Example:
        """Video is the commonest input at this ratio, so compression alone is favoured. Noise is rare, since
        a noisy source goes through the denoiser."""
        while True:
            example = bank.draw(RATIO, rng, pristine=self._pristine)
            traits = example.traits
            odds = 0.2 if traits[columns(*NOISES)].any() else 0.7 if traits[OPTICS].any() else 1
            if example.given.shape[1] >= TILE * CELL and rng.random() < odds:
                return example

    def _told(self, example: Example, rng: Generator) -> NDArray[np.float32]:
        return example.traits if self._pristine else super()._told(example, rng)

    def forward(self, inputs: torch.Tensor, traits: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        sites = torch.pixel_unshuffle(inputs, CELL)
        if self._pristine:
            detail = self.network.base(sites.flatten(0, 1)).unflatten(0, sites.shape[:2])
        else:
            detail = self.network(sites, traits)
        pixels = torch.pixel_shuffle(detail, ZOOM) + self._matrix @ inputs @ self._matrix.T
        pixels.detach().clamp_(0, 255)  # as in inference, but the gradient passes straight through
        return pixels

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(crop(errors, _RIM * ZOOM).flatten(0, 1), 3e-5)

    def posed(self, truth: Pixels, given: Pixels) -> tuple[Pixels, Pixels]:
        """The shortcut takes whole cells, and grey always reaches it. The truth is shrunk from x2."""
        rows, columns = (side // CELL for side in given.shape[:2])
        green = truth[: 2 * CELL * rows, : 2 * CELL * columns, 1:2]
        shrunk = resample(np.ascontiguousarray(green), (ZOOM * columns, ZOOM * rows), "bicubic")
        return shrunk, given[: CELL * rows, : CELL * columns, 1:2]

    def advance(self, progress: float) -> None:
        self.network.base.advance(progress)
