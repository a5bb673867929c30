"""The estimator of the redrawing models while it learns. It also learns what `auto` chooses by."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.specimens import Specimen, Specimens
from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import TRAITS, prefixed
from picosr.models.net.adaptive import BlendedUpscaler
from picosr.models.net.redrawing import RedrawingUpscaler
from picosr.train.net.dense import Dense
from picosr.train.net.estimator import MEASURED, TILE, TrainableEstimator, by_kind, tiles_of, turned
from picosr.train.net.redrawing.carried import RedrawingPart
from picosr.train.net.traits import by_trait, columns

_GRIDS = (3, 3, 3, 4, 4, 5)
# A photo is worn once the root of the sum of its traits' squares passes 1, each divided by this. One trait
# alone needs a blur of sigma 0.75, noise of sigma 5.5 in luma, or a JPEG of quality 37.
_WORN_AT = np.array(by_trait(np.inf, blur=96, noise=85, grain=85, jpeg=130, codec=150))


class WearEstimator(RedrawingPart):
    """The pictures of the folders that `drawn` names are drawings, and the others are photos. Without
    `drawn`, it does not learn to tell the two apart."""

    bank = Specimens

    def __init__(self, width: int, depth: int, scale: int, drawn: Sequence[str] = ()) -> None:
        super().__init__(scale)
        self.network, self._drawn = TrainableEstimator(width, depth), drawn
        self.choice = Dense(len(self.network.hidden.biases), TRAITS, 0.1)

    def start_from(self, model: Model) -> None:
        super().start_from(model)
        if isinstance(model, BlendedUpscaler):
            self.network.take_over(model.estimator)
        if isinstance(model, RedrawingUpscaler):
            self.choice.start_from(model.choice)

    def _targets(self, specimen: Specimen) -> NDArray[np.float32]:
        """The traits by kind of source, and then a row in the order of `picosr.models.choosing.Signs`."""
        traits = np.array(specimen.traits, np.float32)
        is_drawn = specimen.group in self._drawn if self._drawn else np.nan
        is_worn = np.square(traits / _WORN_AT).sum() > 1
        signs = [255 * is_drawn, 255 * is_worn, max(specimen.traits.noise, specimen.traits.grain)]
        kinds = by_kind(traits)
        if is_drawn and not specimen.shrunk:  # Its edges are as its renderer left them, which is not known.
            kinds[:, columns("aliasing", "light")] = np.nan
        return np.vstack([kinds, signs + [0] * (TRAITS - len(signs))], dtype=np.float32)

    def batch(self, bank: Specimens, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        grid = int(rng.choice(_GRIDS))
        drawn = [bank.draw(rng) for _ in range(max(1, count // grid**2))]
        tiles = [tiles_of(turned(one.luma, int(rng.integers(8))), TILE, grid, rng) for one in drawn]
        return np.array(tiles), np.array([self._targets(one) for one in drawn])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = self.network.read(inputs)
        found = torch.cat([self.network.kinds(hidden), self.choice(hidden)], 1).view(len(inputs), -1, TRAITS)
        return found + (found.clamp(0, 255) - found).detach()

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        traits, signs = errors[:, : len(MEASURED)], errors[:, -1]
        return self.network.loss(traits) + signs.nan_to_num().square().sum() / 16

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        soap = self.network.optimizer(rate)
        soap.add_param_group({"params": list(self.choice.parameters()), "lr": 2.5 * rate})
        return soap

    def finish(self, bank: Specimens, steps: int) -> None:
        self.network.add_dead_zones()

    def learned(self) -> Tensors:
        return prefixed({**self.network.freeze(), "choice": self.choice.freeze()}, "estimator.")
