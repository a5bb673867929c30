import numpy as np
import pytest

import picosr
from picosr import InputError, UsageError
from picosr.pipeline.span import Span


@pytest.mark.parametrize("slope", [3.3, 30])
def test_a_ramp_keeps_its_levels_and_gains_no_noise(sharpener, slope):
    ramp = np.tile(np.rint(2000 + slope * np.arange(2000)).astype(np.uint16), (8, 1))
    out = picosr.upscale(ramp, 2, sharpener)
    assert out.dtype == np.uint16
    assert len(np.unique(out)) > 3900
    assert np.abs(out - (2000 + slope * (np.arange(4000) / 2 - 0.25)))[:, 4:-4].max() <= 1.1


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("u2", 0, 65535),
        (">u2", 0, 65535),
        ("u2", 0, 4095),
        ("f2", 0, 1),
        ("f4", 0, 1),
        ("f8", 0, 255),
        ("f4", -1, 1),
    ],
)
def test_deep_arrays_get_the_detail_that_8_bits_get(sharpener, noise, dtype, black, white):
    image = noise(20, 30, 3)
    image[0, :2, 0] = 0, 255
    step = (white - black) / 255
    out = picosr.upscale((image * step + black).astype(dtype), 2, sharpener)
    assert out.dtype == dtype
    expected = picosr.upscale(image, 2, sharpener)
    assert np.abs((out.astype(float) - black) / step - expected).max() < 0.3
    assert np.abs(expected.astype(int) - picosr.upscale(image, 2, "bicubic")).mean() > 3


@pytest.mark.parametrize("value", [np.uint16(12345), np.uint16(65535), np.float32(0.123), np.float32(0)])
@pytest.mark.parametrize("scale", [2, 2.5])
def test_flat_stays_flat(sharpener, value, scale):
    assert (picosr.upscale(np.full((6, 7, 3), value), scale, sharpener) == value).all()


def test_floats_stay_within_zero_and_one(noise):
    out = picosr.upscale((noise(16, 16) > 127).astype(np.float32), 1.5, "lanczos")
    assert (out.min(), out.max()) == (0, 1)


def test_nearest_repeats_16_bit_values_exactly(noise):
    image = noise(9, 7, dtype=np.uint16)
    np.testing.assert_array_equal(picosr.upscale(image, 2, "nearest"), image.repeat(2, 0).repeat(2, 1))


def test_bits_sets_the_white_level(noise):
    dark = (noise(16, 16) > 127) * np.uint16(511)
    assert picosr.upscale(dark, 2, "lanczos").max() == 511
    assert 600 < picosr.upscale(dark, 2, "lanczos", bits=10).max() <= 1023
    with pytest.raises(InputError, match="holds 511, which does not fit in 8 bits"):
        picosr.upscale(dark, 2, "lanczos", bits=8)
    with pytest.raises(UsageError, match="bits=17 does not suit uint16"):
        picosr.upscale(dark, 2, "lanczos", bits=17)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_are_refused(value):
    with pytest.raises(InputError, match="NaN or infinite"):
        picosr.upscale(np.array([[0.5, value]]), 2, "bicubic")


@pytest.mark.parametrize("spot", [np.s_[3, 4], np.s_[2:5, 2:5], np.s_[0, :], np.s_[1:9:3, 1:40:5]])
@pytest.mark.parametrize(("dtype", "white", "hot"), [("u2", 4095, 65535), ("f4", 1, 5000), ("f4", 1, -5000)])
def test_hot_pixels_do_not_decide_the_detail_of_the_rest(sharpener, noise, spot, dtype, white, hot):
    clean = (noise(40, 40, dtype=float) * white).astype(dtype)
    marked = clean.copy()
    marked[spot] = hot
    expected, out = (picosr.upscale(image, 2, sharpener).astype(float) for image in (clean, marked))
    np.testing.assert_allclose(out[40:].clip(0, white), expected[40:], atol=white / 1000)
    assert np.abs(out).max() > abs(hot) / 2


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("rows", [1, 3, 200])
def test_the_span_counts_a_small_bright_object_wherever_the_bands_are_cut(noise, step, rows):
    image = noise(150, 30, 3).astype(np.float32)
    image[124:132, 5:13, 1], image[20, 20] = 900, 5000
    bands = (image[top : top + rows] for top in range(0, 150, rows))
    assert Span.of(bands, step) == Span(0, 0, 900, 5000)


@pytest.mark.parametrize("spot", [np.s_[0, 0], np.s_[17, :], np.s_[:, 40], np.s_[35:44, 5:13]])
@pytest.mark.parametrize("value", [300, 5000, -200, -5000])
def test_skimming_a_plane_finds_the_span_that_reading_it_all_does(noise, spot, value):
    plane = noise(256, 256).astype(np.float32)
    plane[spot] = value
    assert Span.of_plane(plane, 2) == Span.of([plane], 2)
