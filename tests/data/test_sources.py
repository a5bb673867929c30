import os

import numpy as np
import pytest

from picosr.data.degrade import crop_to_multiple, shrink
from picosr.data.sources.codecs import CODECS, Planes, through_video
from picosr.data.sources.crops import SMALLEST, Crops
from picosr.data.sources.field import STILLS, degrade_clip, degrade_still, pan
from picosr.data.sources.looks import LOOKS, degrade_look
from picosr.data.sources.mixtures import Traits, draw_mixture
from picosr.data.sources.optics import filtered, rounded
from picosr.data.synthetic import synthetic_images
from picosr.errors import UsageError


@pytest.fixture(scope="module")
def picture():
    return synthetic_images(1, 0)[0][:131, :150]


def error(first, second):
    return np.sqrt(np.mean(np.square(first.astype(float) - second)))


@pytest.mark.parametrize("scale", [2, 3])
def test_each_still_is_repeatable_in_place_and_unlike_the_others(picture, scale):
    smalls = {name: degrade_still(picture, name, scale) for name in STILLS}
    assert len({small.tobytes() for small in smalls.values()}) == len(STILLS)
    clean = shrink(picture, scale)
    for name, small in smalls.items():
        assert np.array_equal(small, degrade_still(picture, name, scale))
        assert error(small, clean) < error(small, np.roll(clean, 1, 1)), name
        assert degrade_still(picture[..., 0], name, scale).shape == clean.shape[:2]


def test_an_unknown_name_lists_the_known(picture):
    with pytest.raises(UsageError, match="jpeg-50"):
        degrade_still(picture, "jpeg-51", 2)


def test_the_aliased_filter_has_opencvs_taps():
    impulse = np.zeros((2, 16, 1))
    impulse[:, [4, 11]] = 32
    assert filtered(impulse, 2, "aliased").ravel().tolist() == [0, -3, 19, 0, 0, 19, -3, 0]


def test_a_gaussian_has_its_sigma_along_each_axis():
    impulse = np.zeros((21, 21, 1))
    impulse[10, 10] = 1
    spread, squares = filtered(impulse, sigmas=(1.3, 0.8))[..., 0], np.arange(-10, 11) ** 2
    assert np.sqrt([spread.sum(1) @ squares, spread.sum(0) @ squares]) == pytest.approx([1.3, 0.8], abs=0.01)


@pytest.mark.parametrize("codec", CODECS)
def test_a_codec_loses_more_at_a_higher_level(picture, codec):
    frames = pan(picture, (96, 64))[:3]
    light, heavy = (through_video(frames, codec, level) for level in (4, 30))
    for plane in range(3):
        assert error(light[2][plane], frames[2][plane]) < error(heavy[2][plane], frames[2][plane]) < 20


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="this system has no scheduling policies")
def test_av1_leaves_the_caller_without_real_time_priority(picture):
    through_video(pan(picture, (64, 64))[:1], "av1", 40)
    assert os.sched_getscheduler(0) != os.SCHED_FIFO


def test_a_clip_keeps_its_frames_and_is_made_small(picture):
    small = degrade_clip(pan(picture, (96, 64)), "h264-23", 2)
    assert [(frame.y.shape, frame.cr.shape) for frame in small] == [((32, 48), (16, 24))] * 12


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_a_mixtures_traits_say_what_was_done(picture, scale):
    crops, seen = Crops([([picture[None]], 1)]), np.zeros(len(Traits()), bool)
    for seed in range(60):
        rng = np.random.default_rng(seed)
        mixture = draw_mixture(crops.draw(scale, rng), scale, rng)
        traits = mixture.traits
        seen |= np.array(traits) > 0
        if isinstance(mixture.small, Planes):
            assert traits.codec
            assert len(mixture.truth.y) == scale * len(mixture.small.y) >= scale * SMALLEST
            continue
        assert np.array_equal(mixture.small, mixture.clean) == (not any(traits[4:]))
        assert np.array_equal(mixture.clean, rounded(filtered(mixture.truth, scale))) == (not any(traits[:4]))
    assert seen.sum() >= (4 if scale == 1 else 7)


@pytest.mark.parametrize("scale", [2, 4])
def test_the_looks_are_repeatable_and_go_from_clean_to_ruined(picture, scale):
    smalls = [degrade_look(picture, name, scale) for name in LOOKS]
    assert np.array_equal(smalls[-1], degrade_look(picture, "old", scale))
    errors = [error(small, filtered(crop_to_multiple(picture, scale), scale, "box")) for small in smalls]
    assert errors == sorted(errors)
    assert errors[0] < 1
