"""Training adders while batch norm keeps its statistics.

An adder's output has a large offset, minus the sum of |W|, which moves with every step. Batch norm removes it
only while its statistics follow each batch. So here the frozen mean is moved to follow the weights, and the
weights' gradient is X, as it is under live batch norm, in place of AdderNet's X - W.
"""

from collections.abc import Sequence

import torch

from picosr.train.adder.layers import AdderBlock


def hold_levels(optimizer: torch.optim.Optimizer, blocks: Sequence[AdderBlock]) -> None:
    """Make the optimiser's steps leave each block's result on zeros to its bias alone."""

    def shift(sign: int) -> None:
        for block in blocks:
            block.norm.get_buffer("running_mean").add_(block.adder.weight.abs().sum((1, 2, 3)), alpha=sign)

    @torch.no_grad()
    def before(*_: object) -> None:
        for block in blocks:
            norm, weight = block.norm, block.adder.weight
            if not norm.training and weight.grad is not None and norm.bias.grad is not None:
                total = norm.bias.grad * norm.weight * (norm.get_buffer("running_var") + norm.eps).rsqrt()
                weight.grad.addcmul_(weight, total[:, None, None, None])
        shift(1)

    optimizer.register_step_pre_hook(before)
    optimizer.register_step_post_hook(torch.no_grad()(lambda *_: shift(-1)))
