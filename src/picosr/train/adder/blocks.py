"""One layer of an adder network or its baseline while it learns, and its way to and from a `FloatLayer`."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from picosr.models.adder.floats import FloatLayer
from picosr.models.adder.graph import Layer
from picosr.train.adder.fused import can_fuse, fused
from picosr.train.adder.layers import AdderBlock, PowerActivation
from picosr.train.rounding import round_passing_gradient


class ConvBlock(nn.Module):
    """An `AdderBlock`'s baseline. With `zero_sum`, its filters give nothing on flat input."""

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


Block = AdderBlock | ConvBlock


def gathered(layer: Layer, tensors: Mapping[int, Tensor]) -> tuple[Tensor, Tensor | None]:
    """A layer's input and its residual."""
    parts = [tensors[index] for index in layer.sources]
    x = parts[0] if len(parts) == 1 else torch.cat(parts, 1)
    return x, None if layer.residual is None else tensors[layer.residual]


def through(layer: Layer, block: Block, x: Tensor, residual: Tensor | None, step: float) -> Tensor:
    """A layer's result, before any shuffle. A convolution's is rounded to a multiple of `step`, if any."""
    if isinstance(block, AdderBlock) and can_fuse(layer, x):
        return fused(layer, block, x, residual)
    x = block.linear(x, 0) if isinstance(block, ConvBlock) and layer.sources == (0,) else block.linear(x)
    x = x if residual is None else torch.add(residual, x, alpha=layer.gain)
    x = round_passing_gradient(x / step) * step if step else x
    result: Tensor = block.activation(x.contiguous(memory_format=torch.channels_last))
    return result


def frozen(layer: Layer, block: Block) -> FloatLayer:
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


def thaw(trained: FloatLayer, block: Block) -> None:
    weights, (mean, deviation, scale, bias) = torch.tensor(trained.weights), torch.tensor(trained.norm)
    if isinstance(block, ConvBlock):
        state = {"weight": weights.permute(0, 3, 1, 2), "bias": bias}
    else:
        state = {
            "adder.weight": weights.permute(0, 3, 1, 2),
            "norm.running_mean": mean,
            "norm.running_var": (deviation.square() - block.norm.eps).relu(),
            "norm.weight": scale,
            "norm.bias": bias,
            "activation.log_alpha": torch.tensor(trained.alpha).log(),
        }
    block.load_state_dict(state, strict=False)
