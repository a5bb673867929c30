"""Training an adaptive model's luma network."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.random import Generator

from picosr.data.sources.bank import Bank, Example
from picosr.errors import UsageError
from picosr.models.filters import resampling_matrix
from picosr.models.model import Model, Tensors
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.models.net.network import Network
from picosr.models.net.upscaler import NetUpscaler
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.parts.carried import part_of
from picosr.train.net.parts.corrector import Corrector
from picosr.train.net.traits import COMPRESSION, OPTICS, by_trait
from picosr.train.net.upscaler import RIM, network_for, table_network
from picosr.train.trainable import crop, log_loss

_TRIES = 8
# The traits that each set of basis weights follows at the start.
UPSCALING = (
    by_trait(blur=2.5),
    by_trait(aliasing=1.3, light=0.3),
    by_trait(sharpening=2),
    by_trait(noise=2, grain=1.5),
    by_trait(jpeg=1.7),
    by_trait(grain=0.5, codec=1.7),
)
_RESTORING = (
    by_trait(blur=2),
    by_trait(noise=1.2),
    by_trait(noise=0.8, grain=1, jpeg=0.8, codec=1),
    by_trait(grain=2),
    by_trait(jpeg=1.2),
    by_trait(codec=1.7),
)


class LumaPart(Corrector):
    """With `keeps_base`, only the basis weights learn, so the result for a pristine source stays the same."""

    def __init__(
        self,
        width: int,
        depth: int,
        scale: int,
        *,
        keeps_base: bool = False,
        exits: bool = True,
        pin: str = "auto",
    ) -> None:
        if keeps_base and scale == 1:
            raise UsageError("at scale 1 the base learns too; leave out --route")
        base = TrainableNetwork(1, width, depth, scale**2, exits=exits and scale > 1)
        super().__init__(
            AdaptiveNetwork(base, UPSCALING if scale > 1 else _RESTORING, idle=scale == 1), scale, pin
        )
        self._keeps_base = keeps_base

    def _fits(self, network: Network) -> bool:
        base = self.network.base
        return len(network.tail) == len(base.tail) and np.array_equal(network.shifts, base.shifts)

    def carry(self, tensors: Tensors) -> None:
        super().carry(tensors)
        if self._keeps_base and self._fits(self.carried.network):
            self.network.keep_base(self.carried.network)

    def freeze(self, name: str, origin: Mapping[str, str]) -> AdaptiveUpscaler:
        if self._keeps_base and not self._fits(self.carried.network):
            raise UsageError("the base is kept, and its shape with it; leave out --width and --depth")
        return super().freeze(name, origin)

    def start_from(self, model: Model) -> None:
        model = table_network(model)
        tensors, alike = model.tensors(), (model.scale > 1) == (self.scale > 1)
        self.carry({**part_of(tensors, "estimator."), **(part_of(tensors, "colour.") if alike else {})})
        axis = torch.from_numpy(resampling_matrix(model.scale, self.scale, "bilinear")).float()
        outputs = torch.kron(axis, axis)
        if not self._keeps_base:
            self.network.base.start_from(network_for(model, self.carried.crisp), outputs * alike)
        elif self._fits(model.network):
            self.carry(NetUpscaler.tensors(model))
        elif model.scale == self.scale:
            raise UsageError(
                "--init has another shape than the base that this method keeps; use --route adaptive"
            )
        if alike and part_of(tensors, "directions."):
            self.network.start_directions_from(tensors, outputs)

    def _draw(self, bank: Bank, rng: Generator) -> Example:
        for _ in range(_TRIES):
            example = bank.draw(self.scale, rng)
            # A picture that is taken for pristine teaches the basis weights nothing, and compression most.
            idle = (self._keeps_base or self.scale == 1) and self._estimate(example).max() <= 8
            favoured = self.scale == 1 or (
                example.traits[COMPRESSION].any() and not example.traits[OPTICS].any()
            )
            if not idle and (favoured or rng.random() < 0.3):
                break
        return example

    def forward(self, inputs: torch.Tensor, traits: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        detail = torch.pixel_shuffle(self.network(inputs, traits), self.scale)
        pixels = detail + self._enlarged(inputs)
        pixels.detach().clamp_(0, 255)  # as in inference, but the gradient passes straight through
        return pixels

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(crop(errors, RIM * self.scale), 5e-5 if self.scale > 1 else 3e-5)
