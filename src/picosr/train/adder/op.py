"""The adder as the operator `picosr::adder2d`, with AdderNet's gradients (Chen et al., CVPR 2020)."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from picosr import _native
from picosr.errors import UsageError
from picosr.pipeline.bands import for_each_band

Pair = int | tuple[int, int]


def pair(value: Pair) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value[0], value[1])


def adder2d(
    input: Tensor, weight: Tensor, stride: Pair = 1, padding: Pair = 0, groups: int = 1, dilation: Pair = 1
) -> Tensor:
    """Minus the sum of |input - weight| over each window, shaped as `torch.nn.functional.conv2d`'s result.

    The gradients are not the true ones, which are signs: dY/dW is X - W, and dY/dX is W - X clipped to -1..1.
    Padding is zeros. The work is in float32, and the result has the input's type, or float32 under
    autocast. It has its channels last in memory only if the input has.
    """
    stride, padding, dilation = pair(stride), pair(padding), pair(dilation)
    if input.dim() == 3:
        return adder2d(input[None], weight, stride, padding, groups, dilation)[0]
    for tensor in input, weight:
        if tensor.dim() != 4 or tensor.dtype not in (torch.float32, torch.float16, torch.bfloat16):
            raise UsageError(
                f"an adder takes 4-D tensors of float32 or less, not {tensor.dim()}-D {tensor.dtype}"
            )
    if input.device != weight.device:
        raise UsageError(f"the input is on {input.device}, but the weights are on {weight.device}")
    if groups < 1 or input.shape[1] != weight.shape[1] * groups or len(weight) % groups:
        raise UsageError(
            f"weights of shape {tuple(weight.shape)} in {groups} groups do not fit {input.shape[1]} channels"
        )
    if (
        min(*stride, *dilation) < 1
        or min(padding) < 0
        or min(_result_size(input, weight, stride, padding, dilation)) < 1
    ):
        raise UsageError(
            f"a {tuple(weight.shape[2:])} filter with stride {stride}, padding {padding} and dilation "
            f"{dilation} does not fit an input of {tuple(input.shape[2:])}"
        )
    x, weight = input.float(), weight.float()
    if torch.onnx.is_in_onnx_export():
        result = _by_taps(partial(_plain_tap, groups=groups), x, weight, stride, padding, dilation)
    else:
        if dilation == (1, 1):
            result = _forward(x, weight, stride, padding)
        else:
            result = _by_taps(
                partial(_forward, stride=(1, 1), padding=(0, 0)), x, weight, stride, padding, dilation
            )
        if input.is_contiguous() or not input.is_contiguous(memory_format=torch.channels_last):
            result = result.contiguous()
    return result if torch.is_autocast_enabled(input.device.type) else result.to(input.dtype)


def _by_taps(
    tap: Callable[[Tensor, Tensor], Tensor],
    x: Tensor,
    weight: Tensor,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
) -> Tensor:
    """A filter as a sum of 1x1 filters, each on the pixels that one of its taps meets."""
    x = torch.nn.functional.pad(x, (padding[1], padding[1], padding[0], padding[0]))
    rows, columns = (
        [slice(n * gap, (n + 1 - size) * gap or None, step) for n in range(size)]
        for size, gap, step in zip(map(int, weight.shape[2:]), dilation, stride, strict=True)
    )
    taps = product(enumerate(rows), enumerate(columns))
    return reduce(
        torch.add,
        (tap(x[..., down, across], weight[..., i, j, None, None]) for (i, down), (j, across) in taps),
    )


def _plain_tap(x: Tensor, weight: Tensor, groups: int) -> Tensor:
    """A 1x1 adder in operators that ONNX has. It builds the tensor of differences."""
    differences = torch.stack(x.chunk(groups, 1), 1)[:, :, None] - torch.stack(weight.chunk(groups))
    return -differences.abs().sum(3).flatten(1, 2)


def _result_size(
    x: Tensor, weight: Tensor, stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int] = (1, 1)
) -> list[int]:
    reach = [(weight.shape[2 + i] - 1) * dilation[i] + 1 for i in range(2)]
    return [(x.shape[2 + i] + 2 * padding[i] - reach[i]) // stride[i] + 1 for i in range(2)]


def _empty(like: Tensor, *shape: int) -> Tensor:
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=torch.channels_last)


def _empty_result(x: Tensor, weight: Tensor, stride: Sequence[int], padding: Sequence[int]) -> Tensor:
    return _empty(x, x.shape[0], weight.shape[0], *_result_size(x, weight, stride, padding))


def _channels_last(tensor: Tensor) -> Tensor:
    return tensor.detach().permute(0, 2, 3, 1).contiguous()


def _on_threads(kernel: Any, tensors: Sequence[Tensor], *geometry: Sequence[int], out: Tensor) -> None:
    arrays: list[NDArray[np.float32]] = [_channels_last(tensor).numpy() for tensor in tensors]
    result = _channels_last(out).numpy()

    def work(start: int, stop: int) -> None:
        kernel(*arrays, *geometry, start, stop, result)

    for_each_band(work, range(prod(result.shape[:3])), result.shape[3], torch.get_num_threads())


@torch.library.custom_op("picosr::adder2d", mutates_args=(), device_types=("cpu", "cuda"))
def _forward(x: Tensor, weight: Tensor, stride: Sequence[int], padding: Sequence[int]) -> Tensor:
    y = _empty_result(x, weight, stride, padding)
    if x.is_cuda:
        from picosr.train.adder import gpu

        gpu.forward(_channels_last(x), _channels_last(weight), stride, padding, _channels_last(y))
    else:
        _on_threads(_native.adder_forward, (x, weight), stride, padding, out=y)
    return y


@torch.library.custom_op("picosr::adder2d_input_gradient", mutates_args=(), device_types=("cpu", "cuda"))
def _input_gradient(
    x: Tensor, weight: Tensor, of_y: Tensor, stride: Sequence[int], padding: Sequence[int]
) -> Tensor:
    of_x = _empty(x, *x.shape)
    if x.is_cuda:
        from picosr.train.adder import gpu

        x, weight, of_y = map(_channels_last, (x, weight, of_y))
        gpu.backward(x, weight, of_y, stride, padding, _channels_last(of_x))
    else:
        _on_threads(_native.adder_backward, (x, weight, of_y), stride, padding, out=of_x)
    return of_x


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])
    ctx.geometry = inputs[2:]


def _backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
    x, weight = ctx.saved_tensors
    of_x = _input_gradient(x, weight, of_y, *ctx.geometry) if ctx.needs_input_grad[0] else None
    of_weight = None
    if ctx.needs_input_grad[1]:  # the sum of gradient * (X - W) is a convolution's, less W * sum(gradient)
        groups = x.shape[1] // weight.shape[1]
        _, products, totals = torch.ops.aten.convolution_backward(
            of_y,
            x,
            weight,
            [weight.shape[0]],
            *ctx.geometry,
            (1, 1),
            False,
            (0, 0),
            groups,
            (False, True, True),
        )
        of_weight = products - weight * totals[:, None, None, None]
    return of_x, of_weight, None, None


_forward.register_fake(_empty_result)
_input_gradient.register_fake(lambda x, *_: _empty(x, *x.shape))
_forward.register_autograd(_backward, setup_context=_remember)
