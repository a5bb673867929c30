"""The small fully connected layers around the table networks, which run in integers too."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from picosr.train.rounding import round_passing_gradient

ONE = 256
"""The integer that stands for 1 in what a layer reads and gives."""

_WEIGHT_ONE, _LIMIT = 1024, 4095


def floor_passing_gradient(values: torch.Tensor) -> torch.Tensor:
    return values.detach().floor() + (values - values.detach())


def grown(weights: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """`weights`, with zeros after them along each axis up to the shape of `like`."""
    whole = torch.zeros_like(like)
    whole[tuple(map(slice, weights.shape))] = weights
    return whole


class Dense(torch.nn.Module):
    """Maps whole numbers to whole numbers, in doubles, which hold its sums exactly."""

    def __init__(self, inputs: int, outputs: int, spread: float = 1) -> None:
        super().__init__()
        self.weights = torch.nn.Parameter(torch.randn(outputs, inputs) * spread / inputs**0.5)
        self.biases = torch.nn.Parameter(torch.zeros(outputs))
        self.register_load_state_dict_pre_hook(Dense._grow)  # type: ignore[no-untyped-call]

    def _grow(self, state: dict[str, torch.Tensor], prefix: str, *_: Any) -> None:
        """A checkpoint from when there were fewer traits has a smaller layer."""
        for name, weights in self.named_parameters(prefix.rstrip(".")):
            state[name] = grown(state[name], weights)

    def _whole(self) -> torch.Tensor:
        joined = torch.cat([self.weights * _WEIGHT_ONE, self.biases[:, None] * ONE], 1)
        return round_passing_gradient(joined.clamp(-_LIMIT, _LIMIT)).double()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        whole = self._whole()
        sums = floor_passing_gradient(inputs @ whole[:, :-1].T / _WEIGHT_ONE + 0.5)
        return (sums + whole[:, -1]).clamp(-_LIMIT, _LIMIT)

    def freeze(self) -> NDArray[np.int16]:
        """Outputs x (inputs + 1): the last column holds the biases."""
        return self._whole().detach().to(torch.int16).numpy()

    @torch.no_grad()
    def start_from(self, layer: NDArray[np.int16]) -> None:
        whole = torch.tensor(layer).float()
        self.weights.copy_(grown(whole[:, :-1] / _WEIGHT_ONE, self.weights))
        self.biases.copy_(grown(whole[:, -1] / ONE, self.biases))
