"""First weights that let our variants of VDSR and CARN learn in few steps."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from picosr.models.adder.graph import Graph
from picosr.models.model import LUMA
from picosr.train.adder.blocks import Block, ConvBlock

_DECAY = 0.1


def _differences(gain: float) -> Tensor:
    """The 3x3 differences up to the second along each axis, each `gain` times those of the order below."""
    along = nn.functional.normalize(torch.tensor([[1.0, 1, 1], [-1, 0, 1], [1, -2, 1]]))
    along *= gain ** torch.arange(3)[:, None]
    filters = torch.kron(along, along) / gain
    filters[0] = 0
    return filters


def first_filters(graph: Graph) -> Tensor:
    """Random mixtures of differences of luma, with the faint, higher ones magnified.

    On an enlarged picture those are fainter still, and they are what tells its scale. VDSR's filters come in
    opposite pairs, so that its first ReLU loses nothing.
    """
    channels = graph.design.channels
    if graph.enlarged:
        mixtures = nn.init.orthogonal_(torch.empty(channels // 2, 9), max(channels / 18, 1) ** 0.5 / 2)
        return (torch.stack([mixtures, -mixtures], 1).flatten(0, 1) @ _differences(6)).view(-1, 1, 3, 3)
    mixtures = nn.init.orthogonal_(torch.empty(channels, 9), max(channels / 9, 1) ** 0.5 / 2)
    return (mixtures @ _differences(2)).view(-1, 1, 3, 3) * torch.tensor(LUMA).float()[:, None, None]


@torch.no_grad()
def start_near_identity(block: Block, *, exactly: bool) -> None:
    """For an inner layer of VDSR, whose input has been through a ReLU."""
    if isinstance(block, ConvBlock):
        block.weight.mul_(0 if exactly else 0.3).add_(nn.init.dirac_(torch.empty_like(block.weight)))
    elif exactly:
        nn.init.zeros_(block.norm.weight)


def stay_near_identity(optimizer: torch.optim.Optimizer, blocks: Sequence[ConvBlock]) -> None:
    """Weight decay for those layers, at the first group's rate. It leads to the identity, and not to zero."""
    identities = [nn.init.dirac_(torch.empty_like(block.weight)) for block in blocks]

    @torch.no_grad()
    def decay(*_: object) -> None:
        for block, identity in zip(blocks, identities, strict=True):
            if block.weight.grad is not None:
                block.weight.lerp_(identity, _DECAY * optimizer.param_groups[0]["lr"])

    optimizer.register_step_pre_hook(decay)
