"""Files that picosr 0.1.0 wrote keep their meaning. Never make these files again with a later version."""

import json
import lzma
import zlib
from pathlib import Path

import numpy as np
import pytest

import picosr
from picosr.train.checkpoint import read_checkpoint

FILES = Path(__file__).with_name("1")
CHECKSUMS = json.loads((FILES / "checksums.json").read_text())
OUTPUTS = dict(np.load(FILES / "outputs.npz"))
PICTURE = OUTPUTS.pop("picture")
CORNER = PICTURE[:12, :14]


def unpack(name, path):
    path.write_bytes(lzma.decompress((FILES / f"{name}.xz").read_bytes()))
    return path


def run(path, image):
    model = picosr.load_model(path)
    if model.task == "demosaic":
        return picosr.demosaic(image[..., 1], "GRBG", model)
    return picosr.upscale(image, model.scale, model)


@pytest.mark.parametrize("name", CHECKSUMS)
def test_an_integer_model_gives_the_same_bytes(tmp_path, isa, name):
    path = unpack(f"{name}.safetensors", tmp_path / "m.safetensors")
    for image, checksum in zip((PICTURE, PICTURE[..., 1]), CHECKSUMS[name], strict=False):
        assert zlib.crc32(run(path, image).tobytes()) == checksum


@pytest.mark.parametrize("name", [name for name in OUTPUTS if name.endswith(".safetensors")])
def test_a_float_model_gives_the_same_picture_but_for_ties_in_rounding(tmp_path, name):
    errors = np.abs(run(unpack(name, tmp_path / name), CORNER).astype(int) - OUTPUTS[name])
    assert (errors.max() <= 1, errors.mean() < 0.01) == (True, True)


@pytest.mark.parametrize("name", [name for name in OUTPUTS if name.endswith(".checkpoint")])
def test_a_checkpoint_resumes_with_the_shape_and_the_weights_that_it_holds(cli, tmp_path, name):
    """The networks in these files are far narrower and shallower than any recipe's."""

    def resume(output, steps):
        state = read_checkpoint(unpack(name, tmp_path / f"{output.name}.checkpoint")).run
        result = cli(
            "train", state.recipe, "-o", output, "--resume", "--steps", state.step + steps, "--threads", 1
        )
        assert result.status == 0, result.err
        assert f"resuming from step {state.step}" in result.err
        return picosr.load_model(output).tensors()

    held = resume(tmp_path / "held.safetensors", 0)
    assert np.abs(run(tmp_path / "held.safetensors", CORNER).astype(int) - OUTPUTS[name]).mean() < 0.1
    moved = resume(tmp_path / "moved.safetensors", 2)
    assert {key: moved[key].shape for key in held} == {key: tensor.shape for key, tensor in held.items()}
    assert all(key.startswith("integers.") for key in moved.keys() - held)  # a baseline gains its 8-bit form
    assert any(not np.array_equal(held[key], moved[key]) for key in held)
