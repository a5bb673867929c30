"""The adder's forward pass and input gradient in Triton. All tensors are float32 with channels last.

A program keeps a tile of pixels by channels in registers and adds one rank-one term at a time, as a matrix
product does without tensor cores.
"""

from collections.abc import Sequence

import torch
import triton
import triton.language as tl
from torch import Tensor

_PIXELS, _CHANNELS = 128, 64  # a tile, at most


@triton.jit
def _place(pixel: tl.tensor, height: int, width: int) -> tl.tensor:
    return pixel // (height * width), pixel // width % height, pixel % width


@triton.jit
def _tile(pixels: int, channels: tl.constexpr, PIXELS: tl.constexpr, CHANNELS: tl.constexpr) -> tl.tensor:
    """This program's pixels, its group, its channels within the group, and which of them exist."""
    pixel = tl.program_id(0).to(tl.int64) * PIXELS + tl.arange(0, PIXELS)
    channel = tl.program_id(1) * CHANNELS + tl.arange(0, CHANNELS)
    return pixel, tl.program_id(2), channel, pixel < pixels, channel < channels


@triton.jit
def forward_kernel(
    x: tl.tensor, weights: tl.tensor, y: tl.tensor,
    pixels: int, height: int, width: int, out_height: int, out_width: int,
    GROUPS: tl.constexpr, INPUTS: tl.constexpr, OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
    DOWN: tl.constexpr, ACROSS: tl.constexpr, TOP: tl.constexpr, LEFT: tl.constexpr,
    PIXELS: tl.constexpr, CHANNELS: tl.constexpr,
) -> None:  # fmt: skip
    """`weights` is rows x columns x inputs x all outputs. INPUTS and OUTPUTS are those of one group."""
    pixel, group, output, real_pixel, real_output = _tile(pixels, OUTPUTS, PIXELS, CHANNELS)
    image, row, column = _place(pixel, out_height, out_width)
    total = tl.zeros((PIXELS, CHANNELS), tl.float32)
    for tap in range(ROWS * COLUMNS):
        i, j = row * DOWN - TOP + tap // COLUMNS, column * ACROSS - LEFT + tap % COLUMNS
        inside = real_pixel & (i >= 0) & (i < height) & (j >= 0) & (j < width)
        pointer = x + (((image * height + i) * width + j) * GROUPS + group) * INPUTS
        filters = weights + (tap * INPUTS * GROUPS + group) * OUTPUTS + output
        for c in range(INPUTS):
            value = tl.load(pointer + c, inside, 0.0)
            weight = tl.load(filters + c * GROUPS * OUTPUTS, real_output, 0.0)
            total -= tl.abs(value[:, None] - weight[None, :])
    target = y + (pixel[:, None] * GROUPS + group) * OUTPUTS + output[None, :]
    tl.store(target, total, real_pixel[:, None] & real_output[None, :])


@triton.jit
def backward_kernel(
    x: tl.tensor, weights: tl.tensor, of_y: tl.tensor, of_x: tl.tensor,
    pixels: int, height: int, width: int, out_height: int, out_width: int,
    GROUPS: tl.constexpr, INPUTS: tl.constexpr, OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
    DOWN: tl.constexpr, ACROSS: tl.constexpr, TOP: tl.constexpr, LEFT: tl.constexpr,
    PIXELS: tl.constexpr, CHANNELS: tl.constexpr,
) -> None:  # fmt: skip
    """`weights` is all outputs x rows x columns x inputs. Each input gathers from its windows."""
    pixel, group, channel, real_pixel, real_channel = _tile(pixels, INPUTS, PIXELS, CHANNELS)
    image, row, column = _place(pixel, height, width)
    offsets = (pixel[:, None] * GROUPS + group) * INPUTS + channel[None, :]
    real = real_pixel[:, None] & real_channel[None, :]
    value = tl.load(x + offsets, real, 0.0)
    total = tl.zeros((PIXELS, CHANNELS), tl.float32)
    for tap in range(ROWS * COLUMNS):
        i, j = row + TOP - tap // COLUMNS, column + LEFT - tap % COLUMNS
        inside = real_pixel & (i >= 0) & (j >= 0) & (i % DOWN == 0) & (j % ACROSS == 0)
        i, j = i // DOWN, j // ACROSS
        inside &= (i < out_height) & (j < out_width)
        pointer = of_y + (((image * out_height + i) * out_width + j) * GROUPS + group) * OUTPUTS
        filters = weights + (group * OUTPUTS * ROWS * COLUMNS + tap) * INPUTS + channel
        for o in range(OUTPUTS):
            gradient = tl.load(pointer + o, inside, 0.0)
            weight = tl.load(filters + o * ROWS * COLUMNS * INPUTS, real_channel, 0.0)
            total += gradient[:, None] * tl.minimum(tl.maximum(weight[None, :] - value, -1.0), 1.0)
    tl.store(of_x + offsets, total, real)


def _launch(
    kernel: triton.JITFunction,
    tensors: Sequence[Tensor],
    weights: Tensor,
    stride: Sequence[int],
    padding: Sequence[int],
) -> None:
    """`tensors` are the kernel's: the layer's input first, its output third, and the result last."""
    x, y, result = tensors[0], tensors[2], tensors[-1]
    outputs, rows, columns, inputs = weights.shape
    groups, pixels = x.shape[3] // inputs, result.shape[:3].numel()
    channels = result.shape[3] // groups
    tile = min(_CHANNELS, triton.next_power_of_2(channels))
    grid = triton.cdiv(pixels, _PIXELS), triton.cdiv(channels, tile), groups
    geometry = groups, inputs, outputs // groups, rows, columns, *stride, *padding
    with torch.cuda.device_of(x):
        kernel[grid](*tensors, pixels, *x.shape[1:3], *y.shape[1:3], *geometry, _PIXELS, tile)


def forward(x: Tensor, weights: Tensor, stride: Sequence[int], padding: Sequence[int], y: Tensor) -> None:
    _launch(forward_kernel, (x, weights.permute(1, 2, 3, 0).contiguous(), y), weights, stride, padding)


def backward(
    x: Tensor, weights: Tensor, of_y: Tensor, stride: Sequence[int], padding: Sequence[int], of_x: Tensor
) -> None:
    _launch(backward_kernel, (x, weights, of_y, of_x), weights, stride, padding)
