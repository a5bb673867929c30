import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import picosr
from picosr.models.adder import model as adder_model
from picosr.models.adder.floats import FloatLayer
from picosr.models.adder.graph import Layer
from picosr.models.adder.integers import Grid, IntegerLayer, quantise
from picosr.models.file import read_tensors, save_model, write_tensors


@given(st.integers(0, 2**32), st.sampled_from([1, 3]), st.booleans())
def test_an_integer_layer_follows_its_definition(isa, seed, size, adder):
    rng = np.random.default_rng(seed)
    inputs, outputs = 8 * rng.integers(1, 6, 2) if adder else rng.integers(1, 20, 2)
    height, width = rng.integers(1, 20, 2)
    layer = Layer((0,), inputs, outputs, size, adder, residual=0)
    weights = rng.integers(-128, 128, layer.shape, np.int8 if adder else np.int16)
    x = rng.integers(256, size=(height + size - 1, width + size - 1, inputs), dtype=np.uint8)
    term = rng.integers(256, size=(height, width, outputs), dtype=np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(int), layer.shape[1:])
    sums = (np.abs(windows - 128 - weights) if adder else windows * weights).sum((3, 4, 5))
    gains = rng.integers(-(2**17), 2**17, outputs, np.int32)
    biases = (2**33 - gains * sums.mean((0, 1))).astype(np.int64)
    table = rng.integers(256, size=1024, dtype=np.uint8)
    ours = IntegerLayer(layer, weights, gains, biases, np.array([-3000], np.int32), table, last=False)
    index = ((sums * gains + biases >> 12) - 3000 * term.astype(int)) >> 12
    assert np.array_equal(ours(x, [term]), table[index.clip(0, 1023)])


@given(st.integers(0, 2**32), st.sampled_from([2, 3, 4]), st.sampled_from([1, 3]))
def test_tiles_threads_and_instruction_sets_give_the_same_bytes(
    select_isa, monkeypatch, seed, scale, colours
):
    rng = np.random.default_rng(seed)
    image = rng.integers(256, size=(*rng.integers(1, 50, 2), colours), dtype=np.uint8)
    select_isa(picosr._native.supported_isas()[0])
    whole = picosr.upscale(image, scale, "adder-small", threads=1)
    select_isa(picosr._native.supported_isas()[-1])
    with monkeypatch.context() as patch:
        patch.setattr(adder_model, "_TILE_BYTES", 1)
        assert np.array_equal(picosr.upscale(image, scale, "adder-small", threads=3), whole)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_flat_colour_stays_that_colour(scale):
    for colour in (0, 0, 0), (255, 255, 255), (200, 30, 99), (128, 128, 128):
        assert (picosr.upscale(np.full((6, 5, 3), colour, np.uint8), scale, "adder-small") == colour).all()


def test_a_layer_rounds_to_the_nearest_byte():
    layer, gains = Layer((0,), 1, 8, 1, relu=True), np.linspace(0.013, 0.9, 8, dtype=np.float32)
    norm = np.array([0, 1, 1, 0], np.float32)[:, None].repeat(8, 1)
    exact = FloatLayer(layer, gains.reshape(layer.shape), norm, np.array(1, np.float32))
    x = np.arange(256, dtype=np.uint8).reshape(16, 16, 1)
    rounded = quantise(exact, [Grid(0, 1)], Grid(0, 1))(x, [])
    assert np.abs(rounded - exact(x.astype(np.float32), [])).max() < 0.51


def test_it_pickles():
    model, image = picosr.load_model("adder-small"), np.arange(64, dtype=np.uint8).reshape(8, 8)
    assert np.array_equal(
        picosr.upscale(image, 2, model), picosr.upscale(image, 2, pickle.loads(pickle.dumps(model)))
    )


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("design", lambda t: t + np.int32([9, 0, 0, 0, 0, 0]), "no network has plan"),
        ("design", lambda t: t + np.int32([0, 8, 0, 0, 0, 0]), "has shape"),
        ("floats.1.norm", lambda t: t * np.nan, "not finite"),
        ("floats.1.alpha", lambda t: t * 0, "above zero"),
        ("integers.0.weights", lambda t: t * 0 + 5000, "outside"),
        ("integers.2.table", lambda t: t[:100], "has shape"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, key, change, cause):
    save_model(picosr.load_model("adder-small"), path := tmp_path / "m.safetensors")
    tensors, metadata = read_tensors(path, "model", 1)
    write_tensors(
        path, "model", 1, {**tensors, key: np.asarray(change(tensors[key]))}, metadata, overwrite=True
    )
    with pytest.raises(picosr.InputError, match=cause):
        picosr.load_model(path)


def test_a_model_without_weights_names_the_command_that_trains_it(cli):
    listed = {(row["name"], row["scale"]): row["trained"] for row in json.loads(cli("models", "--json").out)}
    assert (listed["adder-edsr", 3], listed["adder-small", 3]) == (False, True)
    with pytest.raises(picosr.UsageError, match="picosr train adder-edsr -s 3"):
        picosr.upscale(np.zeros((4, 4), np.uint8), 3, "adder-edsr")


def test_the_shipped_network_keeps_its_quality_in_8_bits(data):
    model = picosr.load_model("adder-small", 2)
    truths = [
        picosr.measure.crop_to_multiple(picosr.media.read_pixels(p), 2)
        for p in (data / "test/Set5").iterdir()
    ]
    whole, floats, baseline = (
        np.mean([picosr.psnr(truth, picosr.upscale(picosr.shrink(truth, 2), 2, m), 2) for truth in truths])
        for m in (model, model.in_float(), "conv-small")
    )
    assert whole >= max(37.0, floats - 0.1, baseline - 0.3)
