from functools import partial
from itertools import pairwise

import numpy as np
import pytest

import picosr
from picosr.models.source import Traits
from picosr.pipeline.alpha import enlarge_alpha, fill_hidden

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


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def windows(plane, radius):
    return np.lib.stride_tricks.sliding_window_view(np.pad(plane, radius, "edge"), (2 * radius + 1,) * 2)


def defined_fill(colour, alpha, reach):
    """The rule as it is stated, on the whole picture in each round."""
    alpha = alpha.astype(float)
    empty = 32 * alpha <= windows(alpha, 4).max(axis=(2, 3))
    givers, colour = 32 * alpha > windows(alpha, 5).max(axis=(2, 3)), colour * ~empty[..., None]
    for _ in range(reach + 4):
        before = empty.copy()
        for dy, dx in (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1):
            takers = empty & np.roll(np.pad(givers, 1), (dy, dx), (0, 1))[1:-1, 1:-1]
            colour[takers], empty[takers] = np.roll(colour, (dy, dx), (0, 1))[takers], False
        givers = before & ~empty
    return colour


def specks(rng, height, width):
    """Faint and dense dots, with long clear and opaque stretches between them."""
    alpha = rng.choice(np.uint8([0, 3, 9, 120, 255]), (height, width), p=[0.96, 0.01, 0.01, 0.01, 0.01])
    alpha[10:20], alpha[30:90] = 0, 255
    return alpha


@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257), np.float32(1 / 256)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (50, 1), (45, 67)])
def test_the_fill_and_level_alpha_follow_their_definitions(rng, noise, unit, shape):
    colour, alpha = noise(*shape, 3) * unit, specks(rng, *shape) * unit
    np.testing.assert_array_equal(fill_hidden(colour, alpha, 3), defined_fill(colour, alpha, 3))
    made = noise(2 * shape[0], 2 * shape[1]) * unit
    level, doubled = np.ptp(windows(alpha, 1), axis=(2, 3)) == 0, np.ones((2, 2), bool)
    expected = np.where(np.kron(level, doubled), np.kron(alpha, doubled), made)
    np.testing.assert_array_equal(enlarge_alpha(alpha, range(shape[0]), 2, lambda _: made)[..., 0], expected)


@pytest.mark.parametrize("channels", [1, 3])
def test_an_adapted_model_runs_alpha_through_its_unadapted_weights(isa, rng, noise, channels):
    plain = picosr.load_model("fast", 2)
    adapted, colour, alpha = plain.adapted(Traits(noise=120)), noise(110, 67, channels), specks(rng, 110, 67)

    def run(model, image, cuts=()):
        out = np.empty((220, 134, image.shape[2]), np.uint8)
        for start, stop in pairwise([0, *cuts, 110]):
            model.run(image, start, stop, out[2 * start : 2 * stop])
        return out

    filled = run(adapted, defined_fill(colour, alpha, adapted.border))
    expected = np.dstack([filled, enlarge_alpha(alpha, range(110), 2, partial(run, plain))])
    for cuts in (), (1, 60, 95, 109):
        np.testing.assert_array_equal(run(adapted, np.dstack([colour, alpha]), cuts), expected)
