import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image

import picosr
from picosr.data.synthetic import synthetic_images
from picosr.train.checkpoint import read_checkpoint


def same_weights(first, second):
    a, b = (picosr.load_model(path).tensors() for path in (first, second))
    return a.keys() == b.keys() and all(np.array_equal(a[key], b[key]) for key in a)


@pytest.fixture
def stop_at(monkeypatch):
    """Makes the given step's loss call `action` first."""

    def arm(step, action):
        count, backward = iter(range(1, 10**6)), torch.Tensor.backward
        monkeypatch.setattr(
            torch.Tensor, "backward", lambda x: backward(action(x) if next(count) == step else x)
        )

    return arm


def interrupt(loss):
    signal.raise_signal(signal.SIGINT)
    return loss


@pytest.mark.parametrize("recipe", ["tiny", "sr-lut-s"])
def test_with_no_data_a_short_run_beats_bicubic(cli, tmp_path, recipe):
    out = tmp_path / "m.safetensors"
    result = cli("train", recipe, "-s", 2, "-o", out, "--steps", 150, "--seed", 5, "--threads", 1)
    assert (result.status, result.out) == (0, "")
    assert "validation" in result.err
    assert list(tmp_path.iterdir()) == [out]
    model, truth = picosr.load_model(out), synthetic_images(1, 99)[0]
    assert {
        "recipe": recipe,
        "data": "synthetic",
        "steps": "150",
        "seed": "5",
    }.items() <= model.origin.items()
    ours, cubic = (
        picosr.psnr(truth, picosr.upscale(picosr.shrink(truth, 2), 2, m), 2) for m in (model, "bicubic")
    )
    assert ours > cubic + 1


@pytest.mark.parametrize("recipe", ["fast", "mulut-sdy-x2", "adder-small"])
def test_a_run_resumed_after_ctrl_c_equals_one_that_never_stopped(cli, tmp_path, stop_at, recipe):
    whole, broken, other = (tmp_path / f"{name}.safetensors" for name in ("whole", "broken", "other"))
    options = ("train", recipe, "--steps", 9, "--batch", 8, "--threads", 1, "-o")
    assert cli(*options, whole).status == cli(*options, other, "--seed", 1).status == 0
    stop_at(4, interrupt)
    stopped = cli(*options, broken)
    assert stopped.status == 130
    assert "--resume" in stopped.err
    assert not broken.exists()

    refused = cli(*options, broken)
    assert (refused.status, "an unfinished run" in refused.err) == (2, True)
    assert "its scale is 2, not 3" in cli(*options, broken, "--resume", "-s", 3).err
    assert "resuming from step 4" in cli(*options, broken, "--resume").err
    assert same_weights(whole, broken)
    assert not same_weights(whole, other)


def test_a_killed_run_goes_on_from_its_checkpoint(cli, tmp_path):
    out, checkpoint = tmp_path / "m.safetensors", tmp_path / "m.safetensors.checkpoint"
    command = [
        sys.executable,
        "-m",
        "picosr",
        "train",
        "tiny",
        "-o",
        out,
        "--minutes",
        "0.25",
        "--threads",
        "1",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (checkpoint.exists() and read_checkpoint(checkpoint).run.step):
            time.sleep(0.1)
        process.kill()
    step = read_checkpoint(checkpoint).run.step
    result = cli("train", "tiny", "-o", out, "--resume", "--steps", step + 3)
    assert f"resuming from step {step}" in result.err
    assert picosr.load_model(out).origin["steps"] == str(step + 3)


def test_a_loss_that_is_not_finite_ends_the_run_and_keeps_the_checkpoint(cli, tmp_path, stop_at):
    stop_at(3, lambda loss: loss * torch.nan)
    result = cli("train", "tiny", "-o", tmp_path / "m.safetensors", "--steps", 9)
    assert result.status == 1
    assert "stopped being finite at step 3" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["m.safetensors.checkpoint"]
    assert all(
        np.isfinite(t).all() for t in read_checkpoint(tmp_path / "m.safetensors.checkpoint").tensors.values()
    )


def test_any_folder_of_images_serves_and_its_path_stays_private(cli, tmp_path):
    folder = tmp_path / "private" / "my photos"
    (folder / "more").mkdir(parents=True)
    image = Image.fromarray(synthetic_images(1, 0)[0])
    image.save(folder / "a.JPG")
    image.convert("L").save(folder / "more" / "b.png")
    image.resize((9, 9)).save(folder / "icon.png")
    (folder / "LR_bicubic/X2").mkdir(parents=True)
    image.save(folder / "LR_bicubic/X2/ax2.png")
    (folder / ".DS_Store").write_bytes(b"\0")
    out = tmp_path / "m.safetensors"
    result = cli("train", "fast", "-s", 3, "-o", out, "--data", folder, "--minutes", 0.003)
    assert result.status == 0
    assert "LR_bicubic: passed over" in result.err
    assert "icon.png: passed over" in result.err
    assert picosr.load_model(out, 3).origin["data"] == "my photos, synthetic"
    assert b"private" not in out.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["nothing"], 2, "unknown recipe 'nothing'"),
        (["fast", "-s", 5], 2, "no scale 5"),
        (["fast", "--route", "network"], 2, "no --route 'network'"),
        (["fast", "--steps", 5, "--minutes", 1], 2, "not both"),
        (["fast", "--steps", 0], 2, "above zero"),
        (["fast", "--degrade", "smudge"], 2, "unknown degradation"),
        (["fast", "--low", "."], 2, "one --data folder"),
        (["demosaic-balanced", "--degrade", "soft"], 2, "for upscaling"),
        (["fast", "--log", "m.safetensors"], 2, "another name"),
        (["fast", "--validate", "absent", "--steps", 1], 1, "no such folder"),
        (["fast", "--width", 12], 2, "a multiple of 8"),
        (["fast", "--depth", 0], 2, "a depth is 1 to 64"),
        (["fast", "--width", 72, "--depth", 1], 2, "cannot have that shape"),
        (["sr-lut-s", "--depth", 2], 2, "no width or depth"),
        (["fast", "--data", "absent"], 1, "no such folder"),
        (["fast", "--data", "."], 1, "holds no image"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, tmp_path, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(tmp_path)
    result = cli("train", *arguments, "-o", "m.safetensors")
    assert (result.status, result.err.count("\n"), list(tmp_path.iterdir())) == (status, 1, [])
    assert cause in result.err


def test_an_existing_model_is_not_replaced(cli, tmp_path):
    (out := tmp_path / "m.safetensors").write_text("mine")
    result = cli("train", "fast", "-o", out, "--steps", 1)
    assert (result.status, out.read_text()) == (1, "mine")
    assert "--overwrite" in result.err


def test_without_torch_it_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli("train", "fast", "-o", tmp_path / "m.safetensors")
    assert result.status == 2
    assert 'pip install ".[train]"' in result.err


def test_init_takes_a_name_s_weights_at_the_scale_asked_for(cli, tmp_path):
    out = tmp_path / "m.safetensors"
    assert (
        cli("train", "fast", "-s", 4, "--init", "fast", "--steps", 1, "--rate", 1e-9, "-o", out).status == 0
    )
    ours, shipped = (picosr.load_model(model, 4).network for model in (out, "fast"))
    assert np.array_equal(ours.tail, shipped.tail)
    assert np.abs(ours.tables.astype(int) - shipped.tables).max() <= 1


@pytest.mark.parametrize("recipe", ["fast", "demosaic-balanced"])
def test_a_chosen_shape_is_trained_and_survives_a_stop(cli, tmp_path, stop_at, recipe):
    out = tmp_path / "m.safetensors"
    options = ("train", recipe, "-o", out, "--steps", 3, "--batch", 2)
    stop_at(2, interrupt)
    assert cli(*options, "--width", 24, "--depth", 3).status == 130
    assert "its depth is 3, not 4" in cli(*options, "--resume", "--depth", 4).err
    assert cli(*options, "--resume").status == 0
    assert picosr.load_model(out).tensors()["tables"].shape == (3, 24, 24, 16)


def test_an_adder_network_takes_a_width_and_a_depth(cli, tmp_path):
    out = tmp_path / "m.safetensors"
    assert (
        cli("train", "adder-vdsr", "-o", out, "--steps", 1, "--batch", 1, "--width", 8, "--depth", 2).status
        == 0
    )
    assert [layer.outputs for layer in picosr.load_model(out).graph.layers] == [8, 8, 8, 1]


def test_the_noisy_route_learns_to_denoise_and_carries_the_clean_network_through_a_stop(
    cli, tmp_path, stop_at
):
    out = tmp_path / "m.safetensors"
    options = (
        "train",
        "demosaic-balanced",
        "-o",
        out,
        "--steps",
        120,
        "--batch",
        4,
        "--rate",
        0.01,
        "--threads",
        1,
    )
    stop_at(2, interrupt)
    assert cli(*options, "--route", "noisy").status == 130
    assert cli(*options, "--resume").status == 0
    ours, shipped = picosr.load_model(out), picosr.load_model("demosaic-balanced")
    assert all(map(np.array_equal, ours.network, shipped.network))
    grey = np.random.default_rng(0).normal(100, 9, (96, 96)).astype(np.uint8)
    assert picosr.demosaic(grey, model=ours).std() < 0.9 * picosr.demosaic(grey, denoise=0).std()
