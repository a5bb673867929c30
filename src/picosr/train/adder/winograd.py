"""A twin's inner 3x3 layer as one native step on the CPU. `native/train/conv/conv.h` defines its passes."""

from typing import Any

import torch
from torch import Tensor

from picosr import _native
from picosr.models.adder.floats import Floats
from picosr.models.adder.graph import Layer
from picosr.pipeline.bands import for_each_band
from picosr.train.adder.maps import aligned, as_array, as_tensor

_ALONG = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_TO_POINTS = torch.kron(_ALONG, _ALONG)
_TO_TURNED = _TO_POINTS.flip(1)


def can_convolve(layer: Layer, x: Tensor) -> bool:
    return x.is_cpu and layer.size == 3 and layer.inputs % 8 == layer.outputs % 8 == 0


def convolved(
    layer: Layer, x: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None, step: float
) -> Tensor:
    """activation(gain * convolution + residual), rounded to a multiple of `step` unless that is zero."""
    if layer.gain != 1:
        weight, bias = layer.gain * weight, layer.gain * bias
    result: Tensor = _Convolved.apply(x, weight, bias, residual, layer.relu, step)  # type: ignore[no-untyped-call]
    return result


def _at_points(transform: Tensor, weights: Tensor) -> Floats:
    """A matrix for each point, from a matrix of 3x3 filters. NumPy would start threads of its own."""
    return (transform @ weights.reshape(-1, 9).T).view(-1, *weights.shape[:2]).numpy()


def _part(maps: Floats | None, images: slice) -> Floats | None:
    return None if maps is None else maps[images]


class _Convolved(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None, relu: bool, step: float
    ) -> Tensor:
        given, weights, biases = as_array(x), weight.detach(), bias.numpy(force=True)
        filters, y = _at_points(_TO_POINTS, weights.swapaxes(0, 1)), aligned(*given.shape[:3], len(biases))
        added = None if residual is None else as_array(residual)

        def band(start: int, stop: int) -> None:
            own = slice(start, stop)
            _native.conv_forward(given[own], filters, biases, _part(added, own), relu, step, y[own])

        for_each_band(band, range(len(y)), y[0].size, torch.get_num_threads())
        ctx.held = given, weights, y if relu else None
        return as_tensor(y)

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        x, weights, y = ctx.held
        del ctx.held  # the graph itself may be kept for longer
        turned, given, of_x = _at_points(_TO_TURNED, weights), as_array(of_y), aligned(*x.shape)
        of_z = aligned(*given.shape) if ctx.needs_input_grad[3] else None
        by_band: dict[int, tuple[Floats, Floats]] = {}

        def band(start: int, stop: int) -> None:
            own = slice(start, stop)
            by_band[start] = sums = aligned(*turned.shape), aligned(len(weights))
            _native.conv_backward(
                turned, x[own], _part(y, own), given[own], _part(of_z, own), of_x[own], *sums
            )

        for_each_band(band, range(len(x)), given[0].size, torch.get_num_threads())
        of_turned, of_bias = by_band.pop(0)
        for start in sorted(by_band):  # a fixed order gives the same sums on every run
            of_turned += by_band[start][0]
            of_bias += by_band[start][1]
        of_weight = (torch.from_numpy(of_turned).flatten(1).T @ _TO_TURNED).view(weights.shape)
        learned = of_weight, torch.from_numpy(of_bias)
        return as_tensor(of_x), *learned, None if of_z is None else as_tensor(of_z), None, None
