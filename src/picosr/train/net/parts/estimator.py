"""Training an adaptive model's estimator."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank
from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import MAX_VALUE
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.train.net.estimator import TrainableEstimator, estimator_batch
from picosr.train.net.parts.carried import Part
from picosr.train.net.traits import by_trait
from picosr.train.net.upscaler import table_network

_TRIM_FACTORS, _TRIM_OFFSETS = by_trait(1, blur=1.3, sharpening=0.8, grain=0.85), by_trait(sharpening=-9)


def trimmed(kinds: NDArray[np.int16]) -> NDArray[np.int16]:
    """An estimator's last layers, with the estimates for `auto` scaled and offset.

    Calibration biases those estimates, and networks that learn from them make up for part of the bias. The
    trims correct for that. They were chosen on pictures that are no part of a test set.
    """
    exact = kinds.astype(float)
    exact[0] *= np.array(_TRIM_FACTORS)[:, None]
    exact[0, :, -1] += _TRIM_OFFSETS
    return exact.round().clip(-MAX_VALUE, MAX_VALUE).astype(np.int16)


class EstimatorPart(Part):
    """Learns on every scale's pictures, and is calibrated after its last step. Without `trim`, its estimates
    are left as the other parts need them to learn from."""

    network: TrainableEstimator
    prefix = "estimator."

    def __init__(self, width: int, depth: int, scale: int, *, trim: bool = True, pin: str = "auto") -> None:
        super().__init__(TrainableEstimator(width, depth), scale, pin)
        self._trim, self._calibrated = trim, False

    def start_from(self, model: Model) -> None:
        """Take the table layers of the model's estimator, or of a plain network, if they have this shape."""
        layers = table_network(model).network
        if isinstance(model, AdaptiveUpscaler):
            super().start_from(model)
            layers = model.estimator.network
        if np.array_equal(layers.shifts, self.network.base.shifts):
            self.network.start_from(layers)

    def batch(self, bank: Bank, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        return estimator_batch(bank, count, rng)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        traits: torch.Tensor = self.network(inputs)
        return traits

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return self.network.loss(errors)

    def finish(self, bank: Bank, steps: int) -> None:
        draws = (np.random.default_rng([1, number]) for number in range(1 + steps // 30))
        self.network.calibrate(estimator_batch(bank, 400, rng) for rng in draws)
        self._calibrated = True

    def learned(self) -> Tensors:
        tensors = self.network.freeze()
        return tensors | ({"kinds": trimmed(tensors["kinds"])} if self._trim and self._calibrated else {})
