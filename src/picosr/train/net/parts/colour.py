"""Training an adaptive model's colour network."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank, Example
from picosr.models.model import Tensors
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.estimator import TILE
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.parts.corrector import Corrector
from picosr.train.net.traits import DAMAGE, by_trait
from picosr.train.trainable import crop, log_loss

# The traits that each set of basis weights follows at the start.
_COLOURING = (
    by_trait(blur=2, aliasing=-1, sharpening=-1),
    by_trait(noise=1.2),
    by_trait(noise=0.8, grain=1.5, jpeg=0.8, codec=1),
    by_trait(jpeg=1.2, codec=0.7),
)
# For upscaling, the colour network's skip has the 13 taps that matter, and none in luma.
_COLOUR_WINDOW = torch.tensor(
    [[[abs(y) + abs(x) <= 2 and plane > 0 for x in range(-2, 3)] for y in range(-2, 3)] for plane in range(3)]
)
# These are the rows of `colour.share`: a weight for each trait, and a bias. The correction moves luma fully
# for white noise from a sigma of about 5, and not at all for grain or compression.
_MOVES_LUMA = [*by_trait(noise=4095, grain=-4095, jpeg=-4095, codec=-4095), -60]
# An upscaler corrects colours only where this is positive: the crisp filter alone serves a clean shrink, and
# does better than the network after a box or a Lanczos filter.
_RUNS = [
    *by_trait(blur=1024, aliasing=350, sharpening=780, noise=2048, grain=1024, jpeg=2048, codec=500),
    -45,
]
_ALWAYS = [*by_trait(), 1]


class ColourPart(Corrector):
    """Learns afresh. For upscaling, it learns through the enlargement that follows it."""

    prefix = "colour."

    def __init__(self, width: int, depth: int, scale: int, *, pin: str = "auto") -> None:
        base, window = TrainableNetwork(3, width, depth, 2), _COLOUR_WINDOW if scale > 1 else None
        super().__init__(AdaptiveNetwork(base, _COLOURING, window=window, idle=scale == 1), scale, pin)
        self._margin = 4 if scale > 1 else 2

    def learned(self) -> Tensors:
        """Restoring has no filter to fall back on, so it always corrects the colours."""
        share = np.array([_MOVES_LUMA, _RUNS if self.scale > 1 else _ALWAYS], np.int16)
        return self.network.freeze() | {"share": share}

    def _draw(self, bank: Bank, rng: Generator) -> Example:
        while True:
            example = bank.draw(self.scale, rng, colour=True)
            favoured = self.scale == 1 or example.traits @ _RUNS[:-1] / 1024 + _RUNS[-1] > 0
            # The chroma planes of a small clip hold no patch.
            if example.given.shape[1] >= TILE and (favoured or rng.random() < 0.1):
                return example

    def _patches(self, example: Example, rng: Generator) -> tuple[NDArray[Any], NDArray[Any]]:
        """Some are drained of colour, or the network would paint it onto edges in nearly grey pictures."""
        inputs, targets = super()._patches(example, rng)
        if not example.traits[DAMAGE].any() and rng.random() < 0.08:
            left, dither = np.float32(rng.uniform(-0.4, 0.4)), 0.2 * (rng.random() < 0.7)
            inputs[:, 1:] = np.rint(
                128 + left * (inputs[:, 1:] - 128) + rng.normal(0, dither, inputs[:, 1:].shape)
            )
            targets = 128 + left * (targets - 128)
        return inputs, targets

    def forward(self, inputs: torch.Tensor, traits: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        grey = (inputs[:, :, 1:, 2:-2] == 128).all(2, keepdim=True)
        coloured = ~(grey[..., 1:-3] & grey[..., 2:-2] & grey[..., 3:-1])
        chroma: torch.Tensor = crop(inputs[:, :, 1:], 2) + self.network(inputs, traits) * coloured
        return chroma if self.scale == 1 else self._enlarged(chroma)

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(errors, 5e-6)
