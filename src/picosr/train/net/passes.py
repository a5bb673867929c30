"""The native passes as one differentiable function. The forward pass is the integer network itself."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Pixels
from picosr.models.net.network import Network
from picosr.pipeline.bands import for_each_band

SIDE = _native.NET_PATCH_SIDE
_SAFE_SUM = 28_000  # The tail's sums wrap at 32,768.


def _unwrapping(network: Network, states: NDArray[np.int8], gradient: torch.Tensor) -> torch.Tensor:
    """The gradient of the detail, made to pull back any sum of the tail that is about to wrap. A sum that has
    wrapped has the wrong sign, so its true gradient would drive it further out until the run falls apart."""
    last = torch.from_numpy(states[:, -1, :, : SIDE * SIDE]).float()
    sums = (torch.tensor(network.tail).float() @ last).view_as(gradient)
    if max(sums.amax(), -sums.amin()) < _SAFE_SUM:
        return gradient
    return torch.where(sums.abs() < _SAFE_SUM, gradient, sums.sign() * gradient.abs())


def run_passes(network: Network, inputs: Pixels) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Every layer's states, and the detail."""
    layers, channels, _ = network.shifts.shape
    states = np.empty((len(inputs), layers + 1, channels, _native.NET_STATE_STRIDE), np.int8)
    detail = np.empty((len(inputs), len(network.tail), SIDE, SIDE), np.float32)

    def work(start: int, stop: int) -> None:
        _native.net_forward(network, inputs[start:stop], states[start:stop], detail[start:stop])

    for_each_band(work, range(len(inputs)), states[0].size, torch.get_num_threads())
    return states, detail


class NetPasses(torch.autograd.Function):
    """`head`, `tables`, `tail` and `skip` are the network's tensors before rounding, and get its gradient."""

    @staticmethod
    def forward(
        ctx: Any, network: Network, inputs: Pixels, slopes: NDArray[np.float32], *unrounded: torch.Tensor
    ) -> torch.Tensor:
        states, detail = run_passes(network, inputs)
        ctx.saved = network, inputs, slopes, states
        return torch.from_numpy(detail)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        network, inputs, slopes, states = ctx.saved
        learned = network.head, network.tables, network.tail, network.skip
        sizes = [tensor.size for tensor in learned]
        detail = _unwrapping(network, states, gradient).contiguous().numpy()
        parts = {}

        def work(start: int, stop: int) -> None:
            parts[start] = out = np.zeros(sum(sizes), np.float32)
            _native.net_backward(
                network, inputs[start:stop], states[start:stop], slopes, detail[start:stop], out
            )

        for_each_band(work, range(len(inputs)), states[0].size, torch.get_num_threads())
        total = parts.pop(0)
        for start in sorted(parts):
            total += parts[start]
        pieces = torch.from_numpy(total).split(sizes)
        return (
            None,
            None,
            None,
            *(piece.view(like.shape) for piece, like in zip(pieces, learned, strict=True)),
        )
