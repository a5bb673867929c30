"""A twin's native layer against PyTorch's convolution."""

import pytest
import torch

from picosr import UsageError, _native
from picosr.models.adder.graph import Layer
from picosr.train.adder.blocks import ConvBlock, through
from picosr.train.adder.maps import aligned
from picosr.train.adder.winograd import convolved

LAYERS = {
    "vdsr": Layer((1,), 32, 32, relu=True),
    "edsr": Layer((1,), 16, 16, gain=0.1, residual=0),
    "carn": Layer((1,), 8, 8, residual=0, relu=True),
    "widening": Layer((1,), 24, 40),
}


@pytest.mark.parametrize("size", [(1, 1), (4, 8), (7, 5), (41, 30)])
@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_the_native_layer_gives_a_convolution_s_result_and_gradients(isa, layer, size):
    torch.manual_seed(0)
    maps = (5, layer.outputs, *size)
    shapes = (5, layer.inputs, *size), (layer.outputs, layer.inputs, 3, 3), (layer.outputs,), maps
    x, weight, bias, residual = given = [torch.randn(shape, requires_grad=True) for shape in shapes]
    if layer.residual is None:
        given, residual = given[:3], None
    z = layer.gain * torch.conv2d(x, weight, bias, padding=1) + (0 if residual is None else residual)
    of_y = torch.randn(maps) * (z.abs() > 0.01)  # rounding may move the rest across a ReLU
    right, found = (
        (y, *torch.autograd.grad(y, given, of_y))
        for y in (z.relu() if layer.relu else z, convolved(layer, x, weight, bias, residual, 0))
    )
    for a, b in zip(right, found, strict=True):
        assert (a - b).norm() < 2e-5 * a.norm()


@pytest.mark.parametrize(("inputs", "points", "width"), [(4, 36, 5), (8, 9, 5), (8, 36, 4)])
def test_arrays_that_do_not_fit_are_refused(inputs, points, width):
    x, filters, y = aligned(1, 5, 5, inputs), aligned(points, inputs, 8), aligned(1, 5, width, 8)
    with pytest.raises(UsageError, match=r"channels|shape"):
        _native.conv_forward(x, filters, aligned(8), None, True, 0, y)


def test_a_rounded_layer_and_its_gradient_are_those_of_a_gpu(isa, monkeypatch):
    torch.manual_seed(0)
    layer, x = LAYERS["vdsr"], torch.randn(2, 32, 6, 6)
    block, results = ConvBlock(layer, zero_sum=False), []
    for native in True, False:
        monkeypatch.setattr("picosr.train.adder.blocks.can_convolve", lambda *_, native=native: native)
        y = through(layer, block, x, None, 0.75)
        results.append((y, *torch.autograd.grad(y.sum(), block.bias)))
    assert len(y.unique()) < 12
    torch.testing.assert_close(*results)
