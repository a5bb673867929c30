import numpy as np

from picosr.report.comparison import Box, most_detailed


def test_the_crop_goes_where_the_detail_is():
    image = np.tile(np.arange(200, dtype=np.uint8), (120, 1))
    image[70:90, 150:170] = np.random.default_rng(0).integers(0, 256, (20, 20))
    x, y, width, height = most_detailed(image, 32)
    assert x <= 150 < 170 <= x + width
    assert y <= 70 < 90 <= y + height


def test_the_crop_never_leaves_the_image():
    assert most_detailed(np.zeros((5, 32, 3), np.uint8), 64) == Box(0, 0, 32, 5)
