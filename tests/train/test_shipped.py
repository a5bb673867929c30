import signal

import numpy as np
import pytest
import torch
from PIL import Image

import picosr
from picosr.data.synthetic import synthetic_images
from picosr.models import catalogue
from picosr.models.entry import WEIGHTS
from picosr.models.file import read_model
from picosr.train.shipped.files import ABLATION, FILES

BRIEF = ("--shipped", "--length", 1e-6, "--threads", 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("train")
    names = "open", "photos", "art", "screens", "video", "clipart", "cels", "pages"
    for name, image in zip(names, synthetic_images(len(names), 0), strict=True):
        (root / name).mkdir()
        Image.fromarray(image).save(root / name / "a.png")
    return root


def with_starts(run):
    yield run
    for earlier in filter(None, (run.init, *(kept for kept, _ in run.keeps))):
        yield from with_starts(earlier)


def test_each_shipped_file_has_one_entry_and_each_run_one_name():
    assert sorted(file.name for file in FILES) == sorted(path.stem for path in WEIGHTS.iterdir())
    lasts = (*ABLATION, *(run for file in FILES for run in (file.run, *file.others)))
    runs = [run for last in lasts for run in with_starts(last)]
    by_name = {run.name: run for run in runs}
    assert all(repr(by_name[run.name]) == repr(run) for run in runs)


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("fast", 2),
        ("fast", 3),
        ("fast", 1),
        ("drawing-fast", 2),
        ("mulut-sdy", 2),
        ("adder-small", 3),
        ("demosaic-balanced", 1),
    ],
)
def test_a_file_is_made_like_the_shipped_one_without_reading_any(cli, monkeypatch, folder, name, scale):
    monkeypatch.setattr(catalogue, "_load_entry", None)
    result = cli("train", name, "-s", scale, "--data", folder, "-o", folder / "made", *BRIEF)
    assert result.status == 0, result.err
    file = catalogue.CATALOGUE[name].weights(scale).name
    made, shipped = (read_model(root / file, name).tensors() for root in (folder / "made", WEIGHTS))
    assert made.keys() == shipped.keys()
    # The layers that mix the basis weights have units for each trait, and most shipped ones know only eight.
    sized = (key for key in made if "estimator" in key or not key.endswith(("hidden", "amounts")))
    assert not [key for key in sized if made[key].shape != shipped[key].shape]


def test_the_same_command_goes_on_after_a_stop_and_gives_the_same_weights(cli, monkeypatch, folder, tmp_path):
    def make(output):
        return cli(
            "train", "tiny", "--data", folder, "-o", output, "--shipped", "--length", 1e-4, "--threads", 1
        )

    backward = torch.Tensor.backward
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "backward", lambda x: signal.raise_signal(signal.SIGINT) or backward(x))
        assert make(tmp_path / "broken").status == 130
    assert "resuming from step 1" in make(tmp_path / "broken").err
    assert make(tmp_path / "whole").status == 0
    broken, whole = (picosr.load_model(tmp_path / n / "tiny_x3.safetensors") for n in ("broken", "whole"))
    assert all(map(np.array_equal, broken.network, whole.network))
    assert "already exists" in make(tmp_path / "whole").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["edsr", "--shipped", "--data", "."], "no such file is shipped"),
        (["tiny", "-s", 4, "--shipped", "--data", "."], "no such file is shipped"),
        (["tiny", "--shipped"], "one --data folder"),
        (["tiny", "--shipped", "--data", "."], "has no folder 'open'"),
        (["tiny", "--shipped", "--data", ".", "--steps", 3], "leave out --steps"),
        (["tiny", "--length", 2], "goes with --shipped"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = cli("train", *arguments, "-o", "made")
    assert (result.status > 0, result.err.count("\n"), list(tmp_path.iterdir())) == (True, 1, [])
    assert cause in result.err
