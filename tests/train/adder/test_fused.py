"""The native adder block against the same block made of PyTorch's modules, in float."""

import copy

import pytest
import torch

from picosr.models.adder.graph import Layer
from picosr.train.adder import AdderBlock
from picosr.train.adder.fused import can_fuse, fused

LAYERS = {
    "vdsr": Layer((1,), 24, 24, adder=True, shortcut=True, relu=True, power=True),
    "edsr": Layer((1,), 16, 16, adder=True, shortcut=True, gain=0.1, residual=0),
    "carn": Layer((1,), 8, 8, adder=True, shortcut=True, residual=0, relu=True, power=True),
    "merging": Layer((1,), 40, 8, size=1, adder=True, relu=True),
    "widest": Layer((1,), 8, 256, adder=True),
}


def case(layer, width=7):
    """The input lies on the 8-bit grid, so that rounding moves no value across a ReLU."""
    torch.manual_seed(0)
    block = AdderBlock(
        layer.inputs, layer.outputs, layer.size, shortcut=layer.shortcut, relu=layer.relu, power=layer.power
    )
    x = torch.randint(-95, 161, (3, layer.inputs, 5, width)) / 32
    x[0, :2, 0, 0] = torch.tensor([-95, 160]) / 32
    with torch.no_grad():
        block.adder.weight.mul_(32).round_().div_(32)
        block.norm.weight.uniform_(0.2, 1)
        block.norm.bias.uniform_(-1, 1)
        if layer.power:
            block.activation.log_alpha.fill_(0.2)
    residual = None if layer.residual is None else torch.randn(x.shape, requires_grad=True)
    return block, x.requires_grad_(), residual


def results(run, block, x, residual):
    """The output, every gradient, and batch norm's statistics. The gradient's size varies by pixel."""
    y = run(block)
    random = torch.Generator().manual_seed(1)
    of_y = torch.randn(y.shape, generator=random) * 10 ** (-6 * torch.rand(y[:, :1].shape, generator=random))
    inputs = [x, *block.parameters(), *([] if residual is None else [residual])]
    return y, *torch.autograd.grad(y, inputs, of_y), block.norm.running_mean, block.norm.running_var


@pytest.mark.parametrize("learning", [True, False])
@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_the_fused_block_gives_the_modules_results_and_gradients(isa, layer, learning):
    block, x, residual = case(layer)
    if not learning:
        with torch.no_grad():
            for _ in range(100):
                block.linear(x)
        block.eval()

    def by_modules(block):
        return block.activation(block.linear(x) * layer.gain + (0 if residual is None else residual))

    right = results(by_modules, copy.deepcopy(block), x, residual)
    found = results(lambda block: fused(layer, block, x, residual), block, x, residual)
    errors = [((a - b).norm() / a.norm()).item() for a, b in zip(right, found, strict=True)]
    assert errors.pop(1) < 0.06  # only the input gradient is rounded
    assert all(error < 2e-3 for error in errors)


@pytest.mark.parametrize("size", [4, 40])
def test_the_input_gradient_holds_for_the_large_values_of_a_long_run(isa, size):
    layer = LAYERS["merging"]
    block, x, _ = case(layer)
    x = (x.detach() * size).requires_grad_()
    block.adder.weight.detach().mul_(4 * size)
    right = results(lambda block: block(x), copy.deepcopy(block), x, None)[1]
    found = results(lambda block: fused(layer, block, x, None), block, x, None)[1]
    assert (right - found).norm() < 0.1 * right.norm()


def test_a_gradient_that_is_the_same_for_every_output_does_not_overflow(isa):
    block, x, _ = case(LAYERS["widest"], width=4)
    torch.nn.init.constant_(block.adder.weight, 6.5)
    torch.nn.init.ones_(block.norm.weight)
    (of_x,) = torch.autograd.grad(fused(LAYERS["widest"], block.eval(), x, None).sum(), x)
    assert of_x[:, :, 1:-1, 1:-1].numpy() == pytest.approx(9 * 256, rel=0.1)


def test_what_the_passes_cannot_take_is_left_to_the_modules():
    assert can_fuse(LAYERS["widest"], torch.zeros(1, 8, 1, 4))
    assert not can_fuse(LAYERS["widest"], torch.zeros(1, 8, 4, 3))
    assert not can_fuse(Layer((1,), 8, 264, adder=True), torch.zeros(1, 8, 4, 4))
