import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.measure import crop_to_multiple
from picosr.models.filters import resampling_matrix


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_shrinking_equals_matlab(data, isa, scale):
    paths = sorted((data / "test/Set5").glob("*.png"))
    assert len(paths) == 5
    for path in paths:
        expected = Image.open(data / f"matlab-bicubic/Set5/x{scale}" / path.name)
        np.testing.assert_array_equal(picosr.shrink(Image.open(path), scale), expected)


@pytest.mark.parametrize("scale", [1, 2, 3, 4, 8])
def test_shrinking_noise_equals_double_precision_rounded_after_each_pass(scale):
    image = np.random.default_rng(scale).integers(0, 256, (67, 91), np.uint8)
    expected = crop_to_multiple(image, scale)
    for _ in range(2):
        matrix = resampling_matrix(len(expected), len(expected) // scale, "bicubic")
        expected = np.floor(matrix @ expected + 0.5).clip(0, 255).T
    np.testing.assert_array_equal(picosr.shrink(image, scale), expected)


def test_box_shrinking_averages():
    image = np.array([[0, 4, 100, 100, 9], [8, 12, 200, 200, 9], [9, 9, 9, 9, 9]], np.uint8)
    assert picosr.shrink(image, 2, "box").tolist() == [[6, 150]]


@pytest.mark.parametrize(
    ("shape", "scale", "filter", "message"),
    [
        ((3, 9), 4, "bicubic", "too small"),
        ((8, 8), 1.5, "bicubic", "whole number"),
        ((8, 8), 0, "bicubic", "whole number"),
        ((8,), 2, "bicubic", "H x W"),
        ((8, 8), 2, "sinc", "unknown filter"),
    ],
)
def test_wrong_calls_name_the_cause(shape, scale, filter, message):
    with pytest.raises(picosr.PicosrError, match=message):
        picosr.shrink(np.zeros(shape, np.uint8), scale, filter)
