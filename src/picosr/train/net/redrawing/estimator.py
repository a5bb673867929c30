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
from picosr.train.net.estimator import MEASURED, TrainableEstimator, by_kind, within_range
from picosr.train.net.readings import Readings
from picosr.train.net.redrawing.carried import RedrawingPart
from picosr.train.net.traits import by_trait

# A photo is worn once the root of the sum of its traits' squares passes 1, each divided by this. One trait
# alone needs a blur of sigma 0.75, noise of sigma 5.5 in luma, or a JPEG of quality 37.
_WORN_AT = np.array(by_trait(np.inf, blur=96, noise=85, grain=85, jpeg=130, codec=150))


class WearEstimator(RedrawingPart):
    """The pictures of the folders that `drawn` names are drawings, and the others are photos. Without
    `drawn`, it does not learn to tell the two apart."""

    bank = Specimens

    def __init__(
        self, width: int, depth: int, scale: int, drawn: Sequence[str] = (), *, fixed: bool = False
    ) -> None:
        super().__init__(scale)
        self.network, self._drawn = TrainableEstimator(width, depth, fixed=fixed), drawn
        self.readings = Readings(self.network, self.targets, drawn)
        self.choice = Dense(len(self.network.hidden.biases), TRAITS, 0.1)

    def start_from(self, model: Model) -> None:
        super().start_from(model)
        if isinstance(model, BlendedUpscaler):
            self.network.take_over(model.estimator)
        if isinstance(model, RedrawingUpscaler):
            self.choice.start_from(model.choice)

    def targets(self, specimen: Specimen) -> NDArray[np.float32]:
        """The traits by kind of source, and then a row in the order of `picosr.models.choosing.Signs`."""
        traits = np.array(specimen.traits, np.float32)
        is_drawn = (
            specimen.group in self._drawn if self._drawn and "drawn" not in specimen.unknown else np.nan
        )
        is_worn = np.square(traits / _WORN_AT).sum() > 1 and not specimen.is_natural
        signs = [255 * is_drawn, np.nan if "worn" in specimen.unknown else 255 * is_worn]
        signs += [max(specimen.traits.noise, specimen.traits.grain)] + [0] * (TRAITS - 3)
        return np.vstack([by_kind(traits, specimen.unknown), signs], dtype=np.float32)

    def batch(self, bank: Specimens, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        return self.readings.batch(bank, count, rng)

    def forward(self, inputs: torch.Tensor, measures: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        hidden = self.network.read(self.network.sums(inputs), measures)
        return within_range(torch.cat([self.network.kinds(hidden), self.choice(hidden)], 1))

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        traits, signs = errors[:, : len(MEASURED)], errors[:, -1]
        return self.network.loss(traits) + 0.25 * signs.nan_to_num().square().sum(1).mean()

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        soap = self.network.optimizer(rate)
        soap.add_param_group({"params": list(self.choice.parameters()), "lr": 2.5 * rate})
        return soap

    def finish(self, bank: Specimens, steps: int) -> None:
        self.network.add_dead_zones()

    def learned(self) -> Tensors:
        return prefixed({**self.network.freeze(), "choice": self.choice.freeze()}, "estimator.")
