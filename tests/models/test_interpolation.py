import numpy as np
import pytest

import picosr
from picosr.pipeline.bands import run_model
from picosr.pipeline.resample import resample

IMAGE = np.random.default_rng(0).integers(0, 256, (21, 17, 3), np.uint8)
every_model = pytest.mark.parametrize("name", ["nearest", "bilinear", "bicubic", "lanczos"])
every_scale = pytest.mark.parametrize("scale", [2, 3, 4])


@every_scale
def test_nearest_repeats_pixels(scale):
    expected = IMAGE.repeat(scale, axis=0).repeat(scale, axis=1)
    np.testing.assert_array_equal(picosr.upscale(IMAGE, scale, "nearest"), expected)


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos"])
@every_scale
def test_it_is_its_filter_with_the_edge_repeated(name, scale):
    padded = np.pad(IMAGE, ((3, 3), (3, 3), (0, 0)), "edge")
    expected = resample(padded, (23 * scale, 27 * scale), name)[
        3 * scale : -3 * scale, 3 * scale : -3 * scale
    ]
    np.testing.assert_array_equal(picosr.upscale(IMAGE, scale, name), expected)


@every_model
@every_scale
def test_a_band_needs_only_its_border(name, scale):
    model = picosr.load_model(name, scale)
    window = IMAGE[8 - model.border : 11 + model.border]
    band = run_model(model, window, 1, range(model.border, model.border + 3))
    np.testing.assert_array_equal(band, run_model(model, IMAGE, 1)[8 * scale : 11 * scale])


@every_model
def test_the_stated_receptive_field_is_the_real_one(name):
    model = picosr.load_model(name, 4)
    image = np.full((15, 15, 1), 100, np.uint8)
    image[7, 7] = 255
    changed_rows = np.nonzero(run_model(model, image, 1) != 100)[0] // 4
    assert np.ptp(changed_rows) + 1 == model.cost().receptive_field
