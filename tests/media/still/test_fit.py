import io
from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms


def libvips_profile(name):
    """One of the profiles that come with libvips."""
    return (
        pyvips.Image.black(1, 1, bands=3)
        .copy(interpretation="srgb")
        .icc_transform(name)
        .get("icc-profile-data")
    )


def in_srgb(image, profile):
    source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
    return np.asarray(ImageCms.profileToProfile(image, source, srgb, intent, "RGB", flags=flags))


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("suffix", ["jpg", "bmp", "ppm"])
def test_alpha_is_laid_on_white_and_said_so(enlarge, shown, photo, mode, suffix):
    image = Image.fromarray(
        np.dstack([photo, np.tile(np.linspace(0, 255, 48, dtype=np.uint8), (32, 1))])
    ).convert(mode)
    image.save("in.png")
    (note,) = enlarge("in.png", f"out.{suffix}")
    assert "laid on white" in note
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert(
        mode[:-1]
    )
    assert np.abs(shown(f"out.{suffix}", step=2) - np.asarray(expected)).mean() < 2


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_stays_cmyk_with_its_profile(enlarge, shown, photo, suffix):
    profile = libvips_profile("cmyk")
    inks = np.dstack([photo, photo[::-1, :, 0] // 3])
    Image.frombytes("CMYK", (48, 32), inks.tobytes()).save(
        "in.jpg", quality=98, icc_profile=profile, dpi=(150, 150)
    )
    assert enlarge("in.jpg", f"out.{suffix}") == ()
    with Image.open(f"out.{suffix}") as out:
        assert (out.mode, out.info["icc_profile"], out.info["dpi"]) == ("CMYK", profile, (300, 300))
    assert np.abs(shown(f"out.{suffix}", step=2) - inks).mean() < 3


@pytest.mark.parametrize("tagged", [False, True])
def test_cmyk_becomes_srgb_where_it_must(enlarge, shown, photo, tagged):
    profile = libvips_profile("cmyk") if tagged else None
    image = Image.frombytes("CMYK", (48, 32), np.dstack([photo, photo[::-1, :, 0] // 3]).tobytes())
    image.save("in.tif", icc_profile=profile)
    assert "converted to sRGB" in enlarge("in.tif", "out.png")[0]
    expected = in_srgb(image, profile) if tagged else np.asarray(image.convert("RGB"))
    assert np.abs(shown("out.png", step=2) - expected).mean() < 1
    assert b"iCCP" not in Path("out.png").read_bytes()


def test_a_profile_is_applied_where_it_cannot_be_kept(enlarge, shown, photo):
    profile = libvips_profile("p3")
    Image.fromarray(photo).save("in.png", icc_profile=profile)
    assert "converted to sRGB" in enlarge("in.png", "out.bmp")[0]
    expected = in_srgb(Image.fromarray(photo), profile)
    assert (
        np.abs(shown("out.bmp", step=2) - expected).mean()
        < 0.5
        < 3
        < np.abs(expected - photo.astype(int)).mean()
    )


def test_depth_is_rounded_where_it_must_be(enlarge, shown):
    ramp = np.tile(np.arange(0, 65536, 771, dtype=np.uint16), (4, 1))
    tifffile.imwrite("in.tif", ramp)
    assert "rounded to 8 bits" in enlarge("in.tif", "out.bmp")[0]
    np.testing.assert_array_equal(shown("out.bmp", step=2), ramp // 257)
    tifffile.imwrite("float.tif", (ramp / 65535).astype(np.float32))
    assert "rounded to 16 bits" in enlarge("float.tif", "out.png")[0]
    np.testing.assert_array_equal(shown("out.png", step=2), ramp)


@pytest.mark.parametrize(("white", "opaque"), [(8, 1), (255, 255)])
def test_floats_that_are_scaled_to_fit_keep_their_alpha(enlarge, shown, white, opaque):
    pixels = np.float32([[[white, 0, 0, opaque], [0, white / 5, 0, opaque / 5]]])
    tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=[2])
    enlarge("in.tif", "out.webp", quality=100)
    assert shown("out.webp", step=2).tolist() == [[[255, 0, 0, 255], [0, 51, 0, 51]]]


@pytest.mark.parametrize("length", [65_504, 65_505])
def test_xmp_that_jpeg_cannot_hold_is_said_to_be_left_out(enlarge, photo, length):
    Image.fromarray(photo).save("in.webp", xmp=b"x" * length)
    notes = enlarge("in.webp", "out.jpg")
    with Image.open("out.jpg") as out:
        assert (len(out.info.get("xmp", b"")), len(notes)) == ((length, 0) if length == 65_504 else (0, 1))
