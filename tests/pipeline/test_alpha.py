import numpy as np
import pytest

import picosr

ROWS, COLUMNS = np.mgrid[:40, :40]
DISC = np.clip((12 - np.hypot(ROWS - 20, COLUMNS - 19)) * 200, 0, 255).astype(np.uint8)


def logo(hidden, colour=(200, 30, 60)):
    return np.dstack([np.where(DISC[..., None] > 0, colour, hidden), DISC]).astype(np.uint8)


@pytest.mark.parametrize("scale", [1.5, 2, 4])
@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
def test_hidden_colour_never_reaches_a_visible_pixel(sharpener, noise, scale, unit):
    first, second = (picosr.upscale(logo(h) * unit, scale, sharpener) for h in (0, noise(40, 40, 3)))
    np.testing.assert_array_equal(first, second)
    visible = first[first[..., 3] > 3 * unit][:, :3] / unit
    assert len(visible) > 400 * scale**2
    assert np.abs(visible - (200, 30, 60)).max() < 0.5


def test_nor_does_the_colour_of_a_pixel_that_is_all_but_clear(sharpener):
    image = np.full((30, 30, 4), (0, 255, 0, 1), np.uint8)
    image[10:20, 10:20] = (200, 30, 60, 255)
    out = picosr.upscale(image, 2, sharpener).astype(int)
    assert (np.abs(out[..., :3] - (200, 30, 60)) * out[..., 3:] / 255).max() < 4


def test_a_wholly_faint_image_keeps_its_colours(sharpener, noise):
    colour = noise(12, 12, 3)
    out = picosr.upscale(np.dstack([colour, np.full((12, 12), 2, np.uint8)]), 2, sharpener)
    np.testing.assert_array_equal(out[..., :3], picosr.upscale(colour, 2, sharpener))


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_goes_through_the_model_as_colour_does(sharpener, noise, channels):
    plane = noise(20, 24) // 2 + 100
    out = picosr.upscale(np.dstack([plane] * channels), 2, sharpener)
    np.testing.assert_array_equal(out[..., -1], picosr.upscale(plane, 2, sharpener))
    np.testing.assert_array_equal(out[..., -1], out[..., 0])


@pytest.mark.parametrize("scale", [1.5, 2])
def test_clear_stays_clear_and_opaque_stays_opaque(sharpener, scale):
    alpha = picosr.upscale(logo(0), scale, sharpener)[..., 3]
    middle = len(alpha) // 2
    assert (alpha[:4] == 0).all()
    assert (alpha[middle - 4 : middle + 4, middle - 4 : middle + 4] == 255).all()


def test_nearest_repeats_every_channel(noise):
    image = noise(9, 7, 4)
    np.testing.assert_array_equal(picosr.upscale(image, 3, "nearest"), image.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize("scale", [1.5, 2])
def test_float_colours_past_one_leave_alpha_as_it_would_be(sharpener, scale):
    plain = logo(0) / np.float32(255)
    bright, expected = (picosr.upscale(plain * (gain, -gain, gain, 1), scale, sharpener) for gain in (8, 0))
    np.testing.assert_array_equal(bright[..., 3], expected[..., 3])
    assert (bright[..., 3].min(), bright[..., 3].max()) == (0, 1)
