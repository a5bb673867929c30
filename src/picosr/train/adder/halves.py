"""Keeping a forward pass's feature maps in 16 bits, on a GPU.

An adder block needs two maps for its backward pass where a convolution needs one. Halved, they take the same
room, and their rounding is far below the error of AdderNet's gradients themselves.
"""

import weakref

import torch
from torch import Tensor

_Packed = Tensor | tuple[Tensor, Tensor]


def saving_halves() -> torch.autograd.graph.saved_tensors_hooks:
    latest: list[tuple[weakref.ref[Tensor], _Packed]] = []

    def pack(tensor: Tensor) -> _Packed:
        if tensor.dim() != 4 or tensor.is_leaf:
            return tensor.detach()
        if not latest or latest[0][0]() is not tensor:  # an activation and the next layer save the same map
            # An adder's result lies far below zero, and is centred first. Maps after a ReLU keep their zeros.
            offset = tensor.detach()[0, :, tensor.shape[2] // 2, tensor.shape[3] // 2, None, None].clamp(
                max=0
            )
            latest[:] = [(weakref.ref(tensor), ((tensor.detach() - offset).half(), offset))]
        return latest[0][1]

    def unpack(packed: _Packed) -> Tensor:
        return packed if isinstance(packed, Tensor) else packed[0].float().add_(packed[1])

    return torch.autograd.graph.saved_tensors_hooks(pack, unpack)
