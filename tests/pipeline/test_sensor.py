"""Demosaicing what a sensor really gives: a black level, no white balance, noise and hot pixels."""

from pathlib import Path

import numpy as np
import pytest

import picosr
from picosr.data.sources.optics import filtered, rounded
from picosr.measure.scores import colour_psnr
from picosr.media import read_pixels
from picosr.models.demosaic.bayer import PATTERNS, mosaic_of
from picosr.pipeline.coding import srgb_decode, srgb_encode
from picosr.pipeline.noise import measure_noise
from picosr.pipeline.probe import probe

PHOTO = read_pixels(Path(__file__).parents[2] / "examples/cat.png")
BLACK, WHITE, GAINS = 256, 4095, np.array([2, 1, 1.5])


def sensed(pattern="RGGB", electrons=None, picture=PHOTO):
    light = mosaic_of(srgb_decode(picture / 255) / GAINS, pattern)
    if electrons:
        light = np.random.default_rng(0).poisson(light * electrons) / electrons
    return np.rint(BLACK + light.clip(0, 1) * (WHITE - BLACK)).astype(np.uint16)


def score(samples, picture=PHOTO):
    light = (samples - float(BLACK)) * GAINS / (WHITE - BLACK)
    return colour_psnr(picture, np.rint(255 * srgb_encode(light.clip(0, 1))))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_bare_mosaic_scores_as_a_developed_one_and_keeps_its_samples(pattern):
    mosaic = sensed(pattern)
    out = picosr.demosaic(mosaic, pattern)
    assert score(out) > colour_psnr(PHOTO, picosr.demosaic(mosaic_of(PHOTO, pattern), pattern)) - 0.5
    assert np.array_equal(mosaic_of(out, pattern), mosaic)


@pytest.mark.parametrize("sigma", [3, 6, 12])
def test_noise_is_measured_through_texture_and_beside_clipping(sigma):
    noisy = mosaic_of(PHOTO) + np.random.default_rng(0).normal(0, sigma, PHOTO.shape[:2])
    noisy[:60], noisy[-60:] = 0, 255
    found = measure_noise(probe(np.rint(noisy).clip(0, 255).astype(np.uint8), (0, 0)))
    assert found.likely == pytest.approx(sigma, rel=0.2)
    assert found.least > 0.7 * sigma


def test_noise_that_clips_at_black_is_still_found():
    noisy = rounded(np.random.default_rng(0).normal(8, 8, (200, 200)))
    assert picosr.demosaic(noisy).std() < picosr.demosaic(noisy, denoise=0).std() / 2


def test_fine_texture_in_colour_is_not_noise():
    grain = filtered(np.random.default_rng(0).normal(128, 40, (256, 256, 3)), sigmas=(1.2, 1.2))
    mosaic = mosaic_of(rounded(grain))
    assert measure_noise(probe(mosaic, (0, 0))).likely > 2.3
    assert np.array_equal(mosaic_of(picosr.demosaic(mosaic)), mosaic)


@pytest.mark.parametrize("pattern", ["RGGB", "GBRG"])
@pytest.mark.parametrize(("electrons", "gain"), [(120, 4), (470, 2.5), (1880, 0.8)])
def test_noise_is_taken_out_unless_the_caller_says_no(pattern, electrons, gain):
    mosaic = sensed(pattern, electrons)
    kept = picosr.demosaic(mosaic, pattern, denoise=0)
    assert np.array_equal(mosaic_of(kept, pattern), mosaic)
    assert score(picosr.demosaic(mosaic, pattern)) > score(kept) + gain


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float64])
@pytest.mark.parametrize("stuck", [0, 255])
def test_stuck_pixels_cost_little_and_the_input_is_left_alone(dtype, stuck):
    factor = {np.uint8: 1, np.uint16: 257, np.float64: 1 / 255}[dtype]
    clean = mosaic_of(PHOTO).astype(dtype) * dtype(factor)
    faulty = np.where(np.random.default_rng(0).random(clean.shape) < 5e-4, dtype(stuck * factor), clean)
    faulty.flags.writeable = False
    ideal, mended, kept = (
        colour_psnr(PHOTO, picosr.demosaic(mosaic, denoise=denoise) / factor)
        for mosaic, denoise in ((clean, 1), (faulty, 1), (faulty, 0))
    )
    assert kept + 1.5 < mended > ideal - 0.3


def test_a_star_is_not_a_hot_pixel():
    sky = np.full((64, 64), 20, np.uint8)
    sky[10, 10], sky[39:42, 39:42] = 255, [[40, 90, 40], [90, 255, 90], [40, 90, 40]]
    out = mosaic_of(picosr.demosaic(sky))
    assert (out[10, 10], out[40, 40]) == (20, 255)


def test_random_numbers_are_not_taken_for_a_noisy_picture():
    mosaic = np.random.default_rng(0).integers(0, 4096, (480, 640), np.uint16)
    assert np.array_equal(mosaic_of(picosr.demosaic(mosaic)), mosaic)


def test_marks_too_small_for_the_probe_to_meet_survive_denoising():
    page = np.full((640, 640, 3), 200, np.uint8)
    page[20:30, 20:30] = 0
    out = picosr.demosaic(sensed(electrons=470, picture=page))
    assert np.abs(out[23:27, 23:27].astype(int) - BLACK).max() < 30
    assert out[100:, 100:].std((0, 1)).max() < sensed(electrons=470, picture=page)[100::2, 101::2].std() / 2


def test_the_bytes_depend_on_neither_threads_nor_the_instruction_set(isa, select_isa):
    mosaic = sensed("GRBG", 470)[:-1, :-3].copy()
    mosaic[::37, ::41] = WHITE
    out = picosr.demosaic(mosaic, "GRBG", threads=5)
    select_isa("scalar")
    assert np.array_equal(out, picosr.demosaic(mosaic, "GRBG", threads=1))


def test_a_raw_file_is_developed_alike_by_the_call_and_the_command(cli, tmp_path, write_dng):
    samples = sensed(electrons=470)
    samples[50:250:20, 50] = WHITE
    path = write_dng(tmp_path / "shot.dng", samples, orientation=6)
    line = cli("demosaic", path).err
    assert ("noise of sigma" in line, "hot or dead pixel" in line) == (True, True)
    picture = picosr.develop(path)
    assert np.array_equal(picture, read_pixels(tmp_path / "shot_rgb.png"))
    upright = np.rot90(PHOTO, -1)
    assert colour_psnr(upright, picture) > colour_psnr(upright, picosr.develop(path, denoise=0)) + 2.5


def test_a_picture_is_enlarged_in_the_same_run(cli, tmp_path, write_dng):
    path = write_dng(tmp_path / "shot.dng", sensed()[100:164, 100:196])
    assert cli("demosaic", path, "-s", 3, "--upscale-model", "fast").status == 0
    large = picosr.upscale(picosr.develop(path), 3, "fast")
    assert np.array_equal(read_pixels(tmp_path / "shot_rgb_x3.png"), large)
    light = picosr.develop(path, 3, upscale_model="fast", linear=True)
    assert np.abs(255 * srgb_encode(light / 65535) - large).mean() < 1
    assert "its result would have" in cli("demosaic", path, "-s", 4, "--max-pixels", 10_000).err


def test_a_dump_is_developed_from_python(tmp_path):
    sensed("BGGR").astype(">u2").tofile(path := tmp_path / "frame.raw")
    layout = {"raw_size": PHOTO.shape[1::-1], "bits": 12, "byte_order": "big", "pattern": "bggr"}
    picture = picosr.develop(path, **layout, black_level=BLACK, gains=GAINS)
    assert (picture.dtype, colour_psnr(PHOTO, picture) > 38) == (np.uint8, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"denoise": -1}, "from 0 to 4"),
        ({"gains": (1, 2)}, "R,G,B"),
        ({"scale": 0.5}, "scale must be"),
        ({"upscale_model": "demosaic-mulut"}, "cannot enlarge"),
        ({"raw_size": (4, 4)}, "needs --bits"),
    ],
)
def test_a_wrong_call_is_refused_before_the_file_is_read(options, cause):
    with pytest.raises(picosr.UsageError, match=cause):
        picosr.develop("absent.dng", **options)
