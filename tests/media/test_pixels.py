import numpy as np
import pytest
from PIL import Image

from picosr.media import read_pixels


@pytest.mark.parametrize(
    ("name", "mode", "stored", "expected"),
    [
        ("a.png", "RGB", (1, 2, 3), [1, 2, 3]),
        ("a.bmp", "L", 9, 9),
        ("a.png", "LA", (0, 51), 204),
        ("a.png", "RGBA", (0, 255, 0, 0), [255, 255, 255]),
        ("a.pgm", "I;16", 100 * 257 - 100, 100),
        ("a.tif", "CMYK", (255, 0, 0, 51), [0, 204, 204]),
    ],
)
def test_any_still_reads_as_it_looks(tmp_path, name, mode, stored, expected):
    Image.new(mode, (3, 2), stored).save(tmp_path / name)
    pixels = read_pixels(tmp_path / name)
    assert (pixels.dtype, pixels.tolist()) == (np.uint8, [[expected] * 3] * 2)
    assert pixels.flags.writeable
