"""The trainable forms of an adaptive model. Each learns one part, and carries the others along unchanged."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank, Example
from picosr.errors import UsageError
from picosr.models.catalogue import load_model
from picosr.models.filters import resampling_matrix
from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import under
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.models.net.network import Network
from picosr.models.net.upscaler import NetUpscaler
from picosr.models.source import MEASURED_SOURCES
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.estimator import (
    MEASURED,
    TILE,
    TrainableEstimator,
    estimator_batch,
    kinds_of,
    turned,
)
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.upscaler import RIM, enlarging_matrix, network_for
from picosr.train.trainable import BankTrainable, crop, log_loss

_PATCHES = 4  # of each picture in a step
_PINNED, _HINTED = 0.25, 0.5  # how often a user names the kind, and a JPEG's file tells its quality
_BLUR, _JPEG = 0, 6
_TRIES = 8

# What each direction starts out following: blur, aliasing, sharpening, light, noise, grain, jpeg and codec.
_UPSCALING = (
    (2.5, 0, 0, 0, 0, 0, 0, 0),
    (0, 1.3, 0, 0.3, 0, 0, 0, 0),
    (0, 0, 2, 0, 0, 0, 0, 0),
    (0, 0, 0, 0, 2, 1.5, 0, 0),
    (0, 0, 0, 0, 0, 0, 1.7, 0),
    (0, 0, 0, 0, 0, 0.5, 0, 1.7),
)
_RESTORING = (
    (2, 0, 0, 0, 0, 0, 0, 0),
    (0, 0, 0, 0, 1.2, 0, 0, 0),
    (0, 0, 0, 0, 0.8, 1, 0.8, 1),
    (0, 0, 0, 0, 0, 2, 0, 0),
    (0, 0, 0, 0, 0, 0, 1.2, 0),
    (0, 0, 0, 0, 0, 0, 0, 1.7),
)
_COLOURING = (
    (2, -1, -1, 0, 0, 0, 0, 0),
    (0, 0, 0, 0, 1.2, 0, 0, 0),
    (0, 0, 0, 0, 0.8, 1.5, 0.8, 1),
    (0, 0, 0, 0, 0, 0, 1.2, 0.7),
)
# For upscaling, the colour network's skip has the 13 taps that matter, and none in luma.
_COLOUR_WINDOW = torch.tensor(
    [[[abs(y) + abs(x) <= 2 and plane > 0 for x in range(-2, 3)] for y in range(-2, 3)] for plane in range(3)]
)
# The first row of `colour.share` gives all of it for white noise from a sigma of about 5, and none for
# grain or compression. The second says when to correct colours: the crisp filter alone serves a clean shrink.
_SHARE = np.array(
    [[0, 0, 0, 0, 4095, -4095, -4095, -4095, -60], [1024, 500, 1024, 0, 2048, 1024, 2048, 500, -45]], np.int16
)
_ALWAYS = np.array([0, 0, 0, 0, 0, 0, 0, 0, 1], np.int16)
_OPTIONAL = ("exits", "crisp")  # A base may lack these.


def part_of(tensors: Tensors, prefix: str) -> Tensors:
    return {name: tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _table_network(model: Model) -> NetUpscaler:
    if not isinstance(model, NetUpscaler):
        raise UsageError(f"{model.name} is not an upscaling table network, so --init cannot use it")
    return model


class Part(BankTrainable):
    """The other parts start as those of the shipped model `name`. They are held as a file's bytes, in a
    buffer, so that a checkpoint has them whatever their shapes."""

    network: AdaptiveNetwork | TrainableEstimator
    rest: torch.Tensor
    _prefix = ""

    def __init__(self, name: str, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self._tensors: Tensors = {}
        self.register_buffer("rest", torch.zeros(0))
        self.register_load_state_dict_pre_hook(Part._take_rest)  # type: ignore[no-untyped-call]
        Part.carry(self, _table_network(load_model(name, scale)).tensors())

    def _take_rest(self, state: Mapping[str, torch.Tensor], *_: Any) -> None:
        self._tensors = {}
        self.carry(safetensors.numpy.load(state["rest"].numpy().tobytes()))

    def carry(self, tensors: Tensors) -> None:
        """Put these in place of the tensors of the same names. A base takes the place of the whole base."""
        kept = {k: t for k, t in self._tensors.items() if k not in _OPTIONAL or "tables" not in tensors}
        if "tables" in tensors:
            for key, directions in under(kept, "directions.").items():
                if directions.shape[1:] != tensors[key].shape:  # They belong to a base of another shape.
                    kept[f"directions.{key}"] = np.zeros((len(directions), *tensors[key].shape), np.int8)
        self._tensors = {**kept, **tensors}
        self.rest = torch.frombuffer(bytearray(safetensors.numpy.save(self._tensors)), dtype=torch.uint8)
        self._carried = AdaptiveUpscaler.from_tensors(self._tensors, name="", scale=self.scale, origin={})
        self._guesses: dict[tuple[int, str], NDArray[np.float32]] = {}

    def start_from(self, model: Model) -> None:
        tensors = _table_network(model).tensors()
        if model.scale != self.scale or not part_of(tensors, "estimator."):
            raise UsageError(f"this route needs an adaptive model of scale {self.scale} for --init")
        self.carry(tensors)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return self.network.optimizer(rate)

    def freeze(self, name: str, origin: Mapping[str, str]) -> AdaptiveUpscaler:
        learned = {self._prefix + key: tensor for key, tensor in self.network.freeze().items()}
        kept = {key: tensor for key, tensor in self._tensors.items() if key != self._prefix + "exits"}
        return AdaptiveUpscaler.from_tensors({**kept, **learned}, name=name, scale=self.scale, origin=origin)


class EstimatorPart(Part):
    """Learns afresh, on every scale's pictures. At `fast`'s shape it starts from that network's layers."""

    network: TrainableEstimator
    _prefix = "estimator."

    def __init__(self, name: str, channels: int, layers: int, scale: int) -> None:
        super().__init__(name, scale)
        self.network = TrainableEstimator(channels, layers)
        upscaler = _table_network(load_model("fast", 2)).network
        if np.array_equal(upscaler.shifts, self.network.base.shifts):
            self.network.start_from(upscaler)

    def batch(self, bank: Bank, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        return estimator_batch(bank, count, rng)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        traits: torch.Tensor = self.network(inputs)
        return traits

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return self.network.loss(errors)


class _Corrector(Part):
    """Learns from the estimator's guesses, not from true traits, and so learns how far to trust them."""

    network: AdaptiveNetwork
    _margin = 2  # the input pixels on each side of a patch that get no output

    @abstractmethod
    def _draw(self, bank: Bank, rng: Generator) -> Example: ...

    def _enlarged(self, planes: torch.Tensor) -> torch.Tensor:
        """Loses two pixels on each side."""
        matrix = enlarging_matrix(self._carried.crisp, self.scale, planes.shape[-1] - 4)
        return matrix @ planes @ matrix.T

    def _guess(self, example: Example, kind: str = "auto") -> NDArray[np.float32]:
        key = id(example.seen), kind  # the bank keeps every example
        if key not in self._guesses:
            self._guesses[key] = np.array(self._carried.estimate(example.seen[..., None], kind), np.float32)
        return self._guesses[key]

    def _told(self, example: Example, rng: Generator) -> NDArray[np.float32]:
        """The guess, now and then with the help that a user or a file gives."""
        fitting = kinds_of(example.traits) & ~(~MEASURED & (example.traits > 0)).any(1)
        traits = self._guess(
            example, MEASURED_SOURCES[np.flatnonzero(fitting)[-1] * (rng.random() < _PINNED)]
        ).copy()
        if rng.random() < _HINTED:
            traits[_JPEG] = max(traits[_JPEG], example.traits[_JPEG])
        # The estimator understates blur on purpose. A network that learned from that would make up for it.
        if example.traits[_BLUR]:
            traits[_BLUR] = min(255, round(example.traits[_BLUR] * rng.lognormal(0, 0.12)))
        return traits

    def _patches(self, example: Example, rng: Generator) -> tuple[NDArray[Any], NDArray[Any]]:
        """Twice as many as are needed are drawn, and the busier ones are likelier to stay."""
        scale, side = self.scale, (TILE - 2 * self._margin) * self.scale
        corners = rng.integers(example.given.shape[1] - TILE + 1, size=(2 * _PATCHES, 2))
        truths = [example.truth[:, y : y + side, x : x + side] for y, x in (corners + self._margin) * scale]
        coarse = np.array([truth[0, :: 2 * scale, ::scale] for truth in truths], np.float32)
        busy = np.abs(np.diff(coarse)).mean((1, 2)) + 0.5
        inputs, targets = [], []
        for i in np.argsort(rng.exponential(size=len(busy)) / busy)[:_PATCHES]:
            (y, x), way = corners[i], int(rng.integers(8))
            inputs.append(turned(example.given[:, y : y + TILE, x : x + TILE], way))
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


class LumaPart(_Corrector):
    """`shapes` gives the channels and layers at scales 1 to 4. With `keeps_base`, only the directions learn,
    so that the result for a pristine source stays what it was."""

    def __init__(
        self,
        name: str,
        shapes: Sequence[tuple[int, int]],
        keeps_base: bool,
        scale: int,
        *,
        exits: bool = True,
    ) -> None:
        super().__init__(name, scale)
        if keeps_base and scale == 1:
            raise UsageError("at scale 1 the base learns too; leave out --route")
        base = TrainableNetwork(1, *shapes[scale - 1], scale**2, exits=exits and scale > 1)
        self.network = AdaptiveNetwork(base, _UPSCALING if scale > 1 else _RESTORING, idle=scale == 1)
        self._keeps_base = keeps_base
        self.carry({})

    def _fits(self, network: Network) -> bool:
        base = self.network.base
        return len(network.tail) == len(base.tail) and np.array_equal(network.shifts, base.shifts)

    def carry(self, tensors: Tensors) -> None:
        super().carry(tensors)
        if self._keeps_base and self._fits(self._carried.network):
            self.network.keep_base(self._carried.network)

    def freeze(self, name: str, origin: Mapping[str, str]) -> AdaptiveUpscaler:
        if self._keeps_base and not self._fits(self._carried.network):
            raise UsageError("the base is kept, and its shape with it; leave out --width and --depth")
        return super().freeze(name, origin)

    def start_from(self, model: Model) -> None:
        model = _table_network(model)
        tensors, alike = model.tensors(), (model.scale > 1) == (self.scale > 1)
        self.carry({**part_of(tensors, "estimator."), **(part_of(tensors, "colour.") if alike else {})})
        axis = torch.from_numpy(resampling_matrix(model.scale, self.scale, "bilinear")).float()
        outputs = torch.kron(axis, axis)
        if not self._keeps_base:
            self.network.base.start_from(network_for(model, self._carried.crisp), outputs * alike)
        elif self._fits(model.network):
            self.carry(NetUpscaler.tensors(model))
        elif model.scale == self.scale:
            raise UsageError(
                "--init has another shape than the base that this route keeps; use --route adaptive"
            )
        if alike and part_of(tensors, "directions."):
            self.network.start_directions_from(tensors, outputs)

    def _draw(self, bank: Bank, rng: Generator) -> Example:
        for _ in range(_TRIES):
            example = bank.draw(self.scale, rng)
            # A picture that is taken for pristine teaches the directions nothing, and compression most.
            idle = (self._keeps_base or self.scale == 1) and self._guess(example).max() <= 8
            favoured = self.scale == 1 or (example.traits[_JPEG:].any() and not example.traits[:4].any())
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


class ColourPart(_Corrector):
    """Learns afresh. `shapes` gives the channels and layers for restoring, and then for upscaling, where it
    learns through the enlargement that follows it."""

    _prefix = "colour."

    def __init__(self, name: str, shapes: Sequence[tuple[int, int]], scale: int) -> None:
        super().__init__(name, scale)
        base = TrainableNetwork(3, *shapes[scale > 1], 2)
        self.network = AdaptiveNetwork(
            base, _COLOURING, window=_COLOUR_WINDOW if scale > 1 else None, idle=scale == 1
        )
        self._margin = 4 if scale > 1 else 2

    def freeze(self, name: str, origin: Mapping[str, str]) -> AdaptiveUpscaler:
        """Restoring has no filter to fall back on, so it always corrects the colours."""
        share = _SHARE if self.scale > 1 else np.vstack([_SHARE[0], _ALWAYS])
        return replace(super().freeze(name, origin), share=share)

    def _draw(self, bank: Bank, rng: Generator) -> Example:
        while True:
            example = bank.draw(self.scale, rng, colour=True)
            favoured = self.scale == 1 or example.traits @ _SHARE[1, :-1] / 1024 + _SHARE[1, -1] > 0
            # The chroma planes of a small clip hold no patch.
            if example.given.shape[1] >= TILE and (favoured or rng.random() < 0.1):
                return example

    def _patches(self, example: Example, rng: Generator) -> tuple[NDArray[Any], NDArray[Any]]:
        """Some are drained of colour, or the network would paint it onto edges in nearly grey pictures."""
        inputs, targets = super()._patches(example, rng)
        if not example.traits[4:].any() and rng.random() < 0.08:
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
