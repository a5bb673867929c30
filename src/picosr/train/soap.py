"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each matrix's gradient covariances.

The inputs of a small network's layers are strongly correlated, which slows plain Adam, and its matrices are
small enough for the eigenvectors to cost little.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _DECAY = 0.95, 0.99


class Soap(torch.optim.Optimizer):
    """A parameter of three axes is a stack of matrices, and one of four has a filter in each row. Vectors and
    numbers get plain Adam."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        self.update()

    def update(self) -> None:
        """A step without its hooks, for a subclass to extend."""
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    gradient = weights.grad.flatten(1) if weights.dim() == 4 else weights.grad
                    direction = (_direction if gradient.dim() > 1 else _adam)(gradient, self.state[weights])
                    weights.sub_(direction.view(weights.shape), alpha=group["lr"])


def _adam(gradient: torch.Tensor, state: dict[str, torch.Tensor]) -> torch.Tensor:
    if "step" not in state:
        state.update(step=torch.zeros(()), mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    step = int(state["step"].add_(1))
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    square = state["square"].mul_(_DECAY).addcmul_(gradient, gradient, value=1 - _DECAY)
    correction: float = (1 - _DECAY**step) ** 0.5 / (1 - _MOMENTUM**step)
    return (mean / square.sqrt().add_(1e-12)).mul_(correction)


def _direction(gradient: torch.Tensor, state: dict[str, torch.Tensor]) -> torch.Tensor:
    if not state:
        state.update(rows=gradient @ gradient.mT, columns=gradient.mT @ gradient)
    step = int(state.get("step", 0)) + 1
    if step % min(128, 1 << step.bit_length() // 2) == 0:  # ever more rarely, as the covariances settle
        _refresh(state)
    left, right = state["left"], state["right"]
    if step % 2:
        state["rows"].lerp_(gradient @ gradient.mT, 0.03)
        state["columns"].lerp_(gradient.mT @ gradient, 0.03)
    return left @ _adam(left.mT @ gradient @ right, state) @ right.mT


def _eigenvectors(covariance: torch.Tensor) -> torch.Tensor:
    """LAPACK can give NaN for a tiny matrix with rows of zeros. Scaling it and adding to its diagonal leave
    the eigenvectors as they are."""
    scaled = covariance / (covariance.amax((-2, -1), keepdim=True) + 1e-30)
    scaled.diagonal(dim1=-2, dim2=-1).add_(1e-8)
    vectors: torch.Tensor = torch.linalg.eigh(scaled).eigenvectors.contiguous()
    return vectors


def _refresh(state: dict[str, torch.Tensor]) -> None:
    """Move to the covariances' present eigenvectors, and carry both moments along."""
    left, right = (_eigenvectors(state[side]) for side in ("rows", "columns"))
    if "left" in state:
        to_left, to_right = left.mT @ state["left"], state["right"].mT @ right
        state["mean"] = to_left @ state["mean"] @ to_right
        state["square"] = to_left.square() @ state["square"] @ to_right.square()
    state.update(left=left, right=right)
