"""How the adder networks learn: at every scale, by growing, from a teacher, and as in the paper."""

import numpy as np
import pytest
import torch

import picosr
from picosr.data.patches import Patches
from picosr.data.synthetic import synthetic_images
from picosr.models import catalogue
from picosr.models.adder.design import Design
from picosr.models.file import save_model
from picosr.train import train as train_model
from picosr.train.adder.methods import QuickAdder
from picosr.train.job import run_job
from picosr.train.plan import TrainingJob
from picosr.train.recipes import find_recipe

IMAGE = synthetic_images(4, 3)[3][:24, :20]


def train(name, output, **options):
    return train_model(
        name, output, **{"steps": 2, "batch": 3, "width": 8, "depth": 2, "threads": 1, **options}
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vdsr")
    for name in "vdsr", "adder-vdsr":
        train(name, folder / f"{name}.safetensors")
    train("vdsr", folder / "tied.safetensors", route="tied")
    return folder


@pytest.mark.parametrize("count", [1, 6])
def test_vdsr_s_batches_are_luma_at_every_scale_and_line_up_with_their_targets(count):
    recipe = find_recipe("vdsr")
    form = recipe.build(2)
    torch.nn.init.zeros_(form.blocks[-1].weight)
    y, x = np.indices((100, 100))
    ramp = np.dstack([x + y, 2 * x, 250 - y]).astype(np.uint8)
    patches = Patches([([ramp], 1)], recipe.truth_size(2, form.context))
    batch = recipe.degradation.batch(patches, count, 2, form.context, np.random.default_rng(0))
    *inputs, targets = map(torch.from_numpy, batch)
    assert sorted(map(len, inputs)) == ([0, 0, 1] if count == 1 else [2, 2, 2])
    assert targets.shape == (count, 1, 32, 32)
    assert (form(*inputs) - targets).abs().max() < 0.8  # a shift of one pixel would cost 1.4


def test_one_vdsr_file_serves_every_scale_in_one_pass(folder, monkeypatch):
    path = folder / "adder-vdsr.safetensors"
    monkeypatch.setattr("picosr.models.entry.WEIGHTS", folder)
    monkeypatch.setattr(catalogue, "_load_entry", catalogue._load_entry.__wrapped__)
    for scale in 2, 3, 4:
        model = picosr.load_model(path, scale)
        assert (model.scale, picosr.load_model("adder-vdsr", scale).scale) == (scale, scale)
        assert np.array_equal(picosr.upscale(IMAGE, scale, path), picosr.upscale(IMAGE, scale, model))


@pytest.mark.parametrize(
    ("options", "scale"), [({"degrade": "box"}, 2), ({"scale": 4}, 4), ({"scale": 3}, 3)]
)
def test_a_vdsr_with_pairs_or_a_named_scale_learns_that_alone(tmp_path, options, scale):
    assert train("vdsr", tmp_path / "m.safetensors", **options).scales == (scale,)


def test_a_compact_file_gives_the_same_bytes_but_cannot_be_trained_on(folder, tmp_path):
    model = picosr.load_model(folder / "adder-vdsr.safetensors")
    save_model(model.compact(), path := tmp_path / "compact.safetensors")
    compact = picosr.load_model(path)
    assert not any(key.startswith("floats") for key in compact.tensors())
    assert np.array_equal(picosr.upscale(IMAGE, 3, compact.in_float()), picosr.upscale(IMAGE, 3, model))
    assert len(list(compact.features(IMAGE))) == 4
    with pytest.raises(picosr.UsageError, match="only its 8-bit weights"):
        train("adder-vdsr", tmp_path / "m.safetensors", init=str(path))


@pytest.mark.parametrize("adder", [True, False])
def test_layers_join_without_changing_the_output(in_float, adder):
    torch.manual_seed(0)
    form, inputs = QuickAdder(Design("vdsr", 8, 10, adder), 2), 255 * torch.rand(2, 1, 12, 12)
    outputs, idle = [], []
    for progress in 0, 0.25, 0.5:
        form.advance(progress)
        outputs.append(form(inputs))
        idle.append(sum(map(form.idle, range(12))))
    assert idle == [4, 2, 0]
    torch.testing.assert_close(outputs[0], outputs[2], atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("route", "width", "depth", "baseline"),
    [
        ("direct", 8, 8, "vdsr"),
        ("tied", 8, 2, "vdsr"),
        ("converted", 16, 2, "vdsr"),
        ("converted-tied", 16, 2, "tied"),
    ],
)
def test_a_taught_run_resumes_without_its_teacher_s_file(folder, tmp_path, route, width, depth, baseline):
    teacher = tmp_path / "teacher.safetensors"
    teacher.write_bytes((folder / f"{baseline}.safetensors").read_bytes())
    options = {"steps": 8, "batch": 3, "width": width, "depth": depth, "threads": 1, "route": route}
    untaught = train("adder-vdsr", tmp_path / "untaught.safetensors", **options)
    whole = train("adder-vdsr", tmp_path / "whole.safetensors", init=str(teacher), **options)

    def stop(run, _):
        if run.step == 2:
            raise InterruptedError

    output = tmp_path / "resumed.safetensors"
    with pytest.raises(InterruptedError):
        run_job(TrainingJob(recipe="adder-vdsr", output=output, init=str(teacher), **options), stop, print)
    teacher.unlink()
    resumed = train("adder-vdsr", output, resume=True, **options)
    assert all(np.array_equal(tensor, resumed.tensors()[key]) for key, tensor in whole.tensors().items())
    assert not np.array_equal(whole.floats[-1].weights, untaught.floats[-1].weights)


@pytest.mark.parametrize(
    ("name", "scale", "cause"),
    [("adder-carn", 2, "not this architecture's baseline"), ("adder-small", 3, "x2 alone")],
)
def test_a_teacher_that_does_not_fit_is_refused(tmp_path, name, scale, cause):
    with pytest.raises(picosr.UsageError, match=cause):
        train(name, tmp_path / "m.safetensors", scale=scale, init="conv-small")


def test_the_paper_s_route_has_its_form_its_optimiser_and_its_steps():
    for name, rates in ("adder-vdsr", [1, 0.1, 0.01, 0.001]), ("adder-carn-1of4", [1, 1, 1, 0.5]):
        recipe = find_recipe(name, "paper")
        form = recipe.build(2)
        optimizer = form.optimizer(recipe.rate)
        assert (type(optimizer), form.graph.design.published) == (torch.optim.Adam, True)
        assert [group["lr"] for group in optimizer.param_groups] == pytest.approx([3e-4, 3e-3])
        assert [form.schedule(progress) for progress in (0.1, 0.3, 0.6, 0.9)] == pytest.approx(rates)


def test_a_baseline_in_the_published_form_teaches_in_that_form():
    pupil = QuickAdder(Design("vdsr", 16, 1), 2)
    pupil.start_from(QuickAdder(Design("vdsr", 8, 1, adder=False, published=True), 2).freeze("", {}))
    assert pupil.teacher.graph.design.published


@pytest.mark.parametrize("plan", ["small", "edsr"])
def test_with_its_statistics_kept_an_adder_s_step_leaves_flat_input_alone(plan):
    torch.manual_seed(0)
    form = QuickAdder(Design(plan, 8, 1), 2)
    optimizer, block = form.optimizer(0.1), form.blocks[1]
    inputs = 255 * torch.rand(2, form.graph.colours, 12, 12)
    for _ in range(60):  # batch norm settles
        form(inputs)
    form.advance(1)
    optimizer.param_groups[0]["lr"] = 0
    flat, weights = torch.zeros(1, 8, 4, 4), block.adder.weight.detach().clone()
    level = block.linear(flat)
    form(inputs).square().mean().backward()
    optimizer.step()
    assert (block.adder.weight - weights).abs().mean() > 0.1
    torch.testing.assert_close(block.linear(flat), level, atol=1e-4, rtol=0)

    # Where the input is zero, AdderNet's gradient is all -W, and none of it may be left.
    optimizer.zero_grad()
    block.linear(flat).sum().backward()
    given = block.adder.weight.grad.flatten().clone()
    optimizer.step()
    left = block.adder.weight.grad.flatten()
    assert left.norm() < 1e-4 * given.norm() or torch.cosine_similarity(left, given, 0).abs() < 0.5


def test_without_a_gradient_vdsr_s_baseline_decays_to_the_identity():
    form = QuickAdder(Design("vdsr", 8, 1, adder=False), 2)
    weight = form.blocks[1].weight
    identity, optimizer = torch.nn.init.dirac_(torch.empty_like(weight)), form.optimizer(1)
    before, weight.grad = weight.detach() - identity, torch.zeros_like(weight)
    optimizer.step()
    torch.testing.assert_close(weight.detach() - identity, 0.9 * before)


@pytest.mark.parametrize("width", [8, 32])
def test_at_another_width_vdsr_s_baseline_stays_near_the_identity(width):
    torch.manual_seed(0)
    source, form = (QuickAdder(Design("vdsr", n, 3, adder=False), 2) for n in (16, width))
    form.start_from(source.freeze("", {}))
    for block in form.blocks[1:-1]:
        assert (block.weight[:, :, 1, 1] - torch.eye(width)).abs().max() < 0.2
