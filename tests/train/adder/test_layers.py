import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from picosr.models.adder.graph import Layer
from picosr.train.adder import Adder2d, AdderBlock, PowerActivation, rescale_gradients
from picosr.train.adder.blocks import ConvBlock, through


def least_error(layer, draw, steps=250):
    """The least mean squared error that Adam reaches, on batches of inputs and targets."""
    optimizer, errors = torch.optim.Adam(layer.parameters(), 0.05), []
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / steps)
        x, wanted = draw()
        loss = (layer(x) - wanted).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        errors.append(loss.item())
    return min(errors)


class Exact(nn.Module):
    """An adder with true gradients and a bias, so that no failure below is owed to AdderNet's gradients."""

    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.randn(9, 1)), nn.Parameter(torch.zeros(()))

    def forward(self, x):
        distances = (nn.functional.unfold(x, 3) - self.weight).abs().sum(1)
        return self.bias - distances.view(len(x), 1, x.shape[2] - 2, -1)


def test_theorem_1_an_adder_cannot_learn_the_identity_but_a_convolution_and_a_shortcut_can():
    def draw():
        x = torch.randn(8, 1, 10, 10)
        return x, x[..., 1:-1, 1:-1]

    torch.manual_seed(0)
    assert least_error(nn.Conv2d(1, 1, 3), draw) < 1e-4
    assert least_error(Adder2d(1, 1, 3), draw) > 1
    assert least_error(Exact(), draw) > 0.5
    block = AdderBlock(1, relu=False, power=False)
    assert least_error(block, lambda: (x := torch.randn(8, 1, 10, 10), x)) < 1e-4


def test_theorem_2_an_adder_cannot_give_one_answer_on_all_flat_input_but_a_convolution_can():
    def draw():
        levels = torch.linspace(-20, 20, 21).view(-1, 1, 1, 1)
        return levels.expand(-1, 1, 3, 3), torch.zeros_like(levels)

    torch.manual_seed(0)
    assert least_error(nn.Conv2d(1, 1, 3), draw) < 1e-3
    assert least_error(Adder2d(1, 1, 3), draw) > 100
    assert least_error(Exact(), draw) > 100


@given(st.floats(0.2, 3), st.booleans())
def test_the_power_and_its_gradients_follow_the_formula(alpha, relu):
    torch.manual_seed(0)
    x, power = torch.randn(50, dtype=torch.float64, requires_grad=True), PowerActivation(alpha, relu).double()
    right = x.sign() * x.abs() ** power.alpha * (x > 0 if relu else 1)
    ours, weights, inputs = power(x), torch.randn(50, dtype=torch.float64), (x, power.log_alpha)
    torch.testing.assert_close(ours, right)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, weights) for y in (ours, right)))


@pytest.mark.parametrize("alpha", [0.05, 0.5, 1, 4])
@pytest.mark.parametrize("relu", [False, True])
def test_the_power_has_finite_gradients_at_zero(alpha, relu):
    x, power = torch.tensor([0, 1e-30, -1e-30, 1], requires_grad=True), PowerActivation(alpha, relu)
    (y := power(x)).sum().backward()
    assert y[0] == 0
    assert x.grad.isfinite().all()
    assert power.log_alpha.grad.isfinite()


def test_alpha_stays_positive_under_any_step():
    power = PowerActivation()
    power.alpha.backward()
    torch.optim.SGD(power.parameters(), 1e6).step()
    assert 0 < power.alpha < 1


def test_rescaling_sets_the_norm_of_the_adders_gradients_alone():
    network = nn.Sequential(nn.Conv2d(1, 4, 3), AdderBlock(4, groups=2))
    network(torch.randn(2, 1, 8, 8)).square().sum().backward()
    before = network[0].weight.grad.clone()
    rescale_gradients(network)
    assert network[1].adder.weight.grad.norm().item() == pytest.approx(0.2 * (4 * 2 * 9) ** 0.5)
    assert torch.equal(network[0].weight.grad, before)


def test_a_block_works_in_half_precision_and_padding_goes_by_name():
    x = torch.randn(2, 8, 5, 6)
    assert AdderBlock(8).bfloat16()(x.bfloat16()).dtype == torch.bfloat16
    assert Adder2d(8, 4, (3, 5), padding="same")(x).shape == (2, 4, 5, 6)
    assert Adder2d(8, 4, 3, padding="valid")(x).shape == (2, 4, 3, 4)


def test_a_convolution_rounds_to_its_grid_and_passes_the_gradient_through():
    torch.manual_seed(0)
    layer, x = Layer((1,), 32, 32), torch.randn(2, 32, 6, 6)
    block = ConvBlock(layer, zero_sum=False)
    exact, rounded = (through(layer, block, x, None, step) for step in (0, 0.75))
    torch.testing.assert_close(rounded, (exact / 0.75).round() * 0.75)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), block.weight) for y in (exact, rounded)))
