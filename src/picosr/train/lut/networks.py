"""The small networks that the papers distil into tables. Each maps four pixels to a row of a table."""

from collections.abc import Callable

import torch
from torch import nn

WIDTH = 64


def _layer(inputs: int, outputs: int = WIDTH) -> nn.Module:
    linear = nn.Linear(inputs, outputs)
    nn.init.kaiming_normal_(linear.weight)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(linear, nn.ReLU(inplace=True))


def _tail(inputs: int, values: int) -> nn.Module:
    linear = nn.Linear(inputs, values)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear


class _Dense(nn.Module):
    """Appends a layer's features to its input."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layer = _layer(inputs)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.cat([features, self.layer(features)], -1)


class _Distillation(nn.Module):
    """IMDN's block: each layer sets a quarter of its features aside, and a last one fuses those."""

    def __init__(self) -> None:
        super().__init__()
        rest = WIDTH - WIDTH // 4
        self.layers = nn.ModuleList([_layer(WIDTH), _layer(rest), _layer(rest), _layer(rest, WIDTH // 4)])
        self.fuse = nn.Linear(WIDTH, WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        kept, rest = [], features
        for layer in self.layers:
            aside, rest = layer(rest).tensor_split([WIDTH // 4], -1)
            kept.append(aside)
        fused: torch.Tensor = self.fuse(torch.cat(kept, -1))
        return features + fused


Network = Callable[[int], nn.Module]
"""Makes a network with so many outputs, all zero at first."""


def plain(values: int, depth: int = 4) -> nn.Module:
    """SR-LUT's."""
    return nn.Sequential(_layer(4), *(_layer(WIDTH) for _ in range(depth)), _tail(WIDTH, values))


def deep(values: int) -> nn.Module:
    return plain(values, depth=8)


def imdn(values: int) -> nn.Module:
    return nn.Sequential(_layer(4), _Distillation(), _Distillation(), _tail(WIDTH, values))


def dense(values: int) -> nn.Module:
    """MuLUT's."""
    return nn.Sequential(_layer(4), *(_Dense(WIDTH * n) for n in range(1, 5)), _tail(WIDTH * 5, values))
