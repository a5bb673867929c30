"""`checkpoints-1` holds checkpoints of the last release that wrote format 1, each stopped after one step.

`outputs.npz` there has what its models made of `CORNER`. Never make these files again with a later version.
"""

import json
import lzma
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

import picosr
from picosr.models.adapting import AdaptiveModel
from picosr.models.source import Traits
from picosr.train import train
from picosr.train.checkpoint import read_checkpoint
from picosr.train.forms import build_form, record_of
from picosr.train.recipes import RECIPES

FILES = Path(__file__).with_name("checkpoints-1")
OUTPUTS = np.load(FILES / "outputs.npz")
CORNER = np.load(FILES.with_name("1") / "outputs.npz")["picture"][:12, :14]


def run(model):
    if model.task == "demosaic":
        return picosr.demosaic(CORNER[..., 1], "GRBG", model)
    if model.scale == 1:
        return picosr.restore(CORNER, model, source="noisy")
    if isinstance(model, AdaptiveModel):  # That release also undid faint damage, which is now left alone.
        assert model.estimate(CORNER) == Traits(codec=89)
        model = model.adapted(Traits(blur=10, noise=2, jpeg=13, codec=89))
    return picosr.upscale(CORNER, model.scale, model)


@pytest.mark.parametrize("name", sorted(path.name.split(".")[0] for path in FILES.glob("*.xz")))
def test_a_checkpoint_of_format_1_goes_on_and_is_saved_with_its_form(tmp_path, monkeypatch, name):
    output, path = tmp_path / "m.safetensors", tmp_path / "m.safetensors.checkpoint"
    path.write_bytes(lzma.decompress((FILES / f"{name}.checkpoint.xz").read_bytes()))
    old = read_checkpoint(path)
    form = old.build()
    old.restore(form, form.optimizer(1e-3))
    form.advance(1.0)
    assert np.abs(run(form.freeze("m", {})).astype(int) - OUTPUTS[name]).mean() < 0.1

    backward = torch.Tensor.backward
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(torch.Tensor, "backward", lambda x: signal.raise_signal(signal.SIGINT) or backward(x))
        train(old.run.recipe, output, resume=True, threads=1)
    monkeypatch.setattr("picosr.train.checkpoint.migrated", None)
    assert read_checkpoint(path).run.form == json.loads(json.dumps(old.run.form))
    assert train(old.run.recipe, output, resume=True, threads=1).origin["steps"] == "3"


def test_every_recipe_s_form_can_be_recorded():
    one_of_each = {record_of(recipe.form)["kind"]: recipe for recipe in reversed(RECIPES)}
    for recipe in one_of_each.values():
        record = json.loads(json.dumps(record_of(recipe.form_at(2))))
        assert build_form(record).state_dict().keys() == recipe.build(2).state_dict().keys()
