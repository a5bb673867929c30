"""Gain maps between JPEG, AVIF and HEIC. libultrahdr, through libvips, says what light a result has."""

import struct
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image

import picosr
from picosr.media.still.codecs import avif_write, heif
from picosr.media.still.codecs.boxes import box, boxes
from picosr.media.still.convert import output_suffix
from picosr.media.still.gain import parameters_for
from picosr.pipeline.coding import srgb_decode


def light(path):
    return pyvips.Image.uhdrload(path).uhdr2scRGB().numpy()[..., :3]


@pytest.fixture
def ultra_hdr(photo):
    scene = (photo / np.float32(255)) ** 2 * np.linspace(1, 5, 48, dtype=np.float32)[:, None]
    pyvips.Image.new_from_array(scene, interpretation="scrgb").uhdrsave("in.jpg", Q=95)


@pytest.mark.parametrize("strip", [False, True])
def test_the_light_survives_avif(ultra_hdr, strip):
    for source, target, scale in ("in.jpg", "a.avif", 1), ("a.avif", "b.avif", 3), ("b.avif", "out.jpg", 1):
        assert picosr.upscale_file(source, target, scale, "bicubic", strip=strip).notes == ()
    before = light("in.jpg")
    assert before.max() > 1.5
    assert np.abs(light("out.jpg")[1::3, 1::3] - before).mean() < 0.05 * before.mean()
    with Image.open("b.avif") as out:  # libavif checks the items of a gain map as it opens the file
        assert out.size == (144, 96)


def test_the_light_survives_an_avif_in_strips(ultra_hdr, monkeypatch):
    monkeypatch.setattr(avif_write, "_WHOLE_PIXELS", 0)
    monkeypatch.setattr(avif_write, "_STRIP_PIXELS", 432 * 72)
    for source, target, scale in ("in.jpg", "a.avif", 9), ("a.avif", "out.jpg", 1):
        assert picosr.upscale_file(source, target, scale, "bicubic").notes == ()
    before = light("in.jpg")
    assert np.abs(light("out.jpg")[4::9, 4::9] - before).mean() < 0.05 * before.mean()
    with Image.open("a.avif") as out:
        assert out.size == (432, 288)


def test_a_format_with_no_gain_map_says_so(ultra_hdr, enlarge):
    enlarge("in.jpg", "in.avif")
    assert enlarge("in.avif", "out.png") == (
        "PNG cannot hold its HDR gain map, which is left out; jpg keeps it",
    )


def test_parameters_of_another_version_get_a_note(ultra_hdr, enlarge):
    enlarge("in.jpg", "in.avif")
    data = Path("in.avif").read_bytes()
    *_, (_, at, _) = struct.iter_unpack(">H4x2I", heif.Heif(data).meta[b"iloc"][8:])
    Path("in.avif").write_bytes(data[:at] + b"\1" + data[at + 1 :])
    assert enlarge("in.avif", "out.jpg") == ("its HDR gain map cannot be read, and is left out",)


def hevc_item(pixels, turns):
    pillow_heif.from_pillow(Image.fromarray(pixels)).save("part.heic", quality=-1)
    data = Path("part.heic").read_bytes()
    found = [box(*pair) for pair in boxes(dict(boxes(heif.Heif(data).meta[b"iprp"]))[b"ipco"])]
    properties = [(one, 0x80) for one in [*found, box(b"irot", bytes([turns]))]]
    return avif_write._Item(b"hvc1\0", bytes(dict(boxes(data))[b"mdat"]), properties)


def apple_exif(room, gain):
    entries = struct.pack(">H2H2I2H2I4x", 2, 33, 10, 1, 44, 48, 10, 1, 52)
    exif = Image.Exif()
    exif[0x8769] = {0x927C: b"Apple iOS\0\0\1MM" + entries + struct.pack(">4i", *room, *gain)}
    return bytes(4) + exif.tobytes()[6:]


@pytest.mark.parametrize("turns", [0, 3])
@pytest.mark.parametrize("kind", ["iso", "xmp", "maker's note"])
def test_a_heic_gives_its_gain_map_to_the_jpeg(enlarge, kind, turns):
    """Grey, of which the right half is four times as bright in HDR."""
    main = hevc_item(np.full((128, 192, 3), 128, np.uint8), turns)
    gains = hevc_item(np.uint8([[0] * 48 + [255] * 48] * 64), turns)
    gains.hidden = True
    if kind == "iso":
        size = box(b"ispe", struct.pack(">4x2I", 192, 128))
        third = avif_write._Item(b"tmap\0", b"\0" + parameters_for(4), [(size, 0)], (b"dimg", [1, 2]))
    else:
        gains.properties.append((box(b"auxC", bytes(4), b"urn:com:apple:photo:2020:aux:hdrgainmap\0"), 0))
        gains.reference = b"auxl", [1]
        xmp = b"<HDRGainMap:HDRGainMapHeadroom>4.0</HDRGainMap:HDRGainMapHeadroom>"
        third = (
            avif_write._Item(b"mime\0application/rdf+xml\0", xmp, reference=(b"cdsc", [2]))
            if kind == "xmp"
            else avif_write._Item(b"Exif\0", apple_exif((101, 100), (1, 1)), reference=(b"cdsc", [1]))
        )
    items = [main, gains, third]

    def head(start):
        tables = avif_write._tables(items, start)
        return box(b"ftyp", b"heic\0\0\0\0mif1heic") + box(b"meta", bytes(4), *tables)

    Path("in.heic").write_bytes(head(len(head(0)) + 8) + box(b"mdat", *(item.data for item in items)))
    assert output_suffix(Path("in.heic")) == ".jpg"
    assert enlarge("in.heic", "out.jpg") == ()
    shown = np.rot90(light("out.jpg"), -turns) / srgb_decode(np.float32(128 / 255))
    assert shown.shape == (256, 384, 3)
    np.testing.assert_allclose(shown[:, :170], 1, rtol=0.03)
    np.testing.assert_allclose(shown[:, 214:], 4, rtol=0.03)


def test_an_iphones_jpeg_keeps_its_headroom_when_stripped(photo):
    gains = Image.fromarray(photo[..., 0])
    gains.encoderinfo = {"xmp": b"<rdf:RDF><HDRGainMap:HDRGainMapVersion/></rdf:RDF>"}
    exif = b"Exif\0\0" + apple_exif((101, 100), (1, 1))[4:]
    Image.fromarray(photo).save("in.jpg", "MPO", save_all=True, append_images=[gains], exif=exif)
    picosr.upscale_file("in.jpg", "out.jpg", strip=True)
    data = Path("out.jpg").read_bytes()
    assert (b"Apple iOS" in data, b"HDRGainMapHeadroom>4.000000<" in data) == (False, True)


@pytest.mark.parametrize(
    "most",
    ['hdrgm:GainMapMax="2.0">', "><hdrgm:GainMapMax><rdf:li>2</rdf:li></hdrgm:GainMapMax>"],
)
def test_parameters_in_xmp_alone_reach_avif(enlarge, most):
    gains = Image.new("L", (16, 16), 255)
    xmp = f'<rdf:Description hdrgm:OffsetSDR="0" hdrgm:OffsetHDR="0" {most}</rdf:Description>'
    gains.encoderinfo = {"xmp": xmp.encode()}
    Image.new("RGB", (32, 32), (128,) * 3).save("in.jpg", "MPO", save_all=True, append_images=[gains])
    assert enlarge("in.jpg", "out.avif") == enlarge("out.avif", "out.jpg") == ()
    np.testing.assert_allclose(light("out.jpg"), 4 * srgb_decode(np.float32(128 / 255)), rtol=0.03)
