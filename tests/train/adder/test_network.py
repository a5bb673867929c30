import os
import socket
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch

import picosr
from picosr.data.synthetic import synthetic_images
from picosr.models.adder.design import DESIGNS, Design
from picosr.models.adder.model import AdderModel
from picosr.models.file import save_model
from picosr.train.adder import AdderBlock
from picosr.train.adder.halves import saving_halves
from picosr.train.adder.network import TrainableAdder


def settled(design, scale, inputs):
    """A random network whose batch norms and ranges have seen `inputs`."""
    torch.manual_seed(0)
    form = TrainableAdder(design, scale)
    with torch.no_grad():
        for module in form.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1
                module.weight.uniform_(0.05, 0.3)
        for name, weights in form.named_parameters():
            if name.endswith("log_alpha"):
                weights.uniform_(-0.1, 0.1)
        form.blocks[-1].weight.mul_(40)
        form(inputs)
    return form.eval()


def picture(design, side):
    """Text, because batch norm that has seen a nearly flat picture magnifies the rounding."""
    image = synthetic_images(4, 3)[3][:side, :side, : 3 if design.plan in ("edsr", "carn") else 1] // 2 + 64
    return image, torch.tensor(image).permute(2, 0, 1)[None].float()


@pytest.mark.parametrize("adder", [True, False])
@pytest.mark.parametrize(
    ("plan", "scale"), [("vdsr", 3), ("edsr", 4), ("edsr", 3), ("carn", 2), ("small", 2)]
)
def test_inference_without_torch_gives_the_trained_network_s_pixels(
    monkeypatch, in_float, plan, scale, adder
):
    design = Design(plan, 16, 1 if plan == "carn" else 2, adder)
    image, inputs = picture(design, 40)
    form = settled(design, scale, inputs)
    monkeypatch.setattr(AdderModel, "levelled", lambda model: model)
    model = form.freeze("", {})
    right = form(inputs)[0].detach().permute(1, 2, 0).numpy().clip(0, 255)
    rim, inner = form.context * scale, np.s_[model.border * scale : -model.border * scale]

    def error(model):
        return np.abs(picosr.upscale(image, scale, model)[rim:-rim, rim:-rim] - right)[inner, inner]

    effect = np.abs(picosr.upscale(image, scale, "bicubic")[rim:-rim, rim:-rim] - right)[inner, inner].mean()
    assert error(model.in_float()).max() < 0.6
    assert error(model).mean() < 0.3 + 0.05 * effect < effect / 2
    assert model.integers


@pytest.mark.parametrize("plan", ["vdsr", "edsr", "carn"])
def test_the_published_forms_have_no_zero_sum_and_only_vdsr_has_a_bicubic_base(tmp_path, in_float, plan):
    design = Design(plan, 16, 1, published=True)
    image, inputs = picture(design, 40)
    form = settled(design, 2, inputs)
    save_model(form.freeze("", {}), path := tmp_path / "m.safetensors")
    model = picosr.load_model(path).in_float()
    right = form(inputs)[0].detach().permute(1, 2, 0).numpy().clip(0, 255)
    inner = np.s_[2 * model.border : -2 * model.border]
    assert np.abs(picosr.upscale(image, 2, model)[6:-6, 6:-6] - right)[inner, inner].max() < 0.6
    assert np.abs(model.floats[0].weights.sum((1, 2, 3))).mean() > 0.1

    torch.nn.init.zeros_(form.blocks[-1].weight)
    base = picosr.upscale(image, 2, "bicubic") if plan == "vdsr" else 128
    assert np.abs(picosr.upscale(image, 2, form.freeze("", {})).astype(int) - base).max() <= 1


def test_the_switches_take_the_shortcut_and_the_power_out():
    for shortcut, power in np.ndindex(2, 2):
        form = TrainableAdder(DESIGNS["adder-vdsr"]._replace(shortcut=shortcut, power=power), 2)
        blocks = [block for block in form.blocks if isinstance(block, AdderBlock)]
        assert [block.shortcut for block in blocks] == [shortcut] * 18
        assert sum("alpha" in name for name, _ in form.named_parameters()) == 18 * power


def test_maps_kept_in_16_bits_give_nearly_the_same_gradients(in_float):
    design = Design("vdsr", 64, 2)
    form, gradients = TrainableAdder(design, 2), []
    for saving in saving_halves(), nullcontext():
        with saving:
            loss = form(picture(design, 14)[1]).square().mean()
        gradients.append(torch.cat([g.flatten() for g in torch.autograd.grad(loss, list(form.parameters()))]))
    assert 0 < (gradients[0] - gradients[1]).norm() < 0.01 * gradients[1].norm()


def test_pruning_drops_the_channels_that_do_nothing():
    design = Design("carn", 16, 1, adder=False)
    _, inputs = picture(design, 16)
    wide, narrow = settled(design, 2, inputs), TrainableAdder(design._replace(channels=8), 2)
    with torch.no_grad():
        for block in wide.blocks[:-1]:
            block.weight.view(16, -1)[::2] = 0
    narrow.start_from(wide.freeze("", {}))
    torch.testing.assert_close(narrow(inputs), wide(inputs))


@pytest.mark.parametrize("plan", ["vdsr", "carn", "edsr"])
def test_a_widened_baseline_gives_the_same_picture_with_copies_that_can_part(plan):
    design = Design(plan, 16, 1, adder=False, published=True)
    _, inputs = picture(design, 16)
    narrow, wide = settled(design, 2, inputs), TrainableAdder(design._replace(channels=40), 2)
    wide.start_from(narrow.freeze("", {}))
    torch.testing.assert_close(wide(inputs), narrow(inputs), atol=2e-3, rtol=0)
    assert not torch.allclose(wide.blocks[1].weight[:, 0], wide.blocks[1].weight[:, 1])


def test_an_adder_network_is_not_widened():
    narrow = TrainableAdder(Design("vdsr", 8, 1), 2).freeze("", {})
    with pytest.raises(picosr.UsageError, match="fewer channels"):
        TrainableAdder(Design("vdsr", 16, 1), 2).start_from(narrow)


def test_vdsr_in_8_bits_reads_its_input_finer_than_a_grey_level_and_past_black_and_white(tmp_path):
    """The first filter is a fourth difference, which magnifies rounding sixfold."""
    design = Design("vdsr", 8, 1)
    image = synthetic_images(4, 3)[3][:24, :24, 0] // 128 * 255
    form = TrainableAdder(design, 4)
    with torch.no_grad():
        form.blocks[0].weight[:] = torch.outer(*[torch.tensor([1.0, -2, 1])] * 2)
        form.blocks[1].norm.weight.zero_()
        form.blocks[2].weight.zero_()[0, 0, 1, 1] = 3
        form(torch.tensor(image).float()[None, None])
    save_model(form.freeze("", {}), path := tmp_path / "m.safetensors")
    model = picosr.load_model(path)
    whole, exact = (picosr.upscale(image, 4, m).astype(int) for m in (model, model.in_float()))
    assert np.abs(exact - picosr.upscale(image, 4, "bicubic")).max() > 10
    assert np.abs(whole - exact).max() <= 5  # whole grey levels would give 18 times their rounding


@pytest.mark.parametrize("recipe", ["adder-vdsr", "adder-carn-1of4", "carn-1of4", "conv-small"])
def test_a_recipe_makes_a_model_that_upscales(cli, tmp_path, recipe):
    out = tmp_path / "m.safetensors"
    assert cli("train", recipe, "-s", 4, "-o", out, "--steps", 1, "--batch", 1).status == 0
    assert picosr.upscale(np.zeros((5, 7, 3), np.uint8), 4, out).shape == (20, 28, 3)


def torchrun(*arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [
        sys.executable,
        *launcher,
        f"--master-port={port}",
        "-m",
        "picosr",
        "train",
        *map(str, arguments),
    ]
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "CUDA_VISIBLE_DEVICES": "",
    }
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def test_two_processes_on_loopback_train_one_model_from_both_halves_of_a_batch(cli, tmp_path):
    shared, alone = tmp_path / "shared.safetensors", tmp_path / "alone.safetensors"
    done = torchrun("adder-small", "--steps", 6, "--batch", 2, "-o", shared)
    assert (done.returncode, done.stderr.count("wrote")) == (0, 1), done.stderr
    assert list(tmp_path.iterdir()) == [shared]
    # Alone, the first process would have seen these same patches, and nothing else.
    assert cli("train", "adder-small", "--steps", 6, "--batch", 1, "--threads", 1, "-o", alone).status == 0
    first, second = (picosr.load_model(path).floats[-1].weights for path in (shared, alone))
    assert 0.01 < np.linalg.norm(first - second) / np.linalg.norm(second) < 1


def test_two_processes_convert_a_tied_baseline_to_the_end(tmp_path):
    output = tmp_path / "m.safetensors"
    options = "--route", "converted-tied", "--width", 16, "--depth", 2, "--steps", 21, "--batch", 2
    done = torchrun("adder-vdsr", *options, "-o", output)
    assert done.returncode == 0, done.stderr
    assert picosr.load_model(output).graph.design.adder


def test_a_table_recipe_refuses_several_processes(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    result = cli("train", "fast", "-o", tmp_path / "m.safetensors")
    assert (result.status, "without torchrun" in result.err) == (2, True)
