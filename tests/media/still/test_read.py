import struct
from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

from picosr import InputError
from picosr.media import read_pixels
from picosr.media.still.codecs.chunks import PNG_SIGNATURE, png_chunk
from picosr.media.still.convert import output_suffix
from picosr.media.still.read import open_still

SUFFIXES = ["png", "jpg", "webp", "tif", "avif", "gif", "bmp", "ppm", "dds"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_colours_look_as_they_did_and_grey_stays_grey(enlarge, shown, photo, suffix, mode):
    Image.fromarray(photo).convert(mode).save(f"in.{suffix}")
    assert enlarge(f"in.{suffix}", f"out.{suffix}") == ()
    before, after = shown(f"in.{suffix}", "RGB"), shown(f"out.{suffix}", "RGB")
    assert after.shape == (64, 96, 3)
    assert np.abs(after[::2, ::2] - before).mean() <= (
        3 if suffix in ("jpg", "webp", "avif") else 0.5 * (suffix == "gif")
    )
    if mode == "L":
        assert np.ptp(after, axis=2).max() <= (suffix == "webp")  # its decoder rounds each channel apart
        assert suffix in ("webp", "avif", "gif") or shown(f"out.{suffix}").ndim == 2


@pytest.mark.parametrize(("suffix", "new"), [("png", "png"), ("tif", "tif"), ("bmp", "bmp"), ("pbm", "pgm")])
def test_one_bit_becomes_grey(enlarge, shown, photo, suffix, new):
    image = Image.fromarray(photo).convert("1")
    image.save(f"in.{suffix}")
    assert output_suffix(Path(f"in.{suffix}")) == f".{new}"
    enlarge(f"in.{suffix}", f"out.{new}")
    np.testing.assert_array_equal(shown(f"out.{new}", step=2), np.asarray(image) * 255)


@pytest.mark.parametrize(("old", "new"), [("png", "png"), ("gif", "gif"), ("png", "tif"), ("png", "webp")])
def test_a_palette_with_a_clear_colour_gives_alpha_and_no_fringe(enlarge, shown, old, new):
    image = Image.new("P", (24, 24), 0)
    image.putpalette([0, 255, 0, 200, 30, 60])
    image.paste(1, (6, 6, 18, 18))
    image.save(f"in.{old}", transparency=0)
    enlarge(f"in.{old}", f"out.{new}", model="lanczos", quality=100)
    out = shown(f"out.{new}", "RGBA")
    assert (out[0, 0, 3], out[24, 24, 3]) == (0, 255)
    assert (out[out[..., 3] > 0][:, :3] == (200, 30, 60)).all()


def test_alpha_that_is_multiplied_in_is_divided_out(enlarge, shown):
    tifffile.imwrite(
        "in.tif", np.full((4, 4, 4), (100, 50, 20, 128), np.uint8), photometric="rgb", extrasamples=[1]
    )
    enlarge("in.tif", "out.png")
    assert np.abs(shown("out.png") - (199, 100, 40, 128)).max() <= 1


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_16_bits_come_out_as_they_went_in(enlarge, channels, suffix):
    pixels = np.random.default_rng(channels).integers(0, 65536, (9, 7, channels), np.uint16)
    pyvips.Image.new_from_array(pixels, interpretation="rgb16" if channels > 2 else "grey16").write_to_file(
        f"in.{suffix}"
    )
    enlarge(f"in.{suffix}", f"out.{suffix}")
    out = tifffile.imread("out.tif") if suffix == "tif" else pyvips.Image.new_from_file("out.png").numpy()
    assert out.dtype == np.uint16
    np.testing.assert_array_equal(np.atleast_3d(out), pixels.repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm", "avif"])
def test_a_16_bit_ramp_keeps_thousands_of_levels(enlarge, suffix):
    Image.fromarray(np.tile(np.arange(0, 64000, 32, dtype=np.uint16), (8, 1))).save("in.png")
    enlarge("in.png", f"out.{suffix}", model="lanczos", quality=100)
    frame = open_still(Path(f"out.{suffix}")).frames[0]
    assert len(np.unique(next(frame.bands()))) > 3000


@pytest.mark.parametrize("shape", [(6, 5), (6, 5, 3)])
def test_a_float_tiff_keeps_its_range(enlarge, shape):
    pixels = np.random.default_rng(1).normal(0, 40, shape).astype(np.float32)
    tifffile.imwrite("in.tif", pixels, photometric="rgb" if len(shape) == 3 else "minisblack")
    enlarge("in.tif", "out.tif")
    np.testing.assert_allclose(tifffile.imread("out.tif")[::2, ::2], pixels, atol=1e-4)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P6\n# a note\n1 1\n65535\n\x12\x34\x56\x78\x9a\xbc", b"P6\n1 1\n65535\n\x12\x34\x56\x78\x9a\xbc"),
        (b"P5 2 1 1023 \x03\xff\x02\x00", b"P5\n2 1\n65535\n\xff\xff\x80\x20"),
        (b"P3\r\n1 1\r\n15\r\n15 0 5\r\n", b"P6\n1 1\n255\n\xff\x00\x55"),
        (b"P1 2 1 1 0", b"P5\n2 1\n255\n\x00\xff"),
    ],
)
def test_pnm_of_any_depth_and_spelling(enlarge, data, expected):
    Path("in.pnm").write_bytes(data)
    enlarge("in.pnm", "out.pnm", scale=1)
    assert Path("out.pnm").read_bytes() == expected


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0.03, 0.7])
def test_a_truncated_file_is_named_and_leaves_nothing(enlarge, tmp_path, suffix, kept):
    source = tmp_path / f"in.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(source)
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * kept)])
    for attempt in (
        lambda: enlarge(source, "out.png"),
        lambda: enlarge(source, "out.jpg"),
        lambda: read_pixels(source),
    ):
        with pytest.raises(InputError, match=rf"^{source}: damaged or truncated image [^\n]*$"):
            attempt()
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("dtype", "options", "cause"),
    [
        ("c8", {}, "such samples"),
        ("u1", {"photometric": "itulab"}, "colours of kind ITULAB"),
        ("u2", {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "camera raw file"),
    ],
)
def test_a_tiff_that_cannot_be_shown_is_refused_by_its_cause(dtype, options, cause):
    tifffile.imwrite("in.tif", np.zeros((5, 5, 3), dtype), **{"photometric": "rgb", **options})
    with pytest.raises(InputError, match=cause):
        read_pixels("in.tif")


@pytest.mark.parametrize(
    "options", [{"bigtiff": True, "byteorder": ">"}, {"tile": (16, 16)}, {"planarconfig": "separate"}]
)
def test_a_tiff_reads_the_same_however_it_is_laid_out(photo, options):
    stored = photo.transpose(2, 0, 1) if "planarconfig" in options else photo
    tifffile.imwrite("in.tif", stored * np.uint16(257), photometric="rgb", **options)
    np.testing.assert_array_equal(read_pixels("in.tif"), photo)


def huge_jpeg(photo):
    Image.fromarray(photo).save("small.jpg")
    return (
        Path("small.jpg")
        .read_bytes()
        .replace(struct.pack(">B2H", 8, 32, 48), struct.pack(">B2H", 8, 60000, 60000))
    )


HEADERS = {
    "png": lambda _: PNG_SIGNATURE + png_chunk(b"IHDR", struct.pack(">2I2B3x", 60000, 60000, 8, 2)),
    "pgm": lambda _: b"P5 60000 60000 255 ",
    "bmp": lambda _: b"BM" + struct.pack("<I4x4I2H24x", 54, 54, 40, 60000, 60000, 1, 24),
    "jpg": huge_jpeg,
}


@pytest.mark.parametrize("suffix", HEADERS)
def test_past_the_pixel_limit_the_header_alone_is_refused(enlarge, photo, suffix):
    Path(f"in.{suffix}").write_bytes(HEADERS[suffix](photo))
    with pytest.raises(
        InputError, match="3,600,000,000 pixels, past the limit of 2,000,000,000; --max-pixels"
    ):
        enlarge(f"in.{suffix}", "out.png")


def test_pillows_own_pixel_limit_does_not_hold_for_a_jpeg(photo, monkeypatch):
    Image.fromarray(photo).save("in.jpg")
    pixels = read_pixels("in.jpg")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    np.testing.assert_array_equal(read_pixels("in.jpg"), pixels)


def test_so_is_a_result_past_it_before_the_input_is_decoded(enlarge):
    Path("in.pgm").write_bytes(b"P5 30000 30000 255 ")
    with pytest.raises(InputError, match="enlarged, it would have 3,600,000,000 pixels"):
        enlarge("in.pgm", "out.png")


@pytest.mark.parametrize("quality", [30, 50, 75, 92, 98])
def test_the_quality_of_a_jpeg_is_estimated(photo, quality):
    Image.fromarray(photo).save("in.jpg", quality=quality)
    assert open_still(Path("in.jpg")).jpeg_quality == pytest.approx(quality, abs=0.5)
