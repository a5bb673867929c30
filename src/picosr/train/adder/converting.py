"""Turning a trained VDSR into an adder network of twice its width, or a greater multiple.

Where a weight lies beyond its input's range, -|X - W| is X or -X, plus a constant. So an adder layer can be
any convolution whose filters are signs, each filter with one gain. The adder network holds each of the twin's
channels several times, each copy half the size of the last. With two copies, two signs give a weight four
values. The twin's layers are rounded to such values one by one, and the others learn to make up for it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from picosr.models.adder.graph import Design
from picosr.train.adder.blocks import through
from picosr.train.adder.network import TrainableAdder

_DAMPING = 1e-2  # of the inputs' mean variance
_GAINS = tuple(1.2**n for n in range(10))  # the largest values tried for a filter, over its root mean square
_WEIGHT = 64.0  # the size of an adder weight, which is beyond any feature


def can_convert(twin: Design, pupil: Design) -> bool:
    """It takes a chain of layers that are near the identity, as those of our variant of VDSR are."""
    fits = twin.depth == pupil.depth and twin.channels < pupil.channels and not pupil.channels % twin.channels
    return fits and pupil.plan == "vdsr" and not (twin.published or pupil.published)


def _moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of the 3x3 windows of `x`, and their damped covariance."""
    mean = x.mean((0, 2, 3), keepdim=True)
    windows = (nn.functional.unfold(image, 3) for image in x - mean)
    covariance = torch.stack([window @ window.T for window in windows]).double().sum(0)
    covariance.diagonal().add_(_DAMPING * covariance.diagonal().mean() + 1e-9)
    return mean.ravel().repeat_interleave(9), covariance


def _rounded(filters: Tensor, covariance: Tensor, top: int) -> tuple[Tensor, Tensor]:
    """Odd numbers from -top to top that stand for `filters`, and the gain of each filter.

    The taps are rounded one at a time, and those that are left make up for each one's error, as in GPTQ
    (Frantar et al., 2023).
    """
    order = covariance.diagonal().argsort(descending=True)
    spreading = torch.linalg.cholesky(covariance[order][:, order].inverse(), upper=True)
    gains = filters.new_tensor(_GAINS)[:, None] * filters.square().mean(1).sqrt() / top + 1e-12
    values = (filters[:, order] / gains[..., None]).permute(2, 0, 1).contiguous()
    for tap, row in enumerate(spreading):
        odd = (values[tap] // 2 * 2 + 1).clamp(-top, top)
        values[tap + 1 :] -= row[tap + 1 :, None, None] * (values[tap] - odd) / row[tap]
        values[tap] = odd
    values = values[order.argsort()].permute(1, 2, 0)
    weighted = values @ covariance
    shared, own = (weighted * filters).sum(2), (weighted * values).sum(2)
    best = (shared.square() / own).argmax(0), torch.arange(len(filters))
    return values[best].float(), (shared / own)[best].float()


def _sizes(twin: TrainableAdder, pupil: TrainableAdder) -> Tensor:
    """The size of each copy of a channel, as a column."""
    copies = pupil.graph.design.channels // twin.graph.design.channels
    return 0.5 ** torch.arange(copies, device=twin.ranges.device)[:, None]


@torch.no_grad()
def convert_layer(twin: TrainableAdder, pupil: TrainableAdder, index: int, inputs: Sequence[Tensor]) -> None:
    """Round an inner layer of the twin to suit what it reads for `inputs`, and give the pupil its equal."""
    x = twin.prepared(*inputs)[0]
    for layer, block in zip(twin.graph.layers[:index], twin.chain, strict=False):
        x = through(layer, block, x, None)
    mean, covariance = _moments(x)
    weight, bias = map(twin.chain[index].get_parameter, ("weight", "bias"))
    shortcut, sizes = nn.init.dirac_(torch.empty_like(weight)), _sizes(twin, pupil)
    filters, top = (weight - shortcut).flatten(1), 2 ** len(sizes) - 1
    values, gains = _rounded(filters.double(), covariance, top)
    bias.add_((filters - gains[:, None] * values) @ mean)
    weight.copy_((gains[:, None] * values).view(weight.shape) + shortcut)

    # A value's binary digits are the signs of its input's copies.
    largest = (top + 1) // 2
    digits = torch.cat([(values + top) // (2 * largest * size) % 2 for size in sizes], 1)
    adder = pupil.chain[index].get_parameter("adder.weight")
    adder.copy_((_WEIGHT * (2 * digits - 1)).repeat(len(sizes), 1).view(adder.shape))
    deviation = digits.shape[1] ** 0.5 * x.std() + 1e-3  # near that of the adder's result
    norm = pupil.chain[index].get_submodule("norm")
    norm.get_buffer("running_mean").fill_(-_WEIGHT * digits.shape[1])
    norm.get_buffer("running_var").fill_(deviation**2)
    norm.get_parameter("weight").copy_((sizes * gains * largest * deviation).ravel())


@torch.no_grad()
def convert_rest(twin: TrainableAdder, pupil: TrainableAdder) -> None:
    """The biases and the two ends, which have gone on learning. The last reads the copies' best mean."""
    sizes, first, last = _sizes(twin, pupil), twin.chain[0].state_dict(), twin.chain[-1].state_dict()
    pupil.chain[0].load_state_dict({key: torch.cat([size * t for size in sizes]) for key, t in first.items()})
    for ours, theirs in zip(pupil.chain[1:-1], twin.chain[1:-1], strict=True):
        ours.get_parameter("norm.bias").copy_((sizes * theirs.get_parameter("bias")).ravel())
    weight = torch.cat([size * last["weight"] for size in sizes], 1) / sizes.square().sum()
    pupil.chain[-1].load_state_dict(last | {"weight": weight})
