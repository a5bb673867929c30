"""The routes that train an adder VDSR as a narrow baseline with rounded weights."""

import numpy as np
import pytest
import torch

import picosr
from picosr.data.synthetic import synthetic_images
from picosr.models.adder.design import Design
from picosr.train.adder.converting import ConvertingBaseline
from picosr.train.adder.methods import QuickAdder

IMAGES = torch.tensor(np.array([image[:36, :36, 1] for image in synthetic_images(4, 0)]))[:, None].float()


def baseline_and_converter(width):
    torch.manual_seed(0)
    design = Design("vdsr", width, 2)
    baseline, form = (
        QuickAdder(design._replace(channels=width // 2, adder=False), 2),
        ConvertingBaseline(design, 2),
    )
    with torch.no_grad():
        for block in baseline.blocks:
            block.bias.normal_(std=0.1)
    form.start_from(baseline.freeze("", {}))
    return baseline, form


def detail(form):
    with torch.no_grad():
        made = form(IMAGES) - form.prepared(IMAGES)[1]
    return made - made.mean()


@pytest.mark.parametrize("width", [8, 16, 24])
def test_the_adder_network_equals_the_rounded_baseline_which_is_near_the_trained_one(in_float, width):
    baseline, form = baseline_and_converter(width)
    with torch.no_grad():
        for block in form.blocks[1:-1]:
            block.log_gains.normal_(std=0.1)
    rounded = detail(form)
    model, adders = form.freeze("", {}), QuickAdder(Design("vdsr", width, 2), 2)
    adders.start_from(model)
    assert model.graph.design == adders.graph.design
    assert (detail(adders.eval()) - rounded).std() < 0.002 * rounded.std()
    assert 0.01 * rounded.std() < (detail(baseline) - rounded).std() < 0.5 * rounded.std()


def test_weights_stay_within_reach_and_keep_their_values_at_the_end():
    _, form = baseline_and_converter(16)
    optimizer, block = form.optimizer(1), form.blocks[1]

    def moves(progress):
        form.advance(progress)
        assert ((block.weight - block.identity).abs() <= 2.001 * block.steps).all()
        values, gains = block.values(), block.log_gains.detach().clone()
        optimizer.zero_grad()
        form(IMAGES).square().mean().backward()
        optimizer.step()
        assert not torch.equal(gains, block.log_gains)
        return not torch.equal(values, block.values())

    assert [moves(0), moves(0.99)] == [True, False]


def test_a_converted_network_keeps_its_statistics_whenever_it_learns_again():
    model = baseline_and_converter(16)[1].freeze("", {})
    for _ in range(2):
        adders = QuickAdder(Design("vdsr", 16, 2), 2)
        scratch = adders.freeze("", {})
        adders.start_from(model)
        adders.advance(0)
        assert not adders.blocks[1].norm.training
        model = adders.freeze("", {})
    adders.start_from(scratch)
    adders.advance(0)
    assert adders.blocks[1].norm.training


@pytest.mark.parametrize("change", [{"adder": True}, {"published": True}, {"channels": 16}, {"depth": 3}])
def test_what_would_be_lost_in_a_conversion_is_refused(change):
    model = QuickAdder(Design("vdsr", 8, 2, adder=False)._replace(**change), 2).freeze("", {})
    with pytest.raises(picosr.UsageError, match="--width 8 or less and --depth 2"):
        ConvertingBaseline(Design("vdsr", 16, 2), 2).start_from(model)


def test_a_baseline_learns_on_grids_with_room_for_crisper_pictures():
    baseline, _ = baseline_and_converter(16)
    seen = []
    baseline(IMAGES)
    assert (baseline.spans()[:-1, 1] > 1.1 * baseline.ranges[:-1, 1]).all()
    baseline._watch = lambda _, values: seen.append(values)
    baseline(IMAGES)
    for values, top in zip(seen[:-1], baseline.spans()[:, 1], strict=False):
        whole = values * 255 / top
        assert (whole - whole.round()).abs().max() < 1e-3
