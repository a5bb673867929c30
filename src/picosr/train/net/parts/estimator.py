"""Training an adaptive model's estimator."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.specimens import Specimen, Specimens
from picosr.models.model import Model
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.train.net.estimator import TrainableEstimator, by_kind
from picosr.train.net.parts.carried import Part
from picosr.train.net.readings import Readings
from picosr.train.net.traits import BLUR, DAMAGE, SHARPENING, by_trait
from picosr.train.net.upscaler import table_network

_OUT_OF_FOCUS = 130  # So much blur, with no other damage, is more often meant than not.
_HIDDEN_SHARPENING = 0.6  # Damage hides the signs of sharpening, so `auto` aims at this share of it there.
# For `auto`, too high an estimate costs this many times as much as too low a one.
_OVERESTIMATES = torch.tensor([by_trait(1, blur=8, aliasing=1.2, light=1.2, grain=1.2)] + [by_trait(1)] * 4)


class EstimatorPart(Part):
    """The tiers' estimator. If it is `fixed`, it keeps the table network that it starts from."""

    network: TrainableEstimator
    prefix = "estimator."
    bank = Specimens

    def __init__(self, width: int, depth: int, scale: int, *, fixed: bool = False, pin: str = "auto") -> None:
        super().__init__(TrainableEstimator(width, depth, fixed=fixed), scale, pin)
        self.readings = Readings(self.network, self.targets)

    def start_from(self, model: Model) -> None:
        """Go on from the model's estimator, or from a plain network's layers, if they have this shape."""
        if is_adaptive := isinstance(model, AdaptiveUpscaler):
            super().start_from(model)
        layers = self.carried.estimator.network if is_adaptive else table_network(model).network
        if not np.array_equal(layers.shifts, self.network.base.shifts):
            return
        if is_adaptive:
            self.network.take_over(self.carried.estimator)
        else:
            self.network.start_from(layers)

    def targets(self, specimen: Specimen) -> NDArray[np.float32]:
        traits = np.array(specimen.traits, np.float32)
        kinds = by_kind(traits, specimen.unknown)
        if traits[DAMAGE].any():
            kinds[0, SHARPENING] *= _HIDDEN_SHARPENING
        elif traits[BLUR] >= _OUT_OF_FOCUS:
            kinds[0, BLUR] = 0
        return kinds

    def batch(self, bank: Specimens, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        return self.readings.batch(bank, count, rng)

    def forward(self, inputs: torch.Tensor, measures: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        traits: torch.Tensor = self.network(inputs, measures)
        return traits

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return self.network.loss(errors, _OVERESTIMATES)

    def finish(self, bank: Specimens, steps: int) -> None:
        self.network.add_dead_zones()
