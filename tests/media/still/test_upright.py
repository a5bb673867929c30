import numpy as np
import pytest
from PIL import Image, ImageOps

from picosr.media.still.upright import upright


@pytest.mark.parametrize("orientation", range(1, 9))
def test_bands_through_a_temporary_file_equal_pillows_turn(photo, monkeypatch, orientation):
    monkeypatch.setattr("picosr.media.still.upright._IN_MEMORY_BYTES", 1000)
    image = Image.fromarray(photo)
    image.getexif()[274] = orientation
    bands = upright(np.split(photo.astype(np.uint16), [5, 6, 20]), orientation, rows=7)
    np.testing.assert_array_equal(np.concatenate(list(bands)), ImageOps.exif_transpose(image))
