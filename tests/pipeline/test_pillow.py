import numpy as np
import pytest
from PIL import Image, ImageOps

import picosr


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "I;16", "I;16B", "I", "F"])
def test_the_mode_and_the_values_are_kept(noise, mode):
    grey = mode[0] in "IF"
    image = Image.fromarray(noise(6, 5) if grey else noise(6, 5, 4)).convert(mode)
    out = picosr.upscale(image, 2, "nearest")
    assert (out.mode, out.size) == (mode, (10, 12))
    np.testing.assert_allclose(np.asarray(out), np.asarray(image).repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize(
    ("mode", "clear", "expected"),
    [("1", None, "L"), ("P", None, "RGB"), ("P", 0, "RGBA"), ("L", 7, "LA"), ("YCbCr", None, "RGB")],
)
def test_other_modes_become_one_that_blends(noise, mode, clear, expected):
    image = Image.fromarray(noise(6, 5, 3)).convert(mode)
    if clear is not None:
        image.info["transparency"] = clear
    out = picosr.upscale(image, 2, "nearest")
    assert out.mode == expected
    np.testing.assert_array_equal(np.asarray(out)[::2, ::2], np.asarray(image.convert(expected)))


def test_the_fourth_ink_is_not_taken_for_alpha(noise):
    inks = noise(8, 8, 4)
    inks[..., 3] = 0
    out = picosr.upscale(Image.frombytes("CMYK", (8, 8), inks.tobytes()), 2, "bicubic")
    np.testing.assert_array_equal(np.asarray(out)[..., :3], picosr.upscale(inks[..., :3], 2, "bicubic"))


def test_a_turned_photo_comes_back_upright_with_its_profile_and_print_size(noise, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(noise(6, 10, 3)).save(tmp_path / "a.jpg", exif=exif, dpi=(100, 150), icc_profile=b"icc")
    with Image.open(tmp_path / "a.jpg") as image:
        out = picosr.upscale(image, 2, "nearest")
        np.testing.assert_array_equal(np.asarray(out)[::2, ::2], np.asarray(ImageOps.exif_transpose(image)))
    assert out.info == {"icc_profile": b"icc", "dpi": (300, 200)}


def test_an_inks_edges_stay_off_the_other_plates(sharpener, noise):
    inks = np.full((8, 8, 4), 40, np.uint8)
    inks[..., 1] = noise(8, 8)
    out = np.asarray(picosr.upscale(Image.frombytes("CMYK", (8, 8), inks.tobytes()), 2, sharpener))
    assert (out[..., [0, 2, 3]] == 40).all()
    np.testing.assert_array_equal(out[..., 1], picosr.upscale(inks[..., 1], 2, sharpener))
