"""The trainable form of `AdderModel`."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from picosr.errors import UsageError
from picosr.models.adder.floats import FloatLayer
from picosr.models.adder.graph import GREY, UNIT, Design, Graph, Layer, build_graph
from picosr.models.adder.model import AdderModel
from picosr.models.filters import resampling_matrix
from picosr.models.model import SCALES, Model
from picosr.train.adder.halves import saving_halves
from picosr.train.adder.layers import AdderBlock, PowerActivation, rescale_gradients
from picosr.train.adder.pruning import prune
from picosr.train.trainable import Trainable, crop

_NORMS_LEARN_UNTIL = 0.7  # then batch norm keeps its statistics, and the rest fits them
_ADDER_RATE = 10  # times a convolution's, as in the paper
_HALVES_FROM = 1_500_000  # values in a batch of maps: smaller ones are not worth the copying


class ConvBlock(nn.Module):
    """An `AdderBlock`'s twin. With `zero_sum`, its filters give nothing on flat input."""

    def __init__(self, layer: Layer, *, zero_sum: bool) -> None:
        super().__init__()
        self.zero_sum = zero_sum
        self.weight = nn.Parameter(torch.empty(layer.outputs, layer.inputs, layer.size, layer.size))
        self.bias = nn.Parameter(torch.zeros(layer.outputs))
        plain = layer.relu and layer.residual is None
        nn.init.normal_(self.weight, std=((2 if plain else 0.3) / self.weight[0].numel()) ** 0.5)
        self.activation = nn.ReLU(inplace=True) if layer.relu else nn.Identity()

    def filters(self) -> Tensor:
        return self.weight - self.weight.mean((2, 3), keepdim=True) if self.zero_sum else self.weight

    def linear(self, input: Tensor, padding: int | None = None) -> Tensor:
        padding = self.weight.shape[2] // 2 if padding is None else padding
        return nn.functional.conv2d(input, self.filters(), self.bias, padding=padding)


class TrainableAdder(Trainable):
    """The first layer reads real pixels around a patch. The others pad with zeros, as in the paper.

    It learns by Adam at the paper's rates, which fall linearly. `routes` has the other ways.
    """

    context = 3
    rounds_input = False
    """Whether VDSR reads whole numbers, as it will in 8 bits. If not, it learns to magnify their rounding."""
    ranges: Tensor

    def __init__(self, design: Design, scale: int) -> None:
        super().__init__()
        self.graph = graph = build_graph(design, scale)
        self._blocks = [
            AdderBlock(n.inputs, n.outputs, n.size, shortcut=n.shortcut, relu=n.relu, power=n.power)
            if n.adder
            else ConvBlock(n, zero_sum=graph.zero_sum and n.inputs == 1)
            for n in graph.layers
        ]
        self.blocks = nn.ModuleList(self._blocks)
        self.blocks[-1].get_parameter("weight").detach().mul_(0.1)
        self.register_buffer("ranges", torch.zeros(len(graph.layers), 2))

    def forward(self, inputs: Tensor, *more: Tensor) -> Tensor:
        """With `more`, the inputs are those of x2, x3 and x4, and all results are cut to one size."""
        graph = self.graph
        scales = SCALES["upscale"] if more else (graph.scale,)
        batches = list(zip((inputs, *more), scales, strict=True))
        side = min((x.shape[-1] - 2 * self.context) * scale for x, scale in batches)
        # Each enlargement keeps one pixel around the result, for the first layer.
        cubic = torch.cat([_enlarged(x, scale, self.context * scale - 1, side + 2) for x, scale in batches])
        given = cubic if graph.enlarged else crop(inputs, self.context - 1)
        given = given.round().clamp_(0, 255) if self.rounds_input else given
        large = given[:, 0].numel() * graph.design.channels >= _HALVES_FROM
        with saving_halves() if graph.design.adder and large else nullcontext():
            detail = self._layers((given - GREY) / UNIT) * UNIT
        return detail + (crop(cubic, 1) if graph.on_bicubic else GREY)

    def idle(self, index: int) -> bool:
        """Whether that layer gives back its input as yet, and so can be passed over."""
        return False

    def _layers(self, given: Tensor) -> Tensor:
        layers = self.graph.layers
        tensors = {0: given}
        for index, (layer, block) in enumerate(zip(layers, self._blocks, strict=True)):
            parts = [tensors[source] for source in layer.sources]
            x = parts[0] if len(parts) == 1 else torch.cat(parts, 1)
            if not self.idle(index):
                x = block.linear(x, 0) if isinstance(block, ConvBlock) and not index else block.linear(x)
                if layer.residual is not None:
                    x = torch.add(tensors[layer.residual], x, alpha=layer.gain)
                x = block.activation(x.contiguous(memory_format=torch.channels_last))
            if self.graph.design.adder:
                self._watch(index, x.detach())
            tensors = {s: t for s, t in tensors.items() if self.graph.last_readers[s] > index}
            tensors[index + 1] = torch.pixel_shuffle(x, layer.shuffle) if layer.shuffle > 1 else x
        return tensors[len(layers)]

    def _watch(self, index: int, values: Tensor) -> None:
        """Follow a batch's least and greatest value, which the 8-bit grid will span."""
        seen = torch.stack(values.permute(0, 2, 3, 1).aminmax())
        kept = self.ranges[index]
        kept.copy_(torch.where(kept.any(), kept.lerp(seen, 0.02), seen))

    def loss(self, errors: Tensor) -> Tensor:
        """The papers': squared for VDSR, and absolute for EDSR and CARN."""
        return errors.square().mean() if self.graph.enlarged else errors.abs().mean()

    def groups(self, rate: float, adder_rate: float) -> list[dict[str, Any]]:
        adders = [weights for name, weights in self.blocks.named_parameters() if ".adder." in name]
        others = [weights for name, weights in self.blocks.named_parameters() if ".adder." not in name]
        return [{"params": others, "lr": rate}, {"params": adders, "lr": adder_rate}]

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        adam = torch.optim.Adam(self.groups(rate, _ADDER_RATE * rate))
        adam.register_step_pre_hook(lambda *_: rescale_gradients(self))
        return adam

    def advance(self, progress: float) -> None:
        self.train(progress < _NORMS_LEARN_UNTIL)

    @torch.no_grad()
    def freeze(self, name: str, origin: Mapping[str, str]) -> AdderModel:
        floats = tuple(map(_frozen, self.graph.layers, self._blocks))
        model = AdderModel(name=name, scale=self.graph.scale, origin=origin, graph=self.graph, floats=floats)
        return (
            model.quantised(self.ranges.numpy(force=True)) if self.graph.design.adder else model
        ).levelled()

    @torch.no_grad()
    def start_from(self, model: Model) -> None:
        """Take the layers that fit, from the first on. A wider network is pruned to this width first."""
        ours = self.graph.design
        if not isinstance(model, AdderModel) or _kind(model.graph) != _kind(self.graph):
            raise UsageError(f"{model.name} is not this architecture, so --init cannot use it")
        if not model.floats:
            raise UsageError(f"{model.name} keeps only its 8-bit weights, so --init cannot use it")
        if model.graph.design.channels < ours.channels:
            raise UsageError(f"{model.name} has fewer channels than this recipe, so --init cannot use it")
        for layer, block, source in zip(
            self.graph.layers, self._blocks, prune(model, ours.channels), strict=False
        ):
            if source.weights.shape != layer.shape:
                break
            _thaw(source, block)


def _kind(graph: Graph) -> object:
    """What two networks must share for one to start from the other."""
    design = graph.design._replace(channels=0, published=False, every_scale=False)
    return design, graph.on_bicubic


def _enlarged(inputs: Tensor, scale: int, start: int, side: int) -> Tensor:
    """A square of the bicubic enlargement, `start` pixels in from the top and the left."""
    size = inputs.shape[-1]
    rows = resampling_matrix(size, size * scale, "bicubic")[start : start + side]
    matrix = torch.from_numpy(rows).to(inputs)
    return matrix @ inputs @ matrix.T


def _frozen(layer: Layer, block: AdderBlock | ConvBlock) -> FloatLayer:
    if isinstance(block, ConvBlock):
        ones = torch.ones_like(block.bias)
        weights, norm = block.filters(), [ones * 0, ones, ones, block.bias]
    else:
        mean, variance = map(block.norm.get_buffer, ("running_mean", "running_var"))
        weights = block.adder.weight
        norm = [mean, (variance + block.norm.eps).sqrt(), block.norm.weight, block.norm.bias]
    alpha = block.activation.alpha.item() if isinstance(block.activation, PowerActivation) else 1
    arrays = (tensor.numpy(force=True).copy() for tensor in (weights.permute(0, 2, 3, 1), torch.stack(norm)))
    return FloatLayer(layer, next(arrays), next(arrays), np.array(alpha, np.float32))


def _thaw(source: FloatLayer, block: AdderBlock | ConvBlock) -> None:
    weights, (mean, deviation, scale, bias) = torch.tensor(source.weights), torch.tensor(source.norm)
    if isinstance(block, ConvBlock):
        state = {"weight": weights.permute(0, 3, 1, 2), "bias": bias}
    else:
        state = {
            "adder.weight": weights.permute(0, 3, 1, 2),
            "norm.running_mean": mean,
            "norm.running_var": (deviation.square() - block.norm.eps).relu(),
            "norm.weight": scale,
            "norm.bias": bias,
            "activation.log_alpha": torch.tensor(source.alpha).log(),
        }
    block.load_state_dict(state, strict=False)
