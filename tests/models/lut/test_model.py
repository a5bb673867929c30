import pickle

import numpy as np
import pytest

import picosr
from picosr.models.file import read_tensors, save_model, write_tensors
from picosr.pipeline.bands import run_model

IMAGE = np.random.default_rng(0).integers(256, size=(21, 21, 1), dtype=np.uint8)

PAPER = [
    (["s"], 1.274, 3),
    (["sdy"], 3.823, 5),
    (["sdy"] * 2, 4.062, 9),
    (["sdy"] * 3, 4.301, 13),
]


@pytest.mark.parametrize(("stages", "mebibytes", "field"), PAPER)
def test_sizes_and_receptive_fields_are_the_papers(random_model, stages, mebibytes, field):
    model = random_model(stages, 4, interval=4)
    assert model.cost().table_bytes / 2**20 == pytest.approx(mebibytes, abs=0.0005)
    assert model.cost().receptive_field == field

    perturbed = IMAGE.copy()
    perturbed[10, 10] ^= 128
    changed = run_model(model, IMAGE, 1) != run_model(model, perturbed, 1)
    for places in np.nonzero(changed)[:2]:
        assert (places.min() // 4, places.max() // 4) == (10 - field // 2, 10 + field // 2)


def test_cost_counts_five_rows_for_each_pattern_and_rotation(random_model):
    cost = random_model(["sdy", "sd"], 3, interval=4).cost()
    assert [(r.count, r.size, r.memory) for r in cost.lookups] == [(60, 1, 17**4), (40, 9, 9 * 17**4)]
    assert cost.multiplications == {"int8": 60 + 40 * 9, "int16": 1}  # only three patterns need a division


def test_a_saved_or_pickled_model_gives_the_same_bytes(random_model, tmp_path):
    model = random_model(["sd", "y"], 3)
    expected = run_model(model, IMAGE, 1)
    save_model(model, tmp_path / "m.safetensors")
    for copy in picosr.load_model(tmp_path / "m.safetensors"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(run_model(copy, IMAGE, 1), expected)


def zeros(*shape, dtype=np.int8):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stages.1.steps": None}, "'stages.1.steps' is missing"),
        ({"stages.0.steps": None, "stages.0.patterns": None}, "'stages.0.patterns' is missing"),
        ({"stages.1.steps": None, "stages.1.patterns": None}, "must enlarge by 2"),
        ({"stray": zeros(1)}, "is missing"),
        ({"stages.1.steps": zeros(1, 625, 2, 2, dtype=np.float32)}, "float32, not int8"),
        ({"stages.1.steps": zeros(1, 624, 2, 2)}, "not 624"),
        ({"stages.1.steps": zeros(2, 625, 2, 2)}, "has shape"),
        ({"stages.1.steps": zeros(1, 625, 2, 1)}, "not 2x1"),
        ({"stages.1.steps": zeros(1, 625, 3, 3)}, "must enlarge by 2"),
        ({"stages.0.steps": zeros(1, 625, 2, 2)}, "the rest by 1"),
        ({"stages.0.patterns": np.full((1, 4, 2), -128, np.int8)}, "outside -7..7"),
        ({"stages.0.patterns": zeros(0, 4, 2), "stages.0.steps": zeros(0, 625, 1, 1)}, "1 to 16 patterns"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(random_model, tmp_path, changes, cause):
    path = tmp_path / "m.safetensors"
    save_model(random_model(["s", "y"], 2), path)
    tensors, metadata = read_tensors(path, "model", 1)
    tensors = {key: tensor for key, tensor in (tensors | changes).items() if tensor is not None}
    write_tensors(path, "model", 1, tensors, metadata, overwrite=True)
    with pytest.raises(picosr.InputError, match=rf"m\.safetensors: damaged.*{cause}"):
        picosr.load_model(path)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-1] + bytes([b[-1] ^ 1])])
def test_damaged_bytes_are_noticed(random_model, tmp_path, damage):
    path = tmp_path / "m.safetensors"
    save_model(random_model(["s"], 2), path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(picosr.InputError, match="damaged"):
        picosr.load_model(path)
