"""HEIC, AVIF's crop, JPEG XL, DDS and BMP's masks."""

import io
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from picosr import InputError
from picosr.media import read_pixels
from picosr.media.still.convert import output_suffix
from picosr.media.still.read import open_still
from picosr.pipeline.coding import srgb_decode


def decoded(path):
    return imagecodecs.imread(path)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_heic_becomes_an_upright_jpeg_with_its_metadata(enlarge, shown, photo, orientation):
    exif = Image.Exif()
    exif.update({271: "Apple", 274: orientation})
    profile = imagecodecs.cms_profile("adobergb")
    heif = pillow_heif.from_bytes("RGB", (48, 32), photo.tobytes())
    heif.save("IMG.HEIC", quality=-1, chroma=444, exif=exif.tobytes(), icc_profile=profile)
    assert output_suffix(Path("IMG.HEIC")) == ".jpg"
    assert enlarge("IMG.HEIC", "out.jpg") == ()
    assert np.abs(shown("out.jpg", step=2) - np.rot90(photo, -(orientation == 6))).mean() < 3
    with Image.open("out.jpg") as out:
        assert (dict(out.getexif()), out.info["icc_profile"]) == ({271: "Apple", 274: 1}, profile)


def test_a_deep_hlg_heic_with_alpha_stays_so(enlarge):
    pixels = np.full((16, 16, 4), (65535, 65535, 65535, 32768), np.uint16)
    codes = {"color_primaries": 9, "transfer_characteristics": 18, "matrix_coefficients": 9}
    pillow_heif.from_bytes("RGBA;16", (16, 16), pixels.tobytes()).save("in.heic", quality=-1, **codes)
    assert output_suffix(Path("in.heic")) == ".png"
    enlarge("in.heic", "out.png")
    assert decoded("out.png")[0, 0].tolist() == [65535, 65535, 65535, pytest.approx(32768, abs=64)]
    assert b"cICP\x09\x12" in Path("out.png").read_bytes()


def test_a_grey_heic_of_limited_range_is_widened():
    steps = np.uint8([[16] * 8 + [235] * 8] * 16)
    pillow_heif.from_bytes("L", (16, 16), steps.tobytes()).save("in.heic", quality=-1, full_range_flag=0)
    assert read_pixels("in.heic")[0, ::15].tolist() == [0, 255]


def test_a_missing_heic_decoder_costs_only_heic(monkeypatch, enlarge, photo):
    pillow_heif.from_pillow(Image.fromarray(photo)).save("in.heic")
    Image.fromarray(photo).save("in.avif", xmp=b"<x/>")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert enlarge("in.avif", "out.avif") == ()
    assert open_still(Path("out.avif")).frames[0].metadata.xmp == b"<x/>"
    with pytest.raises(InputError, match=r"in\.heic: .*pip install pillow-heif"):
        enlarge("in.heic", "out.jpg")


def test_a_heics_second_picture_gets_a_note_and_its_thumbnail_none(enlarge, photo):
    file = pillow_heif.from_pillow(Image.fromarray(photo))
    file.save("one.heic", thumbnails=[16])
    file.add_from_pillow(Image.fromarray(photo[::-1]))
    file.save("two.heic")
    assert enlarge("one.heic", "one.png") == ()
    assert enlarge("two.heic", "two.png") == ("its other pictures are left out",)


@pytest.mark.skipif(not shutil.which("avifenc"), reason="avifenc is not installed")
def test_an_avif_in_tiles_keeps_its_depth_and_alpha(enlarge):
    pixels = np.random.default_rng(0).integers(1, 1024, (64, 128, 4), np.uint16) * np.uint16(64)
    imagecodecs.imwrite("in.png", pixels)
    subprocess.run(
        ["avifenc", "-l", "-s", "10", "-d", "10", "--grid", "2x1", "in.png", "in.avif"], check=True
    )
    assert enlarge("in.avif", "out.png", scale=1) == ()
    np.testing.assert_allclose(decoded("out.png"), pixels, atol=64)


@pytest.mark.parametrize(("across", "down", "turns"), [(0, 0, 0), (-4, 3, 0), (6, -2, 1)])
def test_an_avif_is_cropped_and_then_turned(photo, across, down, turns):
    if not shutil.which("avifenc"):
        pytest.skip("avifenc is not installed")
    Image.fromarray(photo).save("in.png")
    clap = f"20,1,16,1,{across},1,{down},1"
    subprocess.run(["avifenc", "-l", "--clap", clap, "--irot", str(turns), "in.png", "in.avif"], check=True)
    expected = np.rot90(photo[8 + down : 24 + down, 14 + across : 34 + across], turns)
    np.testing.assert_array_equal(read_pixels("in.avif"), expected)


@pytest.mark.parametrize("suffix", ["avif", "jxl"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_lossless_file_stays_lossless(enlarge, suffix, channels):
    pixels = np.random.default_rng(0).integers(1, 256, (9, 11, channels), np.uint8).squeeze()
    imagecodecs.imwrite("in.png", pixels)
    enlarge("in.png", f"in.{suffix}", scale=1, quality=100)
    # Nothing in a grey AVIF says that it is lossless.
    enlarge(f"in.{suffix}", f"out.{suffix}", quality=100 if suffix == "avif" and channels < 3 else None)
    np.testing.assert_array_equal(decoded(f"out.{suffix}")[::2, ::2], pixels)


def test_a_jpeg_xl_keeps_exif_and_xmp(enlarge, photo):
    exif = Image.Exif()
    exif[271] = "Acme"
    Image.fromarray(photo).save("in.webp", lossless=True, exif=exif, xmp=b"<x/>")
    assert enlarge("in.webp", "between.jxl") == enlarge("between.jxl", "out.png", scale=1) == ()
    assert open_still(Path("between.jxl")).lossy
    with Image.open("out.png") as out:
        assert (out.getexif()[271], out.info["xmp"]) == ("Acme", b"<x/>")
        assert np.abs(np.asarray(out)[::2, ::2].astype(int) - photo).mean() < 3


@pytest.mark.skipif(not shutil.which("cjxl"), reason="cjxl is not installed")
def test_a_deep_linear_jpeg_xl_is_tagged_so(enlarge, photo):
    pixels = photo * np.uint16(257)
    Path("in.ppm").write_bytes(b"P6 48 32 65535\n" + pixels.astype(">u2").tobytes())
    subprocess.run(
        ["cjxl", "-d", "0", "-x", "color_space=RGB_D65_SRG_Rel_Lin", "in.ppm", "in.jxl"], check=True
    )
    assert output_suffix(Path("in.jxl")) == ".png"
    enlarge("in.jxl", "out.png")
    np.testing.assert_array_equal(decoded("out.png")[::2, ::2], pixels)
    assert b"cICP\x01\x08" in Path("out.png").read_bytes()


@pytest.mark.skipif(not shutil.which("cjxl"), reason="cjxl is not installed")
def test_a_lossy_jpeg_xl_with_a_profile_keeps_its_shadows(enlarge):
    ramp = np.tile(np.arange(64, dtype=np.uint8)[:, None], (16, 1, 3))
    curve = np.rint(srgb_decode(np.linspace(0, 1, 256)) * 65535).astype(np.uint16)
    odd = {"whitepoint": (0.3127, 0.329, 1), "primaries": (0.6, 0.3, 1, 0.3, 0.6, 1, 0.15, 0.06, 1)}
    Image.fromarray(ramp).save(
        "in.png", icc_profile=imagecodecs.cms_profile("rgb", transferfunction=curve, **odd)
    )
    subprocess.run(["cjxl", "-d", "0.3", "in.png", "in.jxl"], check=True)
    enlarge("in.jxl", "out.bmp", scale=1)
    assert np.abs(read_pixels("out.bmp").astype(int) - ramp).max() <= 2


def test_a_lossless_jpeg_xl_keeps_its_profile(enlarge, shown, photo):
    profile = imagecodecs.cms_profile("adobergb")
    Path("in.jxl").write_bytes(pytest.importorskip("pylibjxl").encode(photo, lossless=True, icc=profile))
    assert output_suffix(Path("in.jxl")) == ".png"
    assert enlarge("in.jxl", "out.png") == ()
    np.testing.assert_array_equal(shown("out.png", step=2), photo)
    with Image.open("out.png") as out:
        assert out.info["icc_profile"] == profile


def test_a_jpeg_packed_as_jpeg_xl_reads_as_that_jpeg(photo):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(photo).save("in.jpg", exif=exif)
    Path("in.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(Path("in.jpg").read_bytes()))
    np.testing.assert_array_equal(read_pixels("in.jxl"), read_pixels("in.jpg"))


@pytest.mark.parametrize("kind", ["DXT1", "DXT5", "BC5", None])
def test_a_texture_of_any_compression(enlarge, shown, photo, kind):
    image = Image.fromarray(photo if kind == "BC5" else np.dstack([photo, photo[::-1, :, 0] | 128]))
    image.save("in.dds", pixel_format=kind)
    assert enlarge("in.dds", "out.dds") == ()
    np.testing.assert_array_equal(shown("out.dds", step=2), shown("in.dds"))


def test_a_cube_map_is_not_taken_for_its_first_face(photo):
    file = io.BytesIO()
    Image.fromarray(photo).save(file, "DDS")
    Path("in.dds").write_bytes(file.getvalue()[:112] + struct.pack("<I", 0xFE00) + file.getvalue()[116:])
    with pytest.raises(InputError, match="cube map"):
        read_pixels("in.dds")


@pytest.mark.parametrize(
    "widths", [(4, 4, 4), (5, 6, 5), (10, 10, 10), (4, 4, 4, 4), (11, 11, 10), (8, 8, 8, 8)]
)
@pytest.mark.parametrize("upward", [True, False])
def test_a_bmp_with_any_masks(enlarge, shown, widths, upward):
    tops, shifts = 2 ** np.array(widths) - 1, np.cumsum((0, *widths[:-1]))
    samples, bits = (
        np.random.default_rng(0).integers(1, tops + 1, (4, 5, len(widths))),
        16 + 16 * (sum(widths) > 16),
    )
    words = np.pad((samples << shifts).sum(axis=2), ((0, 0), (0, int(bits == 16)))).astype(f"<u{bits // 8}")
    masks = struct.pack(f"<{len(widths)}I", *tops << shifts)
    header = (
        struct.pack("<I2i2HI20x", 56 if len(widths) == 4 else 40, 5, 4 if upward else -4, 1, bits, 3) + masks
    )
    Path("in.bmp").write_bytes(
        b"BM" + struct.pack("<8xI", 14 + len(header)) + header + words[:: -1 if upward else 1].tobytes()
    )
    enlarge("in.bmp", "out.png")
    assert np.abs(shown("out.png", step=2) - samples * 255 / tops).max() <= 0.501


def texture(data, code, kind=None, alpha_mode=0, flags=4, bits=0):
    """Write a DDS of 4x4 pixels."""
    header = struct.pack(
        "<4s7I44x2I4sI16xI16x", b"DDS ", 124, 0x1007, 4, 4, 0, 0, 0, 32, flags, code, bits, 0x1000
    )
    Path("in.dds").write_bytes(
        header + (struct.pack("<5I", kind, 3, 0, 1, alpha_mode) if kind else b"") + data
    )


@pytest.mark.parametrize(
    ("code", "kind", "alpha_mode", "grey"),
    [(b"DX10", 75, 1, 66), (b"DX10", 75, 2, 124), (b"DXT2", None, 0, 124), (b"DXT3", None, 0, 66)],
)
def test_a_texture_marked_as_srgb_or_as_premultiplied(enlarge, code, kind, alpha_mode, grey):
    texture(b"\x88" * 8 + struct.pack("<2HI", 0x4208, 0x4208, 0), code, kind, alpha_mode)
    enlarge("in.dds", "out.png")
    assert decoded("out.png")[0, 0].tolist() == pytest.approx([grey, grey, grey, 0x88], abs=2)


@pytest.mark.parametrize(
    ("header", "stored", "expected", "suffix"),
    [
        ((b"DX10", 91), np.uint8([1, 2, 3, 200]), [3, 2, 1, 200], ".dds"),
        ((b"DX10", 88), np.uint8([1, 2, 3, 0]), [3, 2, 1], ".dds"),
        ((b"DX10", 10), np.float16([0.25, 0.5, 2, 1]), [0.25, 0.5, 2, 1], ".tif"),
        ((b"$\0\0\0",), np.uint16([1, 300, 60000, 65535]), [1, 300, 60000, 65535], ".png"),
        ((bytes(4), None, 0, 0x20000, 16), np.uint16([40000]), 40000, ".png"),
    ],
)
def test_an_uncompressed_texture_of_any_depth(enlarge, header, stored, expected, suffix):
    texture(stored.tobytes() * 16, *header)
    assert output_suffix(Path("in.dds")) == suffix
    enlarge("in.dds", "out.tif")
    assert decoded("out.tif")[-1, -1].tolist() == pytest.approx(expected)
