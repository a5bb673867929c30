"""However a file states its colours, the result shows the same ones."""

import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

import picosr
from picosr.media import read_pixels
from picosr.media.still.codecs.chunks import png_chunk, png_chunks

P3_RED, ITS_SRGB = (200, 81, 59), (216, 69, 50)


def save_png(path, pixels, **chunks):
    data = imagecodecs.png_encode(pixels)
    added = b"".join(png_chunk(name.encode(), content) for name, content in chunks.items())
    Path(path).write_bytes(data[:33] + added + data[33:])


def chunks_of(path):
    return dict(png_chunks(io.BytesIO(Path(path).read_bytes())))


def nclx(path):
    return struct.unpack_from(">2H", Path(path).read_bytes().partition(b"colrnclx")[2])


def in_srgb(path):
    """The first pixel, as a viewer that knows ICC profiles shows it."""
    if path.endswith("jxl"):
        return np.resize(imagecodecs.jpegxl_decode(Path(path).read_bytes())[0, 0], 3).astype(int)
    with Image.open(path) as image:
        if profile := image.info.get("icc_profile"):
            own = image.convert("L" if profile[16:20] == b"GRAY" else "RGB")
            image = ImageCms.profileToProfile(
                own, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        return np.array(image.convert("RGB").getpixel((0, 0)))


@pytest.mark.parametrize("suffix", ["jpg", "webp", "tif", "avif", "jxl", "gif", "bmp"])
@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 3)])
@pytest.mark.parametrize(
    ("chunks", "grey"),
    [
        ({"gAMA": (100_000).to_bytes(4)}, 188),
        ({"gAMA": (55_556).to_bytes(4)}, 146),
        ({"gAMA": (45_455).to_bytes(4)}, 128),
        ({"gAMA": (100_000).to_bytes(4), "sRGB": b"\0"}, 128),
    ],
)
def test_a_gamma_is_applied_or_becomes_a_profile(enlarge, suffix, shape, chunks, grey):
    save_png("in.png", np.full(shape, 128, np.uint8), **chunks)
    enlarge("in.png", f"out.{suffix}")
    assert np.abs(in_srgb(f"out.{suffix}") - grey).max() <= 2


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif", "jxl", "bmp"])
@pytest.mark.parametrize("source", ["nclx.avif", "cicp.png", "chrm.png"])
def test_wide_primaries_become_a_profile_or_are_applied(enlarge, source, suffix):
    pixels = np.full((8, 8, 3), P3_RED, np.uint8)
    Path("nclx.avif").write_bytes(imagecodecs.avif_encode(pixels, 100, primaries=12, transfer=13))
    save_png("cicp.png", pixels, cICP=bytes([12, 13, 0, 1]))
    save_png(
        "chrm.png", pixels, cHRM=struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    )
    enlarge(source, f"out.{suffix}")
    if (source, suffix) == ("chrm.png", "png"):
        assert chunks_of("out.png")[b"cHRM"] == chunks_of(source)[b"cHRM"]
    else:
        assert np.abs(in_srgb(f"out.{suffix}") - ITS_SRGB).max() <= 3


@pytest.mark.parametrize("codes", [(9, 16), (9, 18), (12, 13)])
def test_code_points_and_light_levels_go_from_png_to_avif_and_back(enlarge, photo, codes):
    tags = {
        "cICP": bytes([*codes, 0, 1]),
        "mDCV": struct.pack(">8H2I", 35400, 14600, 8500, 39850, 6550, 2300, 15635, 16450, 10_000_000, 50),
        "cLLI": struct.pack(">2I", 10_000_000, 2_500_000),
    }
    save_png("in.png", photo * np.uint16(257), **tags)
    assert enlarge("in.png", "out.avif", quality=100) == enlarge("out.avif", "out.png", scale=1) == ()
    assert nclx("out.avif") == codes
    assert b"mdcv" + struct.pack(">2H", 8500, 39850) in Path("out.avif").read_bytes()  # green comes first
    assert {name: chunks_of("out.png")[name.encode()] for name in tags} == tags
    out = imagecodecs.png_decode(Path("out.png").read_bytes())
    assert np.abs(out[::2, ::2] / 257 - photo).max() < 0.05


@pytest.mark.parametrize(("transfer", "signals"), [(16, (0.38, 0.58, 1)), (18, (0.38, 0.75, 1))])
def test_hdr_is_tone_mapped_where_it_cannot_be_tagged(enlarge, transfer, signals):
    """The signals are a grey card's, paper's and the peak, from ITU-R BT.2408."""
    pixels = np.repeat(np.array(signals)[None, :, None] * 65535, 3, 2).astype(np.uint16)
    save_png("in.png", pixels, cICP=bytes([9, transfer, 0, 1]))
    assert "tone-mapped" in enlarge("in.png", "out.bmp", scale=1)[0]
    card, paper, peak = read_pixels("out.bmp")[0].mean(axis=1)
    assert card == pytest.approx(100, abs=2)  # 26 of 203 cd/m2
    assert 215 < paper < 235 < peak


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_deep_avif_white_is_white(enlarge, bits, channels):
    pixels = np.full((8, 8, channels), 2**bits - 1, np.uint16).squeeze()
    Path("in.avif").write_bytes(imagecodecs.avif_encode(pixels, 100, bitspersample=bits))
    enlarge("in.avif", "out.png")
    assert (imagecodecs.png_decode(Path("out.png").read_bytes()) == 65535).all()


def test_limited_range_is_widened(enlarge):
    steps = np.uint8([[0] * 8 + [255] * 8] * 8)
    Image.fromarray(steps).save("in.avif", range="limited", subsampling="4:0:0", quality=100)
    save_png("in.png", np.where(steps, 235, 16).astype(np.uint8), cICP=bytes([1, 13, 0, 0]))
    for source in "in.avif", "in.png":
        np.testing.assert_array_equal(read_pixels(source), steps)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "avif"])
def test_strip_leaves_out_all_but_the_look(suffix):
    exif = Image.Exif()
    exif.update({274: 6, 271: "secret", 0x8825: {18: "secret"}})
    pixels = np.full((8, 16, 3), P3_RED, np.uint8)
    save_png("p3.png", pixels, cICP=bytes([12, 13, 0, 1]))
    picosr.upscale_file("p3.png", "p3.jpg", 1)
    with Image.open("p3.jpg") as image:
        image.save(
            "in.jpg", exif=exif, xmp=b"secret", comment="secret", icc_profile=image.info["icc_profile"]
        )
    picosr.upscale_file("in.jpg", f"out.{suffix}", model="nearest", strip=True)
    assert b"secret" not in Path(f"out.{suffix}").read_bytes()
    assert read_pixels(f"out.{suffix}").shape == (32, 16, 3)
    assert np.abs(in_srgb(f"out.{suffix}") - ITS_SRGB).max() <= 3
