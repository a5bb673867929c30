"""A network with tied weights treats a picture alike at each quarter turn, before and after it learns."""

import pytest
import torch

from picosr import UsageError
from picosr.models.adder.design import Design
from picosr.train.adder.converting import ConvertingBaseline
from picosr.train.adder.methods import QuickAdder


def unevenness(form, inputs):
    """How far a turned input's result is from the turned result, as a share of the detail."""
    with torch.no_grad():
        outputs = form(inputs)
        detail = (outputs - form.prepared(inputs)[1]).std()
        return (form(inputs.rot90(1, (2, 3))) - outputs.rot90(1, (2, 3))).std() / detail


@pytest.mark.parametrize("adder", [False, True])
@pytest.mark.parametrize(("plan", "scale"), [("vdsr", 2), ("small", 3), ("carn", 2), ("carn", 4)])
def test_a_tied_network_turns_with_its_input(in_float, plan, scale, adder):
    torch.manual_seed(0)
    form = QuickAdder(Design(plan, 8, 1, adder), scale, tied=True)
    inputs = 255 * torch.rand(1, form.graph.colours, 12, 12)
    batch = torch.cat([inputs.rot90(turns, (2, 3)) for turns in range(4)])  # batch norm sees every turn
    assert unevenness(form, batch) > 0.1
    optimizer = form.optimizer(0.01)
    before = [weights.detach().clone() for weights in form.parameters()]
    for _ in range(3):
        optimizer.zero_grad()
        (form(inputs) * torch.randn(6 * scale, 6 * scale)).sum().backward()
        optimizer.step()
    assert unevenness(form, batch) < 2e-3
    assert not any(map(torch.equal, before, form.parameters()))


@pytest.mark.parametrize("width", [8, 16, 24, 40])
def test_a_tied_baseline_stays_tied_at_another_width(in_float, width):
    torch.manual_seed(0)
    source, form = (QuickAdder(Design("vdsr", n, 2, False), 2, tied=True) for n in (16, width))
    source.optimizer(0)
    form.start_from(source.freeze("", {}))
    inputs = 255 * torch.rand(1, 1, 12, 12)
    before = form(inputs)
    form.optimizer(0)
    torch.testing.assert_close(form(inputs), before, atol=0.01, rtol=0)


def test_a_network_that_learned_untied_is_not_tied():
    design = Design("vdsr", 8, 1, False)
    with pytest.raises(UsageError, match="not trained with tied weights"):
        QuickAdder(design, 2, tied=True).start_from(QuickAdder(design, 2).freeze("", {}))


def test_a_baseline_with_rounded_weights_is_tied_from_its_first_weights(in_float):
    torch.manual_seed(0)
    form = ConvertingBaseline(Design("vdsr", 16, 2), 2, tied=True)
    form.optimizer(0)
    assert unevenness(form, 255 * torch.rand(1, 1, 12, 12)) < 2e-3
