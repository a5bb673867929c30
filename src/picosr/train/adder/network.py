"""The trainable form of `AdderModel`."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from picosr.errors import UsageError
from picosr.models.adder.design import Design
from picosr.models.adder.graph import GREY, UNIT, Graph, Layer, build_graph
from picosr.models.adder.model import AdderModel
from picosr.models.filters import resampling_matrix
from picosr.models.model import SCALES, Model
from picosr.train.adder.blocks import Block, ConvBlock, frozen, gathered, thaw, through
from picosr.train.adder.halves import saving_halves
from picosr.train.adder.layers import AdderBlock, rescale_gradients
from picosr.train.adder.widths import resized
from picosr.train.trainable import Trainable, crop

_NORMS_LEARN_UNTIL = 0.7  # then batch norm keeps its statistics, and the rest fits them
_ADDER_RATE = 10  # times a convolution's, as in the paper
_HALVES_FROM = 1_500_000  # values in a batch of maps: smaller ones are not worth the copying


class TrainableAdder(Trainable):
    """The first layer reads real pixels around a patch. The others pad with zeros, as in the paper.

    It learns by Adam at the paper's rates, which fall linearly. `methods` has the other ways.
    """

    context = 3
    ranges: Tensor

    def __init__(self, design: Design, scale: int) -> None:
        super().__init__()
        self.graph = graph = build_graph(design, scale)
        self.chain: list[Block] = [self._new_block(layer) for layer in graph.layers]
        self.blocks = nn.ModuleList(self.chain)
        self.blocks[-1].get_parameter("weight").detach().mul_(0.1)
        self.register_buffer("ranges", torch.zeros(len(graph.layers), 2))

    def _new_block(self, n: Layer) -> Block:
        if n.adder:
            return AdderBlock(n.inputs, n.outputs, n.size, shortcut=n.shortcut, relu=n.relu, power=n.power)
        return ConvBlock(n, zero_sum=self.graph.zero_sum and n.inputs == 1)

    def prepared(self, inputs: Tensor, *more: Tensor) -> tuple[Tensor, Tensor | int]:
        """What the first layer reads, and what the detail is added to.

        With `more`, the inputs are those of x2, x3 and x4, and all results are cut to one size.
        """
        graph = self.graph
        scales = SCALES["upscale"] if more else (graph.scale,)
        batches = list(zip((inputs, *more), scales, strict=True))
        side = min((x.shape[-1] - 2 * self.context) * scale for x, scale in batches)
        # Each enlargement keeps one pixel around the result, for the first layer.
        cubic = torch.cat([_enlarged(x, scale, self.context * scale - 1, side + 2) for x, scale in batches])
        given = cubic if graph.enlarged else crop(inputs, self.context - 1)
        return (given - GREY) / UNIT, crop(cubic, 1) if graph.on_bicubic else GREY

    def forward(self, inputs: Tensor, *more: Tensor) -> Tensor:
        given, base = self.prepared(inputs, *more)
        large = not given.is_cpu and given[:, 0].numel() * self.graph.design.channels >= _HALVES_FROM
        with saving_halves() if self.graph.design.adder and large else nullcontext():
            return self._layers(given) * UNIT + base

    def idle(self, index: int) -> bool:
        """Whether that layer gives back its input as yet, and so can be passed over."""
        return False

    def rounding_steps(self) -> list[float]:
        """The step that each layer's result is rounded to while it learns. Zero is no rounding."""
        return [0.0] * len(self.chain)

    def _layers(self, given: Tensor) -> Tensor:
        layers, steps = self.graph.layers, self.rounding_steps()
        tensors = {0: given}
        for index, (layer, block) in enumerate(zip(layers, self.chain, strict=True)):
            x, residual = gathered(layer, tensors)
            if not self.idle(index):
                x = through(layer, block, x, residual, steps[index])
            self._watch(index, x.detach())
            tensors = self.graph.needed(tensors, index)
            tensors[index + 1] = torch.pixel_shuffle(x, layer.shuffle) if layer.shuffle > 1 else x
        return tensors[len(layers)]

    def _watch(self, index: int, values: Tensor) -> None:
        """Follow a batch's least and greatest value."""
        seen = torch.stack(values.permute(0, 2, 3, 1).aminmax())
        kept = self.ranges[index]
        kept.copy_(torch.where(kept.any(), kept.lerp(seen, 0.02), seen))

    def spans(self) -> Tensor:
        """The least and the greatest value of each layer's 8-bit grid."""
        return self.ranges

    def loss(self, errors: Tensor) -> Tensor:
        """The papers': squared for VDSR, and absolute for EDSR and CARN."""
        return errors.square().mean() if self.graph.enlarged else errors.abs().mean()

    def groups(self, rate: float, adder_rate: float) -> list[dict[str, Any]]:
        adders = [weights for name, weights in self.blocks.named_parameters() if ".adder." in name]
        others = [weights for name, weights in self.blocks.named_parameters() if ".adder." not in name]
        return [{"params": others, "lr": rate}, {"params": adders, "lr": adder_rate}]

    def adam(self, rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.groups(rate, _ADDER_RATE * rate))

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        adam = self.adam(rate)
        adam.register_step_pre_hook(lambda *_: rescale_gradients(self))
        return adam

    def advance(self, progress: float) -> None:
        self.train(progress < _NORMS_LEARN_UNTIL)

    @torch.no_grad()
    def freeze(self, name: str, origin: Mapping[str, str]) -> AdderModel:
        floats = tuple(map(frozen, self.graph.layers, self.chain))
        model = AdderModel(name=name, scale=self.graph.scale, origin=origin, graph=self.graph, floats=floats)
        # A baseline stays in float until it has seen a batch, which gives it its ranges.
        known = self.graph.design.adder or self.ranges.any()
        return (model.quantised(self.spans().numpy(force=True)) if known else model).levelled()

    @torch.no_grad()
    def start_from(self, model: Model) -> None:
        """Take the layers that fit, from the first on. One of another width is brought to this one first."""
        ours = self.graph.design
        if not isinstance(model, AdderModel) or _kind(model.graph) != _kind(self.graph):
            raise UsageError(f"{model.name} is not this architecture, so --init cannot use it")
        require_floats(model)
        if ours.adder and model.graph.design.channels < ours.channels:
            raise UsageError(f"{model.name} has fewer channels than this recipe, so --init cannot use it")
        for layer, block, trained in zip(
            self.graph.layers, self.chain, resized(model, ours.channels), strict=False
        ):
            if trained.weights.shape != layer.shape:
                break
            thaw(trained, block)


def require_floats(model: AdderModel) -> None:
    if not model.floats:
        raise UsageError(f"{model.name} keeps only its 8-bit weights, so --init cannot use it")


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
