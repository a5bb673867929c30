"""The rarer forms of TIFF, and the measurements that TIFF files hold."""

import re
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.color import rgb2lab

import picosr
from picosr.media import read_pixels
from picosr.media.still.frame import Layout, Page
from picosr.media.still.metadata import Metadata
from picosr.media.still.write import write_still


def doubled(pixels):
    return pixels.repeat(2, 0).repeat(2, 1)


def tags_of(path):
    with tifffile.TiffFile(path) as file:
        return {tag.code: tag.value for tag in file.pages[0].tags}


def retag(path, **values):
    with tifffile.TiffFile(path, mode="r+b") as file:
        for name, value in values.items():
            file.pages[0].tags[name].overwrite(value)


@pytest.mark.parametrize("compression", [None, "lzw", "zstd", "lzma", "packbits"])
@pytest.mark.parametrize("tile", [None, (16, 32)])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_strips_and_tiles_of_any_arrangement(photo, compression, tile, planes):
    pixels = photo[:29, :45]
    stored = pixels.transpose(2, 0, 1) if planes == "separate" else pixels
    options = {"compression": compression, "tile": tile, "planarconfig": planes, "rowsperstrip": 7}
    tifffile.imwrite("in.tif", stored, photometric="rgb", **options)
    np.testing.assert_array_equal(read_pixels("in.tif"), pixels)


def test_one_large_strip_is_streamed(photo, monkeypatch):
    tifffile.imwrite("in.tif", photo, compression="lzw", rowsperstrip=32)
    monkeypatch.setattr("picosr.media.still.codecs.tiff_pixels._LARGE_STRIP_BYTES", 100)
    monkeypatch.setattr("picosr.media.still.codecs.tiff_pixels._segments", None)
    np.testing.assert_array_equal(read_pixels("in.tif"), photo)


@pytest.mark.parametrize("bits", [2, 4, 10, 12, 14])
def test_packed_samples_are_scaled_to_white(enlarge, shown, bits):
    samples = np.linspace(0, 2**bits - 1, 35).reshape(5, 7).astype("u2" if bits > 8 else "u1")
    rows = [np.packbits((row[:, None] >> np.arange(bits)[::-1]) & 1).tobytes() for row in samples]
    tifffile.imwrite("in.tif", np.frombuffer(b"".join(rows), "u1").reshape(5, -1))
    retag("in.tif", ImageWidth=7, BitsPerSample=bits)
    enlarge("in.tif", "out.png")
    white = 65535 if bits > 8 else 255
    assert np.abs(shown("out.png", step=2) - samples * (white / (2**bits - 1))).max() <= 0.51


def test_24_bits_are_refused_by_their_cause(enlarge):
    samples = np.linspace(0, 2**24 - 1, 35).reshape(5, 7).astype(">u4")
    tifffile.imwrite("in.tif", samples[..., None].view("u1")[..., 1:].reshape(5, -1), byteorder=">")
    retag("in.tif", ImageWidth=7, BitsPerSample=24)
    with pytest.raises(picosr.InputError, match="a TIFF with 24-bit samples is not read"):
        enlarge("in.tif", "out.tif")


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(("illuminant", "white"), [("D50", None), ("D65", (3127, 10000, 3290, 10000))])
def test_lab_is_shown_under_its_own_white(dtype, illuminant, white):
    # A blue, as Photoshop and as scikit-image state it.
    lab = {"D50": (61.5, -17.3, -41.0), "D65": rgb2lab(np.uint8([30, 160, 220]))}[illuminant]
    full = np.iinfo(dtype).max
    stored = (
        np.rint(np.multiply(lab, (full / 100, (full + 1) / 256, (full + 1) / 256))).astype(int).astype(dtype)
    )
    extra = [(318, "2I", 2, white)] if white else []
    tifffile.imwrite("in.tif", np.full((4, 4, 3), stored), photometric="cielab", extratags=extra)
    assert np.abs(read_pixels("in.tif") - np.array([30, 160, 220])).max() <= 8


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_plain_ycbcr(photo, orientation):
    Image.fromarray(photo).convert("YCbCr").save("in.tif", tiffinfo={274: orientation})
    expected = np.rot90(photo, {1: 0, 3: 2, 6: -1}[orientation])
    assert np.abs(read_pixels("in.tif").astype(int) - expected).max() <= 3


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_zero_may_be_white(enlarge, dtype, suffix):
    full = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    tifffile.imwrite("in.tif", np.full((4, 4), full / 5, dtype), photometric="miniswhite")
    enlarge("in.tif", f"out.{suffix}")
    assert (read_pixels(f"out.{suffix}") == 204).all()


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("colours", [1, 3])
def test_associated_alpha_of_any_type_is_divided_out(enlarge, dtype, colours):
    full = 1 if dtype == "f4" else np.iinfo(dtype).max
    pixels = np.full((4, 4, colours + 1), np.array([0.2] * colours + [0.5]) * full, dtype)
    tifffile.imwrite("in.tif", pixels, photometric="rgb" if colours == 3 else "minisblack", extrasamples=[1])
    enlarge("in.tif", "out.tif")
    np.testing.assert_allclose(tifffile.imread("out.tif")[0, 0] / full, [0.4] * colours + [0.5], atol=0.005)
    assert tags_of("out.tif")[338] == (2,)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4", "f2", "f8"])
def test_samples_keep_their_type(enlarge, dtype):
    pixels = np.random.default_rng(0).integers(0 if dtype == "u4" else -100, 100, (6, 5)).astype(dtype)
    tifffile.imwrite("in.tif", pixels)
    enlarge("in.tif", "out.tif")
    np.testing.assert_allclose(tifffile.imread("out.tif"), doubled(pixels), atol=1e-4, strict=True)


@pytest.mark.parametrize(("photometric", "channels", "shown"), [("rgb", 4, np.s_[:3]), ("minisblack", 6, 0)])
def test_spectral_bands_stay_in_a_tiff_and_are_no_alpha(enlarge, photometric, channels, shown):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 5, channels), np.uint8)
    extras = [0] * (channels - (3 if photometric == "rgb" else 1))
    tifffile.imwrite("in.tif", pixels, photometric=photometric, planarconfig="contig", extrasamples=extras)
    assert enlarge("in.tif", "out.tif") == ()
    np.testing.assert_array_equal(tifffile.imread("out.tif"), doubled(pixels))
    assert "channels, which are left out" in enlarge("in.tif", "out.png")[0]
    np.testing.assert_array_equal(read_pixels("out.png"), doubled(pixels)[..., shown])


@pytest.mark.parametrize("scale", [2, 2.5])
@pytest.mark.parametrize(
    ("dtype", "mark", "tagged"),
    [
        ("f4", -9999, True),
        ("f4", np.nan, True),
        ("f4", np.nan, False),
        ("f4", float(np.finfo("f4").min), False),
        ("f8", float(np.finfo("f8").min), True),
        ("i2", -32768, True),
        ("u2", 0, True),
    ],
)
def test_a_sample_is_a_height_or_exactly_the_mark(enlarge, photo, scale, dtype, mark, tagged):
    heights = (photo[..., 0] + np.uint16(300)).astype(dtype)
    heights[8:20, 10:26] = mark
    tifffile.imwrite("in.tif", heights, extratags=[(42113, "s", 0, str(mark))] * tagged)
    enlarge("in.tif", "out.tif", "fast", scale=scale)
    out = tifffile.imread("out.tif")
    holes = np.isnan(out) | (out == mark)
    assert photo[..., 0].min() <= out[~holes].min() - 300 < out[~holes].max() - 300 <= photo[..., 0].max()
    assert holes.sum() == pytest.approx(12 * 16 * scale**2, rel=0.02)
    np.testing.assert_equal(float(tags_of("out.tif")[42113]), mark)
    assert "transparent" in enlarge("in.tif", "out.webp", quality=100)[dtype == "f8"]
    with Image.open("out.webp") as image:
        np.testing.assert_array_equal(
            np.asarray(image)[::2, ::2, 3] == 0, np.isnan(heights) | (heights == mark)
        )


def test_a_dark_sample_does_not_become_a_hole(enlarge):
    pixels = np.where(np.indices((12, 12)).sum(0) // 3 % 2, 255, 1).astype(np.uint8)
    tifffile.imwrite("in.tif", pixels, extratags=[(42113, "s", 0, "0")])
    enlarge("in.tif", "out.tif", "lanczos")
    assert tifffile.imread("out.tif").min() == 1


@pytest.mark.parametrize("spot", [np.s_[0, 0], np.s_[:8, :12]])
@pytest.mark.parametrize("value", [5000, -5000])
def test_bright_floats_are_clipped_and_leave_the_rest_alone(enlarge, photo, spot, value):
    pixels = photo / np.float32(255)
    pixels[spot] = value
    tifffile.imwrite("in.tif", pixels, photometric="rgb")
    assert "clipped" in enlarge("in.tif", "out.bmp")[0]
    np.testing.assert_array_equal(read_pixels("out.bmp"), doubled(np.rint(pixels.clip(0, 1) * 255)))


@pytest.mark.parametrize("raster", [1, 2], ids=["area", "point"])
@pytest.mark.parametrize("by_matrix", [False, True])
def test_the_corners_keep_their_place_on_the_map(enlarge, photo, raster, by_matrix):
    keys = (1, 1, 0, 2, 1025, 0, 1, raster, 3072, 0, 1, 32611)
    matrix = [(34264, "d", 16, (30, 4, 0, 440720, 5, -20, 0, 3751320, *[0] * 7, 1))]
    tied = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (3, 2, 0, 440720, 3751320, 0))]
    extra = [(34735, "H", len(keys), keys), (34737, "s", 0, "WGS 84|"), *(matrix if by_matrix else tied)]
    tifffile.imwrite("in.tif", photo, extratags=extra)
    enlarge("in.tif", "out.tif", size=(96, 96))

    def corners(path):
        tags = tags_of(path)
        assert (tags[34735], tags[34737]) == (keys, "WGS 84|")
        places = np.array([(0, 0), (tags[256], tags[257])]) - (raster - 1) / 2
        if by_matrix:
            return places @ np.reshape(tags[34264], (4, 4))[:2, :2].T + tags[34264][3:8:4]
        return (places - tags[33922][:2]) * tags[33550][:2] * (1, -1) + tags[33922][3:5]

    np.testing.assert_allclose(corners("out.tif"), corners("in.tif"), rtol=1e-12)
    assert "no place on the map" in enlarge("in.tif", "out.png")[0]
    picosr.upscale_file("in.tif", "bare.tif", strip=True)
    assert not tags_of("bare.tif").keys() & {33550, 33922, 34264, 34735}


def test_a_microscopes_scale_follows_the_size(enlarge, photo):
    stack = photo.transpose(2, 0, 1)
    tifffile.imwrite("imagej.tif", stack, imagej=True, resolution=(4, 5), metadata={"unit": "micron"})
    tifffile.imwrite("ome.tif", photo, ome=True, metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5})
    assert enlarge("imagej.tif", "a.tif") == enlarge("ome.tif", "b.tif") == ()
    with tifffile.TiffFile("a.tif") as a, tifffile.TiffFile("b.tif") as b:
        assert (a.pages[0].resolution, a.pages[0].resolutionunit) == ((8, 10), 1)
        assert (a.imagej_metadata["unit"], a.series[0].shape) == ("micron", (3, 64, 96))
        assert (b.is_ome, b.series[0].shape) == (True, (64, 96, 3))
        assert re.findall(r'PhysicalSize.="(.*?)"', b.ome_metadata) == ["0.125", "0.25"]


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("order", ["<", ">"])
def test_every_page_keeps_its_exif(enlarge, photo, monkeypatch, big, order):
    def page(date):
        exif = Image.Exif()
        exif.endian, exif[0x8769] = order, {0x9003: date}
        return Page(Layout.of(photo), [photo], Metadata.of(exif.tobytes(), None))

    dates = ["2001:01:01 00:00:00", "2002:02:02 00:00:00"]
    write_still(Path("in.tif"), [page(date) for date in dates])
    monkeypatch.setattr("picosr.media.still.codecs.tiff_write._CLASSIC_BYTES", 1 if big else 10**9)
    enlarge("in.tif", "out.tif")
    with tifffile.TiffFile("out.tif") as out:
        assert [page.tags[0x8769].value["DateTimeOriginal"] for page in out.pages] == dates
    np.testing.assert_array_equal(imagecodecs.tiff_decode(Path("out.tif").read_bytes(), 1), doubled(photo))


def test_each_page_is_parsed_once(enlarge, monkeypatch):
    tifffile.imwrite("in.tif", np.zeros((60, 2, 2), np.uint8), photometric="minisblack")
    parsed, parse = [], tifffile.TiffPage.__init__
    monkeypatch.setattr(tifffile.TiffPage, "__init__", lambda *a, **k: parsed.append(parse(*a, **k)))
    enlarge("in.tif", "out.tif")
    assert len(parsed) == 60
