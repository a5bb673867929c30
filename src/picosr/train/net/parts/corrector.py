"""How the luma and colour networks draw their patches, and the traits that they are told."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank, Example
from picosr.models.source import MEASURED_SOURCES
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.estimator import MEASURED, TILE, kinds_of, turned
from picosr.train.net.parts.carried import Part
from picosr.train.net.traits import BLUR, JPEG, SHARPENING
from picosr.train.net.upscaler import enlarging_matrix

_PATCHES = 4  # of each picture in a step
_PINNED, _HINTED = 0.25, 0.5  # how often a user names the kind, and a JPEG's file tells its quality


class Corrector(Part):
    """Learns from the estimator's output, not from true traits, and so learns how far to trust them."""

    network: AdaptiveNetwork
    _margin = 2  # the cells on each side of a patch that get no output
    _cell, _zoom = 1, 0  # A cell's side in input pixels, and in output pixels where that is not the scale.

    @abstractmethod
    def _draw(self, bank: Bank, rng: Generator) -> Example: ...

    def _enlarged(self, planes: torch.Tensor) -> torch.Tensor:
        """Loses two pixels on each side."""
        matrix = enlarging_matrix(self.carried.crisp, self.scale, planes.shape[-1] - 4)
        return matrix @ planes @ matrix.T

    def _estimate(self, example: Example, kind: str = "auto") -> NDArray[np.float32]:
        key = id(example.seen), kind  # the bank keeps every example
        if key not in self._estimates:
            self._estimates[key] = np.array(self.carried.estimate(example.seen, kind), np.float32)
        return self._estimates[key]

    def _told(self, example: Example, rng: Generator) -> NDArray[np.float32]:
        """The estimate, now and then with the help that a user or a file gives."""
        fitting = kinds_of(example.traits) & ~(~MEASURED & (example.traits > 0)).any(1)
        traits = self._estimate(
            example, MEASURED_SOURCES[np.flatnonzero(fitting)[-1] * (rng.random() < _PINNED)]
        ).copy()
        if rng.random() < _HINTED:
            traits[JPEG] = max(traits[JPEG], example.traits[JPEG])
        if example.traits[SHARPENING]:  # The truth is not sharpened, and only this kind says so in full.
            traits[SHARPENING] = self._estimate(example, "sharp")[SHARPENING]
        # The estimator understates blur on purpose. A network that learned from that would make up for it.
        if example.traits[BLUR]:
            traits[BLUR] = min(255, round(example.traits[BLUR] * rng.lognormal(0, 0.12)))
        return traits

    def _patches(self, example: Example, rng: Generator) -> tuple[NDArray[Any], NDArray[Any]]:
        """Twice as many as are needed are drawn, and the busier ones are likelier to stay."""
        cell, scale = self._cell, self._zoom or self.scale
        tile, side = TILE * cell, (TILE - 2 * self._margin) * scale
        corners = rng.integers(example.given.shape[1] // cell - TILE + 1, size=(2 * _PATCHES, 2))
        truths = [example.truth[:, y : y + side, x : x + side] for y, x in (corners + self._margin) * scale]
        coarse = np.array([truth[0, :: 2 * scale, ::scale] for truth in truths], np.float32)
        busy = np.abs(np.diff(coarse)).mean((1, 2)) + 0.5
        inputs, targets = [], []
        for i in np.argsort(rng.exponential(size=len(busy)) / busy)[:_PATCHES]:
            (y, x), way = corners[i] * cell, int(rng.integers(8))
            inputs.append(turned(example.given[:, y : y + tile, x : x + tile], way))
            targets.append(turned(truths[i], way))
        return np.array(inputs, np.float32), np.array(targets, np.float32)

    def batch(self, bank: Bank, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        examples = [self._draw(bank, rng) for _ in range(-(-count // _PATCHES))]
        inputs, targets = zip(*(self._patches(example, rng) for example in examples), strict=True)
        return (
            np.array(inputs),
            np.array([self._told(example, rng) for example in examples]),
            np.array(targets),
        )
