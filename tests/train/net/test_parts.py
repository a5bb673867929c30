import re

import numpy as np
import pytest
import torch

import picosr
from picosr.data.sources.bank import Bank, split
from picosr.data.sources.crops import Crops
from picosr.data.synthetic import synthetic_images
from picosr.errors import UsageError
from picosr.measure import psnr
from picosr.models.source import MEASURED_SOURCES, Traits, sample_places
from picosr.pipeline.bands import run_model
from picosr.train import train
from picosr.train.net.estimator import estimator_batch
from picosr.train.net.parts.carried import part_of
from picosr.train.net.parts.colour import ColourPart
from picosr.train.net.parts.estimator import EstimatorPart, trimmed
from picosr.train.net.parts.luma import LumaPart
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
    form = shaken(EstimatorPart(16, 2, 2))
    places = sample_places(216).reshape(-1, 36)
    tiles = picture[..., 1][places[:, None, :, None], places[None, :, None, :]].reshape(1, -1, 36, 36)
    learned, model = form(torch.tensor(tiles))[0, 0], form.freeze("mine", {})
    assert learned.any()
    assert list(model.estimate(picture[..., 1:2])) == learned.tolist()
    assert not any(model.estimate(picture[..., 1:2], "compressed")[:6])


def test_calibration_lowers_the_guess_of_blur_under_auto_alone(bank):
    estimator = EstimatorPart(16, 1, 2).network
    batches = [estimator_batch(bank, 100, np.random.default_rng(seed)) for seed in range(3)]
    tiles = torch.tensor(batches[0][0])
    with torch.no_grad():
        estimator.kinds.biases += 0.3
    before = estimator(tiles)
    estimator.calibrate(batches)
    after = estimator(tiles)
    assert after[:, 0, 0].mean() < before[:, 0, 0].mean() / 2
    assert after.shape[1] == len(MEASURED_SOURCES)
    assert torch.equal(after[:, 1:], before[:, 1:])


@pytest.mark.parametrize(
    ("route", "learned"), [("directions", "directions."), ("colour", "colour."), ("estimator", "estimator.")]
)
def test_a_method_changes_only_its_part(tmp_path, route, learned):
    train("fast", tmp_path / "mine.safetensors", route=route, steps=2, batch=4, threads=1)
    before, after = (
        picosr.load_model("fast", 2).tensors(),
        picosr.load_model(tmp_path / "mine.safetensors").tensors(),
    )
    assert not same(part_of(before, learned), part_of(after, learned))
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


def test_a_finished_estimator_is_calibrated_and_trimmed(bank):
    torch.manual_seed(0)
    form = EstimatorPart(16, 1, 2)
    before = form.learned()["kinds"]
    form.finish(bank, 1)
    calibrated = form.network.freeze()["kinds"]
    assert not np.array_equal(calibrated[0], before[0])
    assert np.array_equal(form.freeze("m", {}).estimator.kinds, trimmed(calibrated))
    assert np.allclose(trimmed(calibrated)[0, 0], (1.3 * calibrated[0, 0]).clip(-4095, 4095), atol=0.5)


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
        ({"route": "directions", "depth": 3}, "base is kept"),
        ({"route": "adaptive", "degrade": "box"}, "makes its own inputs"),
        ({"route": "colour", "init": "sr-lut-s"}, "not an upscaling table network"),
    ],
)
def test_a_method_that_cannot_work_says_why(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        train("fast", tmp_path / "mine.safetensors", steps=1, **options)
    assert not list(tmp_path.iterdir())
