"""Training a tier's denoiser."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr import _native
from picosr.data.sources.noisy_sheets import SIDE, SIZES, NoisySheets
from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import Blend
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.models.net.denoiser import TO_PLANES, Denoiser
from picosr.models.packed import Adapter, PictureKind, Program, Route
from picosr.models.source import Traits
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.estimator import TILE
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.parts.carried import Part
from picosr.train.net.traits import by_trait
from picosr.train.trainable import crop

_SHEETS = 4  # in a step. Each has its own noise, and so its own mix of the weights.
_RIM = 3  # The pixels at a patch's edge that are not scored, since they see too little around them.
_ACROSS = 4  # A sheet is so many squares a side, and a patch is cut from each.
_LINEAR_SHARE, _LINEAR_DECAY = 0.5, 0.1
_ROOM = SIDE // _ACROSS
# How much of each set of basis weights each condition asks for at first.
_FOLLOWING = (
    by_trait(blur=1.5, aliasing=-0.7),
    by_trait(grain=1.5),
    by_trait(colour_noise=1.5),
    by_trait(colour_grain=1.2, jpeg=0.8, codec=0.8),
)
# The skip has all the taps of the grey plane, and 13 of each other.
_WINDOW = torch.tensor(
    [[[abs(y) + abs(x) <= reach for x in range(-2, 3)] for y in range(-2, 3)] for reach in (4, 2, 2)]
)
_TO_RGB = torch.tensor(np.linalg.inv(TO_PLANES)).float()


def _guessed(traits: Traits, rng: Generator) -> Traits:
    """The true traits, about as wrong as an estimate is. White noise is measured best."""
    values = np.array(traits, np.float64)
    spread = 0.06 if values @ by_trait(grain=1, colour_grain=1) else 0.012
    values *= rng.lognormal(0, 0.6 * spread) * rng.lognormal(0, spread, len(values))
    return Traits(*map(int, np.rint(values).clip(0, 255)))


class DenoiserPart(Part):
    """A step teaches the network one size of each sheet. The engine runs the sizes below that, with the same
    weights as they stand, and no gradient goes through those."""

    prefix = "denoiser."
    bank = NoisySheets
    network: AdaptiveNetwork

    def __init__(self, width: int, depth: int, scale: int, *, pin: str = "auto") -> None:
        base = TrainableNetwork(3, width, depth, 3, swing=2)
        base.head.detach().mul_(2)
        super().__init__(AdaptiveNetwork(base, _FOLLOWING, window=_WINDOW), scale, pin)

    def start_from(self, model: Model) -> None:
        super().start_from(model)
        trained = model.denoiser if isinstance(model, AdaptiveUpscaler) else None
        if trained and trained.blend.base.shifts.shape == self.network.base.shifts.shape:
            self.network.take_over(trained.blend)

    def learned(self) -> Tensors:
        return {**self.network.freeze(), "sizes": np.array([SIZES], np.uint8)}

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """Only the tables gain from a high rate. It would walk the other weights out to their limits."""
        soap = super().optimizer(rate)
        tables = {id(self.network.hinges), id(self.network.base.hinges)}
        for group in soap.param_groups:
            if id(group["params"][0]) not in tables:
                group["lr"] *= _LINEAR_SHARE
                group["weight_decay"] = _LINEAR_DECAY
        return soap

    def _lifter(self, blend: Blend, sizes: int) -> _native.Engine:
        """An engine that takes RGB, and gives the planes that the network sees at the largest size."""
        denoiser = Denoiser(blend, sizes)
        route = Route(PictureKind.RGB, 1)
        route.results = denoiser.lifted(route, denoiser.planes_of(route, route.inputs))
        whole = Route(PictureKind.GREY, 1)  # It is never run, but holds the largest size's stage.
        whole.results = denoiser.connect(whole, whole.inputs)
        denoising = replace(denoiser.adapter(), least=0, unclipping=[])
        return _native.Engine(
            Program([route, whole], adapter=Adapter(self.carried.estimator.pack(), {}, denoising)).pack()
        )

    def batch(self, bank: NoisySheets, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        lifter = cache(partial(self._lifter, Blend.from_tensors(self.network.freeze(), 3, 3)))
        each, sheets = -(-count // _SHEETS), []
        for _ in range(_SHEETS):
            target, pixels, true_traits, halvings = bank.draw(rng)
            traits, lifted = _guessed(true_traits, rng), np.empty(pixels.shape, np.uint8)
            lifter(SIZES - halvings).adapt(traits, 256).run(pixels, 3, 0, SIDE, lifted)
            places = np.divmod(np.resize(rng.permutation(_ACROSS**2), each), _ACROSS)
            corners = _ROOM * np.column_stack(places) + rng.integers(_ROOM - TILE + 1, size=(each, 2))
            cut = (
                np.array([image[y : y + TILE, x : x + TILE].transpose(2, 0, 1) for y, x in corners])
                for image in (lifted, target)
            )
            gain, loss, given = _native.denoising_for(traits, SIZES - 1 - halvings)
            sheets.append((*cut, np.array(given, np.float32), np.array([gain, loss], np.uint8)))
        inputs, targets, conditions, contrasts = map(np.array, zip(*sheets, strict=True))
        return inputs, conditions, contrasts, targets[..., 2 + _RIM : -2 - _RIM, 2 + _RIM : -2 - _RIM]

    def forward(  # type: ignore[override]
        self, inputs: torch.Tensor, conditions: torch.Tensor, contrasts: torch.Tensor
    ) -> torch.Tensor:
        detail = self.network(inputs, conditions, contrasts=contrasts.numpy())
        planes = crop(crop(inputs, 2) + detail, _RIM) - 128
        pixels: torch.Tensor = (_TO_RGB @ planes.flatten(3)).view_as(planes) + 128
        return pixels

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        """Each sheet counts as a picture does in a mean of PSNRs, and within it a quiet patch counts for
        somewhat more than its error, since noise shows most there."""
        means = errors.square().flatten(2).mean(2)
        return 0.03 * (means + means.detach().mean(1, keepdim=True) / 2 + 1e-5).log().mean()
