import numpy as np
import pytest
from safetensors.numpy import save_file

import picosr
from picosr.models.catalogue import CATALOGUE
from picosr.models.file import read_tensors, save_model, write_tensors

SHIPPED = CATALOGUE["fast"].weights(2)


def test_a_cut_or_changed_file_is_refused_or_means_the_same(tmp_path):
    whole, path, rng = SHIPPED.read_bytes(), tmp_path / "m.safetensors", np.random.default_rng(0)
    header = 8 + int.from_bytes(whole[:8], "little")
    image = rng.integers(256, size=(9, 9), dtype=np.uint8)
    for length in (0, 5, header - 1, header, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(picosr.InputError, match=r"m\.safetensors: damaged"):
            picosr.load_model(path)
    outcomes = []
    for at in [*range(header), *rng.integers(header, len(whole), 50)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
        try:
            outcomes.append(picosr.upscale(image, model=picosr.load_model(path)))
        except picosr.InputError:
            continue
        assert at < header
    assert all(np.array_equal(out, picosr.upscale(image, model="fast")) for out in outcomes)


@pytest.mark.parametrize(
    ("kind", "version", "change", "cause"),
    [
        ("model", 2, {}, "upgrade picosr"),
        ("model", 1, {"family": "future"}, "unknown model family 'future'"),
        ("model", 1, {"scale": "3"}, "has shape"),
        ("model", 1, {"scale": "5"}, "no upscale model has scale 5"),
        ("model", 1, {"scale": "two"}, "damaged"),
        ("checkpoint", 1, {}, "not a picosr model"),
    ],
)
def test_wrong_metadata_is_named(tmp_path, kind, version, change, cause):
    tensors, metadata = read_tensors(SHIPPED, "model", 1)
    write_tensors(tmp_path / "m.safetensors", kind, version, tensors, metadata | change, overwrite=False)
    with pytest.raises(picosr.InputError, match=cause):
        picosr.load_model(tmp_path / "m.safetensors")


def test_another_programs_weights_are_refused(tmp_path):
    save_file({"weight": np.zeros(3)}, tmp_path / "m.safetensors")
    with pytest.raises(picosr.InputError, match="not a picosr model"):
        picosr.load_model(tmp_path / "m.safetensors")


def test_the_same_model_always_makes_the_same_file(tmp_path):
    for name in "abc":
        save_model(picosr.load_model("fast", 2), tmp_path / name)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
