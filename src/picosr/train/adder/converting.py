"""Training an adder VDSR as a convolutional one of half its width, which is far quicker.

Where a weight W lies beyond the range of its input X, -|X - W| is X or -X, plus a constant. So an adder layer
can compute any convolution whose weights are signs, with one gain for each filter. The adder network carries
each of the baseline's channels twice, as X and as X / 2, so that two signs make a weight of ±0.5 or ±1.5.
A baseline that learns with only those four values therefore has an adder network that equals it.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from picosr.errors import UsageError
from picosr.models.adder.design import Design
from picosr.models.adder.floats import FloatLayer, Floats
from picosr.models.adder.graph import Layer, build_graph
from picosr.models.adder.model import AdderModel
from picosr.models.model import Model
from picosr.train.adder.blocks import Block, ConvBlock, frozen
from picosr.train.adder.methods import SIGN_WEIGHT, QuickForm
from picosr.train.adder.starting import start_near_identity

_SIZES = np.array([1, 0.5], np.float32)  # of a channel's two copies
_ROUNDING_UNTIL = 0.95  # of the budget. Then each weight keeps its value, and the rest fits them


class RoundedBlock(ConvBlock):
    """The identity, which is the adder's self-shortcut, plus -1.5, -0.5, 0.5 or 1.5 times a filter's gain.

    `weight` is not rounded, and takes the gradient of the rounded filters.
    """

    steps: Tensor
    identity: Tensor

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer, zero_sum=False)
        self.log_gains = nn.Parameter(torch.zeros(layer.outputs))
        self.register_buffer("steps", torch.empty(layer.outputs, 1, 1, 1))
        self.register_buffer("identity", nn.init.dirac_(torch.empty_like(self.weight)), persistent=False)
        start_near_identity(self, exactly=False)
        self.choose_steps()

    @torch.no_grad()
    def choose_steps(self) -> None:
        """For normally spread weights, the best step between four values is their deviation."""
        self.steps.copy_((self.weight - self.identity).square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-4)

    @torch.no_grad()
    def hold_within_reach(self) -> None:
        """A weight far beyond the outer values would take too long to come back."""
        self.weight.clamp_(self.identity - 2 * self.steps, self.identity + 2 * self.steps)

    def values(self) -> Tensor:
        return ((self.weight.detach() - self.identity) / self.steps).floor().clamp(-2, 1) + 0.5

    def filters(self) -> Tensor:
        rounded = self.values() * self.steps + (self.weight - self.weight.detach())
        return self.identity + self.log_gains.exp().view_as(self.steps) * rounded

    def as_adder(self, layer: Layer, reach: float) -> FloatLayer:
        """The adder layer of twice the width. `reach` is more than any value that it reads."""
        gains = self.log_gains.exp() * self.steps.ravel()
        values, gain, bias = (
            t.numpy(force=True) for t in (self.values().permute(0, 2, 3, 1), gains, self.bias)
        )
        signs = np.stack([np.sign(values), np.sign(values - np.sign(values))], -1)
        ones = np.ones(layer.outputs, np.float32)
        norm = np.stack([-reach * signs[0].size * ones, ones, _copies(gain), _copies(bias)])
        return FloatLayer(
            layer, (reach * signs).repeat(2, 0).reshape(layer.shape), norm, np.array(1, np.float32)
        )


def _copies(values: Floats, axis: int = 0) -> Floats:
    """Each channel along that axis, with its half beside it."""
    last = np.moveaxis(values, axis, -1)
    return np.ascontiguousarray(
        np.moveaxis((last[..., None] * _SIZES).reshape(*last.shape[:-1], -1), -1, axis)
    )


class ConvertingBaseline(QuickForm):
    """A baseline with rounded weights. It takes the adder network's design, and freezes as that network."""

    def __init__(self, design: Design, scale: int, *, tied: bool = False) -> None:
        super().__init__(design._replace(channels=design.channels // 2, adder=False), scale, tied=tied)
        self._adders = design
        self._rounded = [block for block in self.chain if isinstance(block, RoundedBlock)]

    def _new_block(self, layer: Layer) -> Block:
        return super()._new_block(layer) if layer.inputs != layer.outputs else RoundedBlock(layer)

    def start_from(self, model: Model) -> None:
        ours = self.graph.design
        theirs = model.graph.design if isinstance(model, AdderModel) else None
        if (
            not theirs
            or theirs.adder
            or theirs.published
            or theirs.channels > ours.channels
            or theirs.depth != ours.depth
        ):
            raise UsageError(
                f"{model.name} cannot be converted: that takes our variant of vdsr, "
                f"trained with --width {ours.channels} or less and --depth {ours.depth}"
            )
        super().start_from(model)
        self._choose_steps()

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        optimizer = super().optimizer(rate)
        self._choose_steps()  # tying may have changed the weights
        return optimizer

    def _choose_steps(self) -> None:
        for block in self._rounded:
            block.choose_steps()

    def rounding_steps(self) -> list[float]:
        """An adder reads two copies, each rounded, and their errors add up to √2 times one's."""
        return [2**0.5 * step for step in super().rounding_steps()]

    def advance(self, progress: float) -> None:
        for block in self._rounded:
            block.hold_within_reach()
            block.weight.requires_grad_(progress < _ROUNDING_UNTIL)

    @torch.no_grad()
    def freeze(self, name: str, origin: Mapping[str, str]) -> AdderModel:
        """The last layer reads the mean of two copies that is least harmed by their rounding."""
        graph, ranges = build_graph(self._adders, self.graph.scale), self.spans().numpy(force=True)
        first, last = (frozen(self.graph.layers[end], self.chain[end]) for end in (0, -1))
        norm = np.vstack([first.norm[:3].repeat(2, 1), _copies(first.norm[3])])
        reach = max(SIGN_WEIGHT, 2 * float(np.ceil(ranges.max())))
        floats = (
            replace(first, layer=graph.layers[0], weights=_copies(first.weights), norm=norm),
            *(
                block.as_adder(layer, reach)
                for block, layer in zip(self._rounded, graph.layers[1:], strict=False)
            ),
            replace(last, layer=graph.layers[-1], weights=_copies(last.weights, 3) / (_SIZES @ _SIZES)),
        )
        model = AdderModel(name=name, scale=graph.scale, origin=origin, graph=graph, floats=floats)
        return model.quantised(ranges).levelled()
