import zlib

import numpy as np
import pytest
import torch

import picosr
from picosr.data.pairs import Pair
from picosr.data.patches import Patches
from picosr.data.synthetic import synthetic_images
from picosr.models.catalogue import CATALOGUE
from picosr.pipeline.bands import run_model
from picosr.train.checkpoint import Run, read_checkpoint, save_checkpoint
from picosr.train.dataset import TrainingSet
from picosr.train.loop import Trainer
from picosr.train.lut import networks
from picosr.train.lut.direct import DirectTables
from picosr.train.lut.free import FreeTables
from picosr.train.lut.recipes import RECIPES
from picosr.train.lut.rounding import straightened
from picosr.train.lut.transfer import NetworkTables
from picosr.train.recipe import Recipe


def shaken(form, size):
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in form.parameters():
            weight += size * torch.randn_like(weight)
    return form


def difference(form, plane):
    """Between the form and its frozen model, away from the edges."""
    model, edge = form.freeze("frozen", {}), form.context * form.scales[-1]
    frozen = run_model(model, plane[..., None], 1)[edge:-edge, edge:-edge, 0]
    return abs(form(torch.tensor(plane).float()[None, None])[0, 0].detach().numpy() - frozen)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_direct_form_is_its_frozen_model_but_for_rounding(scale):
    plane = np.random.default_rng(0).integers(256, size=(20, 23), dtype=np.uint8)
    assert difference(shaken(DirectTables(["sdy", "sdy"], scale, 5), 0.1), plane).max() < 2.5


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_free_tables_start_by_repeating_pixels_and_freeze_with_their_entries(stages):
    form = FreeTables(["sy"] * stages, 2, 5)
    plane = np.random.default_rng(0).integers(240, size=(20, 23), dtype=np.uint8)
    repeated = run_model(form.freeze("", {}), plane[..., None], 1)[::2, ::2, 0]
    assert abs(repeated.astype(int) - plane).max() <= 3
    torch.manual_seed(0)
    torch.nn.init.normal_(form.entries[-1], std=20)
    assert difference(form, plane).max() < 2.5


def test_straightening_shrinks_the_file_and_spares_quiet_areas():
    form = FreeTables(["s"], 2)
    torch.manual_seed(0)
    torch.nn.init.normal_(form.entries[0])
    rough = form.freeze("", {})
    straight = straightened(rough)
    before, after = (len(zlib.compress(model.tensors()["stages.0.steps"])) for model in (rough, straight))
    assert after < 0.8 * before
    moves = abs(straight.stages[0].tables.astype(int) - rough.stages[0].tables).max((0, 2, 3))
    assert (moves <= np.ptp(np.indices((17,) * 4).reshape(4, -1), axis=0) // 3).all()


def test_a_finished_run_has_the_offset_taken_out_of_flat_areas():
    form = DirectTables(["sdy", "sdy"], 1)
    form.stages[0].base[:] = (form.stages[0].base * 0.9).round()

    def worst():
        model = form.freeze("", {})
        return max(abs(int(run_model(model, np.uint8([[[v]]]), 1).item()) - v) for v in range(16, 240))

    assert worst() > 2
    form.advance(1.0)
    assert worst() <= 1


@pytest.mark.parametrize("network", [networks.plain, networks.deep, networks.imdn, networks.dense])
def test_tables_equal_their_networks_on_grid_points(network):
    form = shaken(NetworkTables(["sy"], network, 3, 6), 0.02)
    plane = np.random.default_rng(0).integers(4, size=(12, 15), dtype=np.uint8) * 64
    assert form(torch.tensor(plane).float()[None, None])[0, 0, :3, :3].std() > 0.5  # not merely repeating
    assert difference(form, plane).max() < 2


@pytest.fixture(scope="module")
def trainer():
    images = synthetic_images(4, 0)

    def make(route, steps):
        torch.manual_seed(0)
        direct = route == "direct"
        form = FreeTables(["s", "sy"], 2, 5) if direct else NetworkTables(["s"], networks.plain, 2, 5)
        recipe = Recipe("test", lambda _: form, route, batch=8, patch=12, rate=8e-3 if direct else 3e-3)
        patches = Patches([(images, 1.0)], recipe.degradation.truth_size(12 + 2 * form.context, 2))
        return Trainer(
            recipe,
            Run("test", route, 2, [], 0, None, recipe.batch, steps, 1),
            form,
            TrainingSet(patches, list(map(Pair, images[:2]))),
        )

    return make


@pytest.mark.parametrize("route", ["direct", "network"])
def test_training_improves_the_frozen_model(trainer, route):
    training = trainer(route, 80)
    before = training.validate(training.form.freeze("test", {}), 1)
    list(training.steps())
    assert training.validate(training.form.freeze("test", {}), 1) > before + 1


@pytest.mark.parametrize(("route", "pause"), [("direct", 9), ("network", 9), ("network", 18)])
def test_a_resumed_run_ends_with_the_same_tables(trainer, tmp_path, route, pause):
    whole, resumed = trainer(route, 20), trainer(route, 20)
    for _ in whole.steps():
        if whole.run.step == pause:
            save_checkpoint(tmp_path / "checkpoint", whole.run, whole.form, whole.optimizer)
    read_checkpoint(tmp_path / "checkpoint").restore(resumed.form, resumed.optimizer)
    resumed.run.step = pause
    list(resumed.steps())
    for stage in range(len(whole.form.patterns)):
        assert torch.equal(whole.form.matrix(stage), resumed.form.matrix(stage))


def test_fine_tuning_starts_from_the_networks_and_moves_only_the_tables(trainer):
    training = trainer("network", 20)
    for _ in training.steps():
        if training.run.step == 17:
            handed_over = training.form.matrix(0).clone()
    assert 0 < (training.form.matrix(0) - handed_over).abs().max() < 0.5
    assert torch.equal(training.form.stages[0].sample(), handed_over)


def test_starting_from_a_model_takes_the_stages_that_fit():
    source = shaken(DirectTables(["sd", "sd"], 2, 6), 0.1).freeze("source", {})
    for scale, taken in (2, [False, True, True]), (3, [False, True, False]):
        form = DirectTables(["sd"] * 3, scale, 6)
        form.start_from(source)
        stages = form.freeze("copy", {}).stages
        assert [any(np.array_equal(a.tables, b.tables) for b in source.stages) for a in stages] == taken
    with pytest.raises(picosr.UsageError, match="no stage of source fits"):
        DirectTables(["y"], 2, 6).start_from(source)


def test_every_model_of_the_family_has_the_papers_route():
    family = {name for name in CATALOGUE if name.startswith(("sr-lut", "mulut"))}
    assert {recipe.name for recipe in RECIPES if recipe.method == "network"} == family
