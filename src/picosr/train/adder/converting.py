"""Starting an adder network from its trained twin, layer by layer.

Where a weight lies beyond its input's range, -|X - W| is X or -X, plus a constant. So an adder layer can be
any convolution whose filters are signs, each filter with one gain. The signs are chosen one at a time, and
the weights that are left make up for each one's error, as in GPTQ (Frantar et al., 2023).

The adder network holds each of its twin's channels several times, each copy half the size of the last. With
two copies, two signs give a weight four values.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from picosr.models.adder.graph import Design, Layer
from picosr.train.adder.blocks import Block, ConvBlock, before_activation, gathered, through
from picosr.train.adder.network import TrainableAdder
from picosr.train.trainable import crop

_DAMPING = 1e-2  # of the inputs' mean variance
_GAINS = (0.8, 1.0, 1.25, 1.55, 1.9, 2.4, 3.0)  # those tried for a filter, over its root mean square
_FEATURES = 0.25  # the root mean square that the first layer's features are brought to
_WEIGHT = 8.0  # the size of a usual adder weight, which is beyond nearly every feature


def _regression(x: Tensor, targets: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The filters that best give `targets` from `x`, and the damped covariance of the windows of `x`."""
    x, targets = (t - t.mean((0, 2, 3), keepdim=True) for t in (x, targets))
    rim, taps = size // 2, x.shape[1] * size**2
    covariance, products = x.new_zeros(taps, taps).double(), x.new_zeros(taps, targets.shape[1]).double()
    for image, target in zip(x, crop(targets, rim), strict=True):
        windows = nn.functional.unfold(image, size)
        covariance += windows @ windows.T
        products += windows @ target.flatten(1).T
    covariance.diagonal().add_(_DAMPING * covariance.diagonal().mean() + 1e-9)
    return torch.linalg.solve(covariance, products).T, covariance


def _signed(filters: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Values whose signs stand for `filters`, and the gain of each filter. A larger value is a surer sign."""
    order = covariance.diagonal().argsort(descending=True)
    spreading = torch.linalg.cholesky(covariance[order][:, order].inverse(), upper=True)
    gains = filters.new_tensor(_GAINS)[:, None] * filters.square().mean(1).sqrt() + 1e-12
    values = (filters[:, order] / gains[..., None]).permute(2, 0, 1).contiguous()
    for tap, row in enumerate(spreading):
        error = (values[tap] - torch.where(values[tap] < 0, -1, 1)) / row[tap]
        values[tap + 1 :] -= row[tap + 1 :, None, None] * error
    values = values[order.argsort()].permute(1, 2, 0)
    signs = torch.where(values < 0, -1, 1).to(values)
    weighted = signs @ covariance
    shared, own = (weighted * filters).sum(2), (weighted * signs).sum(2)
    best = (shared.square() / own).argmax(0), torch.arange(len(filters))
    return values[best], (shared / own)[best]


def _fit(layer: Layer, block: Block, x: Tensor, targets: Tensor) -> None:
    """Make `block.linear(x)` come near `targets`."""
    targets = targets - x if layer.shortcut else targets
    filters, covariance = _regression(x, targets, layer.size)
    mean = targets.mean((0, 2, 3))
    if isinstance(block, ConvBlock):
        block.weight.copy_(filters.view(block.weight.shape))
        block.bias.add_(mean - block.linear(x).mean((0, 2, 3)))
        return
    values, gains = _signed(filters, covariance)
    weights = torch.where(values < 0, -_WEIGHT, _WEIGHT) * (0.5 + values.abs().clamp(max=2) / 2)
    block.adder.weight.copy_(weights.view(block.adder.weight.shape))
    variance, centre = torch.var_mean(block.adder(x), (0, 2, 3))
    state = {"running_mean": centre, "running_var": variance, "weight": gains * variance.sqrt(), "bias": mean}
    block.norm.load_state_dict(state, strict=False)


def can_convert(twin: Design, pupil: Design) -> bool:
    """The published forms are there to be compared, and so learn from the start."""
    fits = twin.depth == pupil.depth and 2 * twin.channels <= pupil.channels
    return fits and not (twin.published or pupil.published) and pupil.plan != "edsr"


@torch.no_grad()
def convert(twin: TrainableAdder, pupil: TrainableAdder, inputs: Sequence[Tensor]) -> None:
    """Fit each layer of `pupil` to the twin's, on what the layers before it really give for `inputs`."""
    graph, width, given = pupil.graph, twin.graph.design.channels, pupil.prepared(*inputs)[0]
    channels = torch.arange(graph.design.channels, device=given.device)
    first = twin.chain[0].state_dict()
    spread = before_activation(twin.graph.layers[0], twin.chain[0], given, None).square().mean().sqrt()
    sources, sizes = channels % width, 0.5 ** (channels // width) * _FEATURES / spread
    pupil.chain[0].load_state_dict(
        {
            "weight": first["weight"][sources] * sizes[:, None, None, None],
            "bias": first["bias"][sources] * sizes,
        }
    )
    theirs, ours = {0: given}, {0: given}
    for index, (own, layer) in enumerate(zip(twin.graph.layers, graph.layers, strict=True)):
        before = before_activation(own, twin.chain[index], *gathered(own, theirs))
        targets = torch.pixel_shuffle(before, own.shuffle)
        theirs = graph.needed(theirs, index) | {index + 1: targets.relu() if own.relu else targets}
        if layer is not graph.layers[-1]:
            targets = targets[:, sources] * sizes[:, None, None]
        targets = torch.pixel_unshuffle(targets, layer.shuffle)
        x, residual = gathered(layer, ours)
        if index:
            _fit(
                layer,
                pupil.chain[index],
                x,
                (targets if residual is None else targets - residual) / layer.gain,
            )
        made = torch.pixel_shuffle(through(layer, pupil.chain[index], x, residual), layer.shuffle)
        ours = graph.needed(ours, index) | {index + 1: made}
