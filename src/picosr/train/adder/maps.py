"""PyTorch's tensors as the native passes take them, with channels last. They share memory where they can."""

import numpy as np
import torch
from torch import Tensor

from picosr.models.adder.floats import Floats


def as_array(tensor: Tensor) -> Floats:
    return np.ascontiguousarray(tensor.numpy(force=True).transpose(0, 2, 3, 1))


def as_tensor(array: Floats) -> Tensor:
    return torch.from_numpy(array.transpose(0, 3, 1, 2))
