"""Pictures that are not photos: packed textures, counts, renders."""

import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import picosr
from picosr.media.still.convert import output_suffix

COUNTS = np.random.default_rng(0).integers(0, 162, (20, 24))


@pytest.fixture
def packed(photo):
    """A noisy texture whose alpha is 0 in its right third."""
    pixels = np.dstack([photo + np.random.default_rng(0).normal(0, 15, photo.shape), np.zeros((32, 48))])
    pixels[:, :32, 3] = 255
    return pixels.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257)])
def test_restoring_keeps_the_colours_of_clear_pixels(packed, unit):
    imagecodecs.imwrite("in.png", pixels := packed * unit)
    assert picosr.restore_file("in.png", "out.png", source_kind="noisy").notes == ()
    for out in imagecodecs.imread("out.png"), picosr.restore(pixels, source="noisy"):
        np.testing.assert_array_equal(out[pixels[..., 3] == 0], pixels[pixels[..., 3] == 0])
        assert (out[:, :32] != pixels[:, :32]).mean() > 0.5


@pytest.mark.parametrize(("channels", "target"), [(4, "out.png"), (4, "out.webp"), (3, "out.tif")])
def test_channels_apart_are_each_enlarged_as_grey(shown, packed, channels, target):
    Image.fromarray(packed[..., :channels]).save("in.png")
    options = {"model": "balanced", "apart": True, "source_kind": "pristine", "quality": 100}
    assert picosr.upscale_file("in.png", target, **options).notes == ()
    alone = [picosr.upscale(packed[..., at], 2, "balanced", source="pristine") for at in range(channels)]
    np.testing.assert_array_equal(shown(target), np.dstack(alone))


def test_hidden_colours_get_a_note_only_if_they_hold_detail(packed):
    Image.fromarray(packed).save("in.png")
    assert "--apart keeps it" in picosr.upscale_file("in.png", "a.png").notes[0]
    Image.fromarray(np.where(packed[..., 3:], packed, np.uint8([9, 9, 9, 0]))).save("in.png")
    assert picosr.upscale_file("in.png", "b.png").notes == ()


@pytest.mark.parametrize(
    "samples",
    [(COUNTS + 2**30).astype("i4"), COUNTS.astype("u8") * 2**56 + 1, COUNTS / 7 - 1e12],
    ids=["counts", "labels", "heights"],
)
def test_nearest_is_exact_for_wide_samples(enlarge, samples):
    tifffile.imwrite("in.tif", samples)
    assert enlarge("in.tif", "out.tif") == ()
    np.testing.assert_array_equal(tifffile.imread("out.tif"), samples.repeat(2, 0).repeat(2, 1), strict=True)


@pytest.mark.parametrize(("dtype", "origin"), [("i4", 2**30), ("i8", -(2**40)), ("f8", 1e12)])
def test_samples_far_from_zero_keep_their_levels_and_their_holes(enlarge, dtype, origin):
    samples = (np.arange(24) * 7 + origin + np.zeros((20, 1), int)).astype(dtype)
    samples[:4, :4] = 0
    tifffile.imwrite("in.tif", samples, extratags=[(42113, "s", 0, "0")])
    enlarge("in.tif", "out.tif", "balanced")
    out = tifffile.imread("out.tif")
    assert (out.dtype, out[:7, :7].any(), out[9:].all()) == (dtype, False, True)
    np.testing.assert_allclose(out[30, 6:-6] - origin, ((np.arange(48) - 0.5) * 3.5)[6:-6], atol=2)
    enlarge("in.tif", "out.png")
    assert imagecodecs.imread("out.png")[-1, [0, -1], 0].tolist() == [0, 65535]


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("rle", [False, True])
def test_a_tga_stays_one(enlarge, shown, packed, mode, rle):
    Image.fromarray(packed if "A" in mode else packed[..., :3]).convert(mode).save("in.tga", rle=rle)
    assert (output_suffix(Path("in.tga")), enlarge("in.tga", "out.tga")) == (".tga", ())
    np.testing.assert_array_equal(shown("out.tga", "RGBA", 2), shown("in.tga", "RGBA"))


@pytest.fixture
def exr():
    return pytest.importorskip("OpenEXR")


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("alpha", [None, 0.5, 0])
def test_an_exr_stays_linear_light_in_floats(exr, enlarge, photo, dtype, alpha):
    """With an alpha of 0, the light is a glow that covers nothing."""
    pixels = np.dstack([photo / 64, *([] if alpha is None else [np.full((32, 48), alpha)])]).astype(dtype)
    names, gamut = "RGBA"[: pixels.shape[2]], (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)
    exr.File({"chromaticities": gamut, "owner": "Ada"}, {names: pixels}).write("in.exr")
    assert (output_suffix(Path("in.exr")), enlarge("in.exr", "out.exr")) == (".exr", ())
    out = exr.File("out.exr")
    np.testing.assert_array_equal(out.channels()[names].pixels[::2, ::2], pixels, strict=True)
    assert (out.header()["chromaticities"], out.header()["owner"]) == (pytest.approx(gamut), "Ada")
    enlarge("in.exr", "large.exr", "balanced")
    assert exr.File("large.exr").channels()[names].pixels.mean(dtype="f8") == pytest.approx(
        pixels.mean(dtype="f8"), rel=0.01
    )


def test_an_exr_is_shown_in_its_display_window_with_srgbs_curve(exr, enlarge, shown):
    windows = {"dataWindow": ((-8, 8), (7, 23)), "displayWindow": ((0, 0), (23, 15))}
    header = {name: tuple(map(np.int32, corners)) for name, corners in windows.items()}
    exr.File(header, dict.fromkeys("RGBZ", np.full((16, 16), 0.2159, "f4"))).write("in.exr")
    assert enlarge("in.exr", "out.bmp", scale=1)[0] == "its further channels and parts are left out: Z"
    np.testing.assert_allclose(
        shown("out.bmp")[..., 1], np.pad(np.full((8, 8), 128), ((8, 0), (0, 16))), atol=1
    )
    enlarge("out.bmp", "out.exr", scale=1)
    assert exr.File("out.exr").channels()["RGB"].pixels[-1, 0] == pytest.approx(0.2159, abs=0.004)


@pytest.mark.parametrize("output", ["-", "out.exr"])
def test_a_damaged_exr_is_one_line_and_nothing_on_standard_output(exr, photo, output):
    exr.File({}, {"RGB": photo.astype("f4")}).write("in.exr")
    Path("in.exr").write_bytes(Path("in.exr").read_bytes()[:-200])
    command = [sys.executable, "-m", "picosr", "upscale", "in.exr", "-m", "nearest", "-o", output]
    result = subprocess.run(command, capture_output=True, check=False)
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (1, b"", 1)
