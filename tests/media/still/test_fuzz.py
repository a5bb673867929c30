"""Damaged files meet the parsers that are ours. Each gives a result or one line, under the caps."""

import io
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, PngImagePlugin

import picosr
from picosr.media.still.codecs.chunks import PNG_SIGNATURE, png_chunk, png_chunks

ROUNDS = 40
P3 = 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000
KINDS = ["png", "apng", "mpo", "webp", "gif", "bmp", "dds", "ppm", "tif", "geo.tif", "avif", "heic", "jxl"]
KINDS += ["gain.avif", "tga", "exr"]


def make(kind, photo):
    """A small file with all the metadata that its format holds."""
    name, image, exif, text = (
        f"seed.{kind}",
        Image.fromarray(photo[:16, :16]),
        Image.Exif(),
        PngImagePlugin.PngInfo(),
    )
    exif.update(
        {274: 6, 282: 72, 283: 72, 271: "Acme", 0x8769: {0x927C: b"a maker's note"}, 0x8825: {1: "N"}}
    )
    text.add_text("parameters", "a tree", zip=True)
    text.add_text("Raw profile type iptc", "\niptc\n 14\n3842494d04040000000000021c02")
    for chunk in (b"gAMA", (55_556).to_bytes(4)), (b"cHRM", struct.pack(">8I", *P3)):
        text.add(*chunk)
    xmp = b'<rdf:RDF><rdf:Description tiff:XResolution="3/1" hdrgm:Version="1.0"/></rdf:RDF>'
    options = {"exif": exif.tobytes(), "xmp": xmp, "pnginfo": text, "comment": b"hello", "dpi": (72, 72)}
    if kind in ("apng", "mpo", "webp", "gif"):
        options |= {"save_all": True, "append_images": [image.rotate(90)]}
    if kind == "geo.tif":
        extra = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0,) * 6), (42113, "s", 0, "-9999")]
        tifffile.imwrite(
            name, photo[:16, :16, 0].astype("i2"), tile=(16, 16), compression="zlib", extratags=extra
        )
    elif kind == "heic":
        pillow_heif.from_pillow(image).save(name, exif=exif.tobytes())
    elif kind == "gain.avif":
        pyvips.Image.new_from_array(photo / np.float32(64), interpretation="scrgb").uhdrsave("seed.jpg")
        picosr.upscale_file("seed.jpg", name, 1, "nearest", strip=True)
    elif kind == "exr":
        pytest.importorskip("OpenEXR").File({}, {"RGB": photo[:16, :16].astype("f2")}).write(name)
    elif kind == "jxl":
        Path(name).write_bytes(imagecodecs.jpegxl_encode(photo[:16, :16] * np.uint16(257), lossless=True))
    else:
        (image.convert("RGBA") if kind == "bmp" else image).save(name, **options)
    return Path(name).read_bytes()


def damaged(data, random):
    data = bytearray(data)
    for place in random.integers(4, min(len(data), random.choice([80, 500, 5000])), random.integers(1, 4)):
        data[place] = random.choice([0, 1, 127, 255, random.integers(256)])
    if data.startswith(PNG_SIGNATURE):  # with right checksums, or the damage would never get past them
        data = PNG_SIGNATURE + b"".join(png_chunk(*chunk) for chunk in png_chunks(io.BytesIO(data)))
    return data[: random.integers(len(data))] if random.random() < 0.1 else data


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_gives_a_result_or_one_line(photo, capped, kind):
    data, random = make(kind, photo), np.random.default_rng(0)
    targets = {"apng": ["png", "gif"], "webp": ["webp", "png"], "gif": ["gif"]}.get(
        kind, ["jpg", "png", "tif"]
    )

    def convert(content, suffix):
        Path("in").write_bytes(content)
        picosr.upscale_file("in", f"out.{suffix}", 2, "nearest", 1, overwrite=True, max_pixels=10**6)

    for suffix in targets:  # the libraries and their threads are not what is capped
        convert(data, suffix)
    errors = []
    with capped():
        for index in range(ROUNDS):
            try:
                convert(damaged(data, random), targets[index % len(targets)])
            except picosr.PicosrError as error:
                errors.append(str(error))
    assert errors
    assert [error for error in errors if "\n" in error or not error.startswith(("in: ", "out."))] == []


@pytest.mark.parametrize("kind", ["avif", "heic"])
def test_an_item_whose_type_is_not_text_is_passed_over(photo, kind):
    Path("in").write_bytes(make(kind, photo).replace(b"\0\0Exif", b"\0\0\xffxif", 1))
    assert picosr.upscale_file("in", "out.png").size == (32, 32)


def test_texts_that_inflate_without_end_are_left_out(enlarge, photo, capped):
    data = imagecodecs.png_encode(photo)
    bomb = png_chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(80 << 20), 1))
    Path("in.png").write_bytes(data[:33] + bomb * 20 + data[33:])
    with capped():
        assert enlarge("in.png", "out.png") == ("a text that is damaged or too long is left out",)
