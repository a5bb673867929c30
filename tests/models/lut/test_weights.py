import numpy as np
import pytest

import picosr
from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.measure.published import published_scores
from picosr.media import read_pixels
from picosr.models.lut.npy import import_tables

SHIPPED = [(name, scale) for name in ("sr-lut-s", "mulut-sdy", "mulut-sdy-x2") for scale in (2, 3, 4)]
SHIPPED += [("mulut-sdy-x3", 4)]


@pytest.fixture(scope="module")
def released(data):
    return import_tables([data / "mulut-release/tables"], "released")


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_authors_tables_give_their_outputs_byte_for_byte(data, released, isa, threads, monkeypatch):
    monkeypatch.setattr("picosr.pipeline.bands._MIN_BAND_PIXELS", 1)  # these images are small
    inputs = sorted((data / "mulut-release/input").glob("*.png"))
    assert len(inputs) == 5
    for path in inputs:
        expected = read_pixels(data / "mulut-release/output" / path.name)
        np.testing.assert_array_equal(picosr.upscale(read_pixels(path), 4, released, threads), expected)


@pytest.mark.parametrize("folder", ["Set5", "Set14", "BSD100"])
@pytest.mark.parametrize(("name", "scale"), SHIPPED)
def test_shipped_weights_meet_their_published_rows(data, name, scale, folder):
    (row,) = (row for row in published_scores(folder, scale) if row.model == name)
    dataset = find_dataset(data / "test" / folder, scale)
    [result] = evaluate(dataset, Upscaling(scale), [picosr.load_model(name, scale)])
    assert result.mean.psnr >= row.psnr[folder] - 0.10


@pytest.mark.parametrize(("name", "scale"), SHIPPED)
def test_shipped_weights_keep_flat_areas_within_a_level(name, scale):
    model = picosr.load_model(name, scale)
    for level in range(256):
        out = picosr.upscale(np.full((1, 1), level, np.uint8), scale, model).astype(int)
        assert abs(out - level).max() <= 1, level
