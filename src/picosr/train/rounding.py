"""Rounding what is learned."""

import numpy as np
import torch
from numpy.typing import NDArray


def round_keeping_sums(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Round each row's values up or down, largest remainders first, so that they make its rounded sum."""
    floors = np.floor(values)
    rank = np.argsort(np.argsort(floors - values))
    rounded: NDArray[np.float32] = floors + (rank < np.rint((values - floors).sum(-1, keepdims=True)))
    return rounded


def round_passing_gradient(values: torch.Tensor) -> torch.Tensor:
    """Whole numbers, with a straight-through gradient."""
    return values.detach().round() + (values - values.detach())
