import csv
import signal

import numpy as np
import pytest
import torch
from PIL import Image

import picosr
from picosr.data.pairs import Paired, stacked
from picosr.data.patches import Patches
from picosr.data.synthetic import synthetic_images
from picosr.train import train

NARROW = {"width": 8, "depth": 2, "batch": 8, "threads": 1}


def save_pairs(folder, count, seed, scale=2):
    """Each input is moved by a pixel, which only a model that learned from the pairs can undo."""
    for number, truth in enumerate(synthetic_images(count, seed)):
        for name, image in ("gt", truth), ("lq", np.roll(picosr.shrink(truth, scale), 1, 1)):
            (folder / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(folder / name / f"{number}.png")
    return folder


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_both_halves_of_a_patch_stay_aligned(scale, colour):
    truth = np.random.default_rng(scale).integers(0, 256, (101, 90, 3), np.uint8)
    patches = Patches([([stacked(truth, picosr.shrink(truth, scale, "box"), scale)], 1)], 10 * scale)
    inputs, targets = Paired(colour).batch(patches, 50, scale, 2, np.random.default_rng(0))
    assert inputs.shape == (50, 3 if colour else 1, 10, 10)
    means = targets.reshape(50, -1, 6, scale, 6, scale).mean((3, 5))
    assert np.abs(means - inputs[..., 2:-2, 2:-2]).max() <= 1


def test_a_model_learns_what_the_pairs_hold_and_is_validated_on_others(tmp_path):
    pairs, others = save_pairs(tmp_path / "pairs", 3, 0), save_pairs(tmp_path / "others", 1, 1)
    model = train(
        "fast", tmp_path / "m.safetensors", data=pairs, validate=others, steps=150, rate=0.05, **NARROW
    )
    ours, *unaware = picosr.evaluate(others, [model, "bicubic", "balanced"])
    assert ours["psnr"] > max(row["psnr"] for row in unaware) + 1
    assert float(model.origin["validation_psnr"]) == pytest.approx(ours["psnr"], abs=1e-3)
    assert (model.origin["data"], model.origin["degradation"]) == ("pairs", "pairs")


def test_pairs_give_the_scale_and_must_fit_one_that_is_asked_for(cli, tmp_path):
    pairs, out = save_pairs(tmp_path / "pairs", 1, 0, scale=3), tmp_path / "m.safetensors"
    (pairs / "gt").rename(tmp_path / "originals")
    options = (
        "train",
        "sr-lut-s",
        "--data",
        tmp_path / "originals",
        "--low",
        pairs / "lq",
        "--steps",
        1,
        "-o",
        out,
    )
    wrong = cli(*options, "-s", 2)
    assert (wrong.status, "are for x3, not x2" in wrong.err) == (1, True)
    assert cli(*options).status == 0
    assert picosr.load_model(out).scale == 3


def test_a_model_learns_a_row_of_the_suite(tmp_path):
    folder = save_pairs(tmp_path, 1, 1) / "gt"
    models = [
        train("fast", tmp_path / f"{row}.safetensors", degrade=row, steps=100, rate=0.02, **NARROW)
        for row in ("soft", "aliased")
    ]
    soft, aliased = (
        [r["psnr"] for r in picosr.evaluate(folder, models, degrade=row)] for row in ("soft", "aliased")
    )
    assert (soft[0] > soft[1] + 0.5, aliased[1] > aliased[0] + 0.5) == (True, True)


@pytest.mark.parametrize(("recipe", "row"), [("fast", "h264-28"), ("carn-1of4", "webp-80")])
def test_clips_and_colour_networks_train_on_the_suite_too(tmp_path, recipe, row):
    model = train(recipe, tmp_path / "m.safetensors", degrade=row, steps=1, width=8, depth=1, batch=1)
    assert (model.origin["degradation"], float(model.origin["validation_psnr"]) > 15) == (row, True)


def test_the_curves_of_a_resumed_run_are_those_of_one_that_never_stopped(tmp_path, monkeypatch):
    def curves(name, **options):
        train(
            "fast",
            tmp_path / f"{name}.safetensors",
            route="direct",
            log=tmp_path / f"{name}.csv",
            steps=6,
            **NARROW,
            **options,
        )
        return list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))

    whole = curves("whole")
    assert [row["step"] for row in whole] == list("123456")
    origin = picosr.load_model(tmp_path / "whole.safetensors").origin
    assert float(whole[-1]["validation_psnr"]) == pytest.approx(float(origin["validation_psnr"]), abs=1e-3)
    with monkeypatch.context() as patch:
        backward = torch.Tensor.backward
        patch.setattr(
            torch.Tensor, "backward", lambda loss: signal.raise_signal(signal.SIGINT) or backward(loss)
        )
        with pytest.raises(KeyboardInterrupt):
            curves("broken")
    assert [row["loss"] for row in curves("broken", resume=True)] == [row["loss"] for row in whole]

    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(picosr.InputError, match="already exists"):
        curves("mine")
