import re

import numpy as np
import pytest
import torch

import picosr
from picosr import _native
from picosr.data.sources.bank import Bank, split
from picosr.data.sources.crops import Crops
from picosr.data.sources.sheets import Group
from picosr.data.sources.specimens import Specimens
from picosr.data.synthetic import synthetic_images
from picosr.errors import UsageError
from picosr.measure import psnr
from picosr.models.source import MEASURED_SOURCES, Traits
from picosr.pipeline.bands import run_model
from picosr.train import train
from picosr.train.net.parts.carried import part_of
from picosr.train.net.parts.cells import CellPart
from picosr.train.net.parts.colour import ColourPart
from picosr.train.net.parts.estimator import EstimatorPart
from picosr.train.net.parts.luma import LumaPart
from picosr.train.net.readings import read_tiles
from picosr.train.recipes import find_recipe

TRAITS = Traits(70, 30, 50, 0, 90, 40, 120, 60)


@pytest.fixture(scope="module")
def picture():
    return synthetic_images(1, 3)[0][:216, :216]


@pytest.fixture(scope="module")
def bank():
    return Bank(Crops([([image[None] for image in synthetic_images(2, 0)], 1)]), 0, video=False)


def shaken(form):
    torch.manual_seed(0)
    with torch.no_grad():
        for weights in form.network.parameters():
            if weights.requires_grad:
                weights += 0.03 * torch.randn_like(weights)
        form.network.hidden.biases.clamp_(max=0)
    return form


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


@pytest.mark.parametrize("scale", [1, 2])
def test_the_luma_form_is_what_the_engine_runs(picture, scale):
    form = shaken(LumaPart(16, 3, scale))
    patch = picture[:36, :36, 1:2]
    learned = form(torch.tensor(patch[None, None, None, ..., 0]).float(), torch.tensor([TRAITS]))[0, 0, 0]
    ran = run_model(form.freeze("mine", {}).adapted(TRAITS), patch, 1)[..., 0]
    inner = slice(4 * scale, -4 * scale)
    gap = ran[2 * scale : -2 * scale, 2 * scale : -2 * scale] - learned.detach().numpy()
    assert np.abs(gap[inner, inner]).max() < 0.6


def test_the_form_for_cells_is_what_the_engine_runs(picture):
    form, patch = shaken(CellPart(16, 3, 2)), picture[:72, :72, 1:2]
    learned = form(torch.tensor(patch[None, None, None, ..., 0]).float(), torch.tensor([TRAITS]))[0, 0, 0]
    ran = run_model(form.freeze("mine", {}).shortcut(in_colour=False).adapted(TRAITS), patch, 1)[..., 0]
    assert np.abs((ran[6:-6, 6:-6] - learned.detach().numpy())[12:-12, 12:-12]).max() < 0.6


def test_the_colour_form_is_what_the_engine_runs(picture):
    form = shaken(ColourPart(8, 2, 1))
    planes = split(picture[:36, :36])
    planes[1:, 10:20] = 128
    learned = form(torch.tensor(planes[None, None]).float(), torch.tensor([TRAITS]))[0, 0].detach().numpy()
    ran = np.empty((36, 36, 3), np.uint8)
    form.freeze("mine", {}).adapted(TRAITS).correct_chroma(planes.transpose(1, 2, 0), 0, 36, ran)
    assert np.abs(ran[5:-5, 5:-5, 1:].transpose(2, 0, 1) - learned[:, 3:-3, 3:-3].clip(0, 255)).max() <= 0.5
    assert (ran[..., 1] != planes[1]).any()


def test_the_estimator_form_is_what_the_engine_runs(picture):
    form, tiles, measures = (
        shaken(EstimatorPart(16, 2, 2)),
        np.empty((36,) * 3, "u1"),
        np.empty((36, 45), "i4"),
    )
    assert _native.read_tiles(picture, tiles, measures) == 36
    learned, model = form(torch.tensor(tiles)[None], torch.tensor(measures)[None])[0], form.freeze("mine", {})
    learned = learned * (learned >= 12)
    assert learned.any()
    assert model.estimate(picture, "sharp")[1:] == tuple(
        learned[MEASURED_SOURCES.index("sharp"), 1:].tolist()
    )
    assert not any(model.estimate(picture, "compressed")[:6])


def test_an_estimator_that_is_taken_over_keeps_its_layers():
    shipped, form = picosr.load_model("fast", 2), EstimatorPart(16, 8, 2)
    form.network.take_over(shipped.estimator)
    for key in "tile", "hidden", "deeper", "kinds":
        assert np.array_equal(form.learned()[key], getattr(shipped.estimator, key))


@pytest.mark.parametrize(
    ("route", "learned"),
    [("directions", "directions."), ("colour", "colour."), ("estimator", "estimator."), ("cells", "cells.")],
)
def test_a_method_changes_only_its_part(tmp_path, route, learned):
    train("fast", tmp_path / "mine.safetensors", route=route, steps=2, batch=4, threads=1)
    before, after = (
        picosr.load_model("fast", 2).tensors(),
        picosr.load_model(tmp_path / "mine.safetensors").tensors(),
    )
    assert not same(part_of(before, learned), part_of(after, learned))
    # New luma drops the network for x1.5, which has the old look.
    assert bool(part_of(after, "cells.")) == (route != "directions")
    before = {key: tensor for key, tensor in before.items() if key in after or not key.startswith("cells.")}
    for key in before.keys() - part_of(before, learned).keys() - {"hidden", "amounts", "easing"}:
        assert np.array_equal(before[key], after[key]), key


@pytest.mark.parametrize("scale", [1, 2])
def test_only_an_upscaler_leaves_the_colours_of_a_clean_source_alone(scale):
    model = find_recipe("fast", "colour").build(scale).freeze("m", {})
    assert model.adapted(Traits(noise=10)).corrects_chroma == (scale == 1)
    assert model.adapted(Traits(jpeg=100)).corrects_chroma


def test_directions_refuse_a_start_whose_base_they_cannot_keep():
    with pytest.raises(picosr.UsageError, match="another shape"):
        find_recipe("balanced", "directions").build(2).start_from(picosr.load_model("fast", 2))


def test_a_restorer_learns_from_nothing_and_leaves_a_pristine_picture_alone(tmp_path, picture):
    path = tmp_path / "mine.safetensors"
    train("fast", path, scale=1, depth=2, steps=80, batch=16, rate=1e-2, threads=1)
    model, grey = picosr.load_model(path), np.ascontiguousarray(picture[..., 1:2])
    noisy = (grey + np.random.default_rng(0).normal(0, 20, grey.shape)).clip(0, 255).astype(np.uint8)
    assert psnr(grey, run_model(model.adapted(model.estimate(noisy)), noisy, 1)) > psnr(grey, noisy) + 1
    assert np.array_equal(run_model(model.adapted(Traits()), grey, 1), grey)


@pytest.mark.parametrize(
    ("options", "adapts", "init", "remark"),
    [
        ({}, True, "fast", "synthetic images alone"),
        ({"scale": 1}, True, "fast", ""),
        ({"scale": 3}, True, "fast", ""),
        ({"depth": 9}, True, "fast", "which is better"),
        ({"width": 8}, True, None, "from random weights"),
        ({"depth": 2}, True, None, "which is better"),
        ({"init": "none"}, True, None, "from random weights"),
        ({"degrade": "box"}, False, "fast", "will not adapt"),
        ({"route": "direct"}, False, "fast", "will not adapt"),
    ],
)
def test_a_tier_goes_on_from_the_shipped_model_or_says_what_it_lacks(
    tmp_path, caplog, options, adapts, init, remark
):
    model = train("fast", tmp_path / "mine.safetensors", steps=1, batch=4, threads=1, **options)
    assert ("amounts" in model.tensors(), model.origin.get("init")) == (adapts, init)
    assert remark in caplog.text
    ours, shipped = map(
        float, re.search(r"([\d.]+) dB, and ([\d.]+) dB for the shipped", caplog.text).groups()
    )
    assert ("which is better" in caplog.text) >= (ours < shipped - 0.015)
    if adapts and init and "depth" not in options:
        assert ours == pytest.approx(shipped, abs=0.05)
    elif adapts:
        assert ours < shipped - 0.3


def test_the_recipe_clean_makes_the_model_clean_from_any_start(tmp_path, picture):
    model = train("clean", tmp_path / "mine.safetensors", init="balanced", steps=1, batch=4, threads=1)
    small = picosr.shrink(picture, 2, "box")
    ours, balanced = (picosr.find_source(small, model=m) for m in (model, "balanced"))
    assert ours == picosr.find_source(small, model="clean") != balanced


def test_finishing_makes_faint_estimates_zero_under_auto_alone(picture):
    form = EstimatorPart(16, 1, 2)
    with torch.no_grad():
        form.network.kinds.weights.zero_()
        form.network.kinds.biases.fill_(15 / 256)
    assert form.freeze("m", {}).estimate(picture).blur == 15
    form.finish(None, 1)
    assert [form.freeze("m", {}).estimate(picture, kind).blur for kind in ("auto", "soft")] == [0, 15]


def test_a_fixed_estimator_learns_in_its_dense_layers_from_the_same_sums(picture):
    whole, fixed = (EstimatorPart(16, 8, 2, fixed=fixed) for fixed in (False, True))
    for form in whole, fixed:
        form.start_from(picosr.load_model("fast", 2))
    tiles = read_tiles([picture], 3, np.random.default_rng(0))[0]
    assert np.array_equal(
        fixed.network.fixed_sums(tiles[0]), whole.network.sums(torch.tensor(tiles))[0].detach()
    )
    specimens = Specimens([Group("synthetic", [picture], 1)], 0, video=False)
    *inputs, targets = map(torch.tensor, fixed.batch(specimens, 64, np.random.default_rng(0)))
    fixed.loss((fixed(*inputs) - targets) / 255).backward()
    assert fixed.network.tile.weights.grad.any()
    assert fixed.network.base.hinges.grad is None


def test_a_restored_form_has_the_parts_of_the_saved_one(picture):
    saved, restored = (LumaPart(16, 8, 2, keeps_base=True) for _ in range(2))
    saved.keep_from(picosr.load_model("fast", 2))
    saved.carry(
        {
            "tail": -saved.freeze("", {}).network.tail,
            **part_of(ColourPart(8, 1, 2).freeze("", {}).tensors(), "colour."),
        }
    )
    restored.load_state_dict(shaken(saved).state_dict())
    assert same(saved.freeze("", {}).tensors(), restored.freeze("", {}).tensors())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"route": "directions", "scale": 1}, "base learns too"),
        ({"route": "direct", "scale": 1}, "must adapt"),
        ({"route": "cells", "scale": 3}, "belongs to the model for x2"),
        ({"route": "directions", "depth": 3}, "base is kept"),
        ({"route": "adaptive", "degrade": "box"}, "makes its own inputs"),
        ({"route": "colour", "init": "sr-lut-s"}, "not an upscaling table network"),
    ],
)
def test_a_method_that_cannot_work_says_why(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        train("fast", tmp_path / "mine.safetensors", steps=1, **options)
    assert not list(tmp_path.iterdir())
