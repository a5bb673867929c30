"""An adder block as one native step on the CPU. `native/train/block/block.h` defines its passes.

The adder runs in 8 bits, as it will once trained, and its gradients are worked out in whole numbers too.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from picosr import _native
from picosr.models.adder.floats import Floats
from picosr.models.adder.graph import Layer
from picosr.models.adder.integers import packed_for_distances
from picosr.models.model import Pixels
from picosr.pipeline.bands import for_each_band
from picosr.train.adder.layers import AdderBlock, PowerActivation
from picosr.train.adder.maps import as_array, as_tensor


class _Kept(NamedTuple):
    bytes: Pixels
    sums: Floats
    zero: float
    step: float

    def run(self, kernel: Callable[..., None], *arguments: object) -> None:
        work = partial(kernel, self, *arguments)
        for_each_band(work, range(len(self.sums)), self.sums[0].size, torch.get_num_threads())


class _Ending(NamedTuple):
    gains: Floats
    biases: Floats
    shortcut: float
    residual: Floats | None
    relu: bool
    alpha: float


def can_fuse(layer: Layer, x: Tensor) -> bool:
    return x.is_cpu and layer.outputs <= _native.BLOCK_MAX_OUTPUTS and x.shape[3] >= _native.BLOCK_MIN_WIDTH


def fused(layer: Layer, block: AdderBlock, x: Tensor, residual: Tensor | None) -> Tensor:
    """activation(gain * block.linear(x) + residual)"""
    alpha = block.activation.alpha if isinstance(block.activation, PowerActivation) else None
    learned = block.adder.weight, block.norm.weight, block.norm.bias, alpha
    result: Tensor = _Fused.apply(x, residual, *learned, layer, block.norm)  # type: ignore[no-untyped-call]
    return result


def _to_bytes(values: Floats) -> Pixels:
    return (values + 0.5).clip(0, 255).astype(np.uint8)


def _measure(x: Floats, weights: Floats) -> tuple[_Kept, NDArray[np.float64]]:
    """The adder's sums, on a grid that spans `x` and zero, and their mean and mean square by output."""
    (count, height, width, inputs), (outputs, size, _, _) = x.shape, weights.shape
    low, high = np.minimum(x.min(), 0), np.maximum(x.max(), 1e-3)
    step = (high - low) / 255
    zero = np.rint(-low / step)
    padded = np.empty((count, height + size - 1, width + size - 1, inputs), np.uint8)
    kept = _Kept(padded, np.empty((count, height, width, outputs), np.float32), float(zero), float(step))
    totals = np.empty((count, 2, outputs))
    kept.run(_native.block_measure, x, packed_for_distances(_to_bytes(weights / step + zero)).ravel(), totals)
    return kept, totals.mean(0) / (height * width)


def _statistics(
    norm: torch.nn.BatchNorm2d, moments: NDArray[np.float64], on_zeros: Floats, pixels: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The mean and the variance that batch norm takes the sums to have. While it learns, it follows them."""
    mean, variance = (norm.get_buffer(name).numpy() for name in ("running_mean", "running_var"))
    if not norm.training:
        return mean - on_zeros, variance
    seen = np.maximum(moments[1] - moments[0] ** 2, 0)
    mean += (moments[0] + on_zeros - mean) * norm.momentum
    variance += (seen * pixels / (pixels - 1) - variance) * norm.momentum
    return moments[0], seen


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        residual: Tensor | None,
        weight: Tensor,
        scale: Tensor,
        bias: Tensor,
        alpha: Tensor | None,
        layer: Layer,
        norm: torch.nn.BatchNorm2d,
    ) -> Tensor:
        weights = as_array(weight)
        kept, moments = _measure(as_array(x), weights)
        mean, variance = _statistics(norm, moments, -np.abs(weights).sum((1, 2, 3)), kept.sums[..., 0].size)
        inverse = 1 / np.sqrt(variance + norm.eps)
        gains = layer.gain * scale.numpy(force=True) * inverse
        ending = _Ending(
            gains.astype(np.float32),
            (layer.gain * bias.numpy(force=True) - gains * mean).astype(np.float32),
            layer.gain * layer.shortcut,
            None if residual is None else as_array(residual),
            layer.relu,
            0.0 if alpha is None else alpha.item(),
        )
        y = np.empty_like(kept.sums)
        kept.run(_native.block_finish, ending, y)
        ctx.held = kept, ending, weights, mean, inverse, layer, norm.training
        return as_tensor(y)

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        kept, ending, weights, mean, inverse, layer, learning = ctx.held
        del ctx.held  # the graph itself may be kept for longer
        gains, _, shortcut, residual, _, alpha = ending
        of_z, totals = np.empty_like(kept.sums), np.empty((len(kept.sums), 3, layer.outputs))
        kept.run(_native.block_unfinish, ending, as_array(of_y), of_z, totals)
        of_bias, products, of_alpha = totals.sum(0)
        of_scale = (products - mean * of_bias) * inverse

        # Batch norm's own mean and variance depend on the sums, while it learns.
        share = gains * learning / of_z[..., 0].size
        slope = -share * of_scale * inverse
        factors = np.array([gains, slope, -share * of_bias - slope * mean], np.float32)
        by_image = np.empty((len(of_z), weights[0].size, layer.outputs), np.float32)
        of_x = np.empty((*of_z.shape[:3], layer.inputs), np.float32)
        kept.run(
            _native.block_spread, of_z, factors, shortcut, *_for_spreading(weights, kept), by_image, of_x
        )

        # The sum of gradient * (X - W) is a convolution's, less W * sum(gradient).
        total = (gains * of_bias * (not learning)).astype(np.float32)[:, None, None, None]
        of_weight = by_image.sum(0).T.reshape(weights.shape) - weights * total
        return (
            as_tensor(of_x),
            None if residual is None else as_tensor(of_z),
            as_tensor(of_weight),
            *torch.from_numpy(np.array([of_scale, of_bias], np.float32) * layer.gain),
            torch.tensor(float(of_alpha.sum()) * math.log(2)) if alpha else None,
            None,
            None,
        )


def _for_spreading(weights: Floats, kept: _Kept) -> tuple[Pixels, float, int]:
    """The weights as bytes, their steps in 1, and the steps that a difference is clipped to.

    The wider the input's range, the coarser the steps. The taps are turned round, since they lead from an
    input to the outputs over it.
    """
    unit = min(_native.BLOCK_UNIT, (255 - 2 * _native.BLOCK_UNIT) / (255 * kept.step))
    reach = max(1, int(unit))
    unit = min(unit, reach)
    outputs, size, _, inputs = weights.shape
    whole = _to_bytes((weights[:, ::-1, ::-1] + kept.zero * kept.step) * unit + reach)
    packed = whole.reshape(outputs // 4, 4, size**2, inputs // 8, 8).transpose(3, 2, 0, 4, 1)
    return packed.ravel(), unit, reach
