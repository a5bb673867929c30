import io
import re
import struct
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

import picosr
from picosr.media import read_pixels
from picosr.media.still.codecs.chunks import png_chunk
from picosr.media.still.exif import orientation_of, resized_exif

ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6" tiff:ImageWidth="48" '
    'tiff:XResolution="3000/10"><exif:PixelYDimension>32</exif:PixelYDimension><dc:title>Zoë 桜</dc:title>'
    "<xmp:Thumbnails><rdf:Alt><xmpGImg:image>/9j/old</xmpGImg:image></rdf:Alt></xmp:Thumbnails>"
    "</rdf:Description></x:xmpmeta>"
).encode()
SUFFIXES = ["jpg", "png", "webp", "tif", "avif"]


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({Base.Make: "Acme", Base.Copyright: "CC0", Base.Orientation: orientation})
    exif.update({Base.XResolution: 300, Base.YResolution: 150, Base.ResolutionUnit: 2})
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: "2020:02:03 04:05:06",
        Base.ExifImageWidth: 48,
        Base.ExifImageHeight: 32,
    }
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (1.0, 2.0, 3.5)}
    return exif


def with_thumbnail(exif, thumbnail):
    """Pillow writes no second directory, so add one."""
    block = bytearray(exif.tobytes()[6:])
    link = 10 + 12 * int.from_bytes(block[8:10])
    block[link : link + 4] = len(block).to_bytes(4)
    entries = (513, 4, 1, len(block) + 30, 514, 4, 1, len(thumbnail))
    return b"Exif\0\0" + block + struct.pack(">H" + "HHII" * 2 + "I", 2, *entries, 0) + thumbnail


def save_tagged(pixels, path, orientation=1):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    exif = camera_exif(orientation)
    if path.endswith("tif"):
        exif[Base.XMLPacket] = XMP
    options = {"icc_profile": ICC, "xmp": XMP, "pnginfo": text, "dpi": (300, 150), "exif": exif.tobytes()}
    Image.fromarray(pixels).save(path, **options)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright_and_stays_so(enlarge, shown, photo, suffix, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(photo).save("plain.png", exif=exif)
    Image.fromarray(photo).save(f"in.{suffix}", exif=exif, **{} if suffix == "tif" else {"quality": 95})
    enlarge(f"in.{suffix}", f"out.{suffix}")
    with Image.open("plain.png") as plain, Image.open(f"out.{suffix}") as out:
        upright = np.asarray(ImageOps.exif_transpose(plain))
        assert out.getexif().get(Base.Orientation, 1) == 1
    assert np.abs(shown(f"out.{suffix}", step=2) - upright).mean() < 6


@pytest.mark.parametrize(
    ("old", "new"), [(s, s) for s in SUFFIXES] + [("jpg", "tif"), ("tif", "jpg"), ("jpg", "png")]
)
def test_profile_exif_xmp_and_dpi_are_kept_and_follow_the_size(enlarge, photo, old, new):
    save_tagged(photo, f"in.{old}", orientation=1 if old == "avif" else 6)
    enlarge(f"in.{old}", f"out.{new}", scale=3)
    width, height, dpi = (144, 96, (900, 450)) if old == "avif" else (96, 144, (450, 900))
    with Image.open(f"out.{new}") as out:
        exif, xmp = out.getexif(), out.info["xmp"].decode()
        inner, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
        assert (out.size, out.info["icc_profile"]) == ((width, height), ICC)
        assert (exif[Base.Make], exif[Base.Copyright], gps[GPS.GPSLatitude]) == ("Acme", "CC0", (1, 2, 3.5))
        assert inner[Base.DateTimeOriginal] == "2020:02:03 04:05:06"
        assert (inner[Base.ExifImageWidth], inner[Base.ExifImageHeight]) == (width, height)
        assert (exif[Base.XResolution], exif[Base.YResolution]) == pytest.approx(dpi, abs=0.1)
        if new in ("jpg", "png", "tif"):
            assert out.info["dpi"] == pytest.approx(dpi, abs=0.1)
    assert f'tiff:ImageWidth="{width}" tiff:XResolution="900/1"><exif:PixelYDimension>{height}<' in xmp
    assert "<dc:title>Zoë 桜</dc:title></rdf:Description>" in xmp
    assert old == "avif" or 'tiff:Orientation="1"' in xmp


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_stale_thumbnail_remains(enlarge, photo, suffix):
    thumbnail = io.BytesIO()
    Image.fromarray(photo[::4, ::4]).save(thumbnail, "JPEG", comment="the old thumbnail")
    Image.fromarray(photo).save("in.jpg", exif=with_thumbnail(camera_exif(), thumbnail.getvalue()))
    with Image.open("in.jpg") as source:
        assert source.getexif().get_ifd(IFD.IFD1)
    enlarge("in.jpg", f"out.{suffix}")
    assert b"the old thumbnail" not in Path(f"out.{suffix}").read_bytes()
    with Image.open(f"out.{suffix}") as out:
        assert Base.JpegIFOffset not in out.getexif().get_ifd(IFD.IFD1)


def test_iptc_is_kept_without_photoshops_thumbnail(enlarge, photo):
    resources = {0x0404: b"\x1c\x02\x78\x00\x05Title", 0x040C: b"the old thumbnail!"}
    block = b"Photoshop 3.0\0" + b"".join(
        struct.pack(">4sH2xI", b"8BIM", k, len(v)) + v for k, v in resources.items()
    )
    Image.fromarray(photo).save("in.jpg", extra=b"\xff\xed" + (len(block) + 2).to_bytes(2) + block)
    enlarge("in.jpg", "between.tif")
    for source, target in ("in.jpg", "out.jpg"), ("between.tif", "back.jpg"):
        enlarge(source, target)
        with Image.open(target) as out:
            assert IptcImagePlugin.getiptcinfo(out) == {(2, 120): b"Title"}
        assert b"the old thumbnail" not in Path(target).read_bytes()


def test_a_png_keeps_its_gamma_and_text_and_the_exif_after_its_pixels(enlarge, photo):
    text = PngImagePlugin.PngInfo()
    text.add(b"gAMA", (35000).to_bytes(4))
    text.add_itxt("parameters", "桜, steps: 20")
    Image.fromarray(photo).save("in.png", pnginfo=text)
    data = Path("in.png").read_bytes()
    Path("in.png").write_bytes(data[:-12] + png_chunk(b"eXIf", camera_exif(8).tobytes()[6:]) + data[-12:])
    enlarge("in.png", "out.png")
    with Image.open("out.png") as out:
        assert (out.size, out.info["gamma"], out.info["parameters"]) == ((64, 96), 0.35, "桜, steps: 20")
        assert out.getexif()[Base.Make] == "Acme"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_nothing_is_invented_for_a_bare_file(enlarge, photo, suffix):
    Image.fromarray(photo).save("in.png")
    enlarge("in.png", f"out.{suffix}")
    with Image.open(f"out.{suffix}") as out:
        assert not any(out.info.get(key) for key in ("exif", "xmp", "icc_profile"))
        assert suffix != "png" or "dpi" not in out.info


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp"])
def test_dpi_with_no_exif_follows_the_size(enlarge, photo, suffix):
    Image.fromarray(photo).save(f"in.{suffix}", dpi=(300, 100))
    enlarge(f"in.{suffix}", f"out.{suffix}", size=(72, 64))
    with Image.open(f"out.{suffix}") as out:
        assert out.info["dpi"] == pytest.approx((450, 200), abs=0.1)


def test_a_senseless_dpi_does_not_stop_the_picture(enlarge, shown, photo):
    Image.fromarray(photo).save("in.bmp", dpi=(1e8, 1e8))
    enlarge("in.bmp", "out.bmp")
    np.testing.assert_array_equal(shown("out.bmp", step=2), photo)


def test_a_side_past_16_bits_fits_its_exif_tag():
    exif = Image.Exif()
    exif.load(resized_exif(camera_exif().tobytes()[6:], (70000, 9), (Fraction(3, 2), Fraction(2)), False))
    assert exif.get_ifd(IFD.Exif)[Base.ExifImageWidth] == 70000
    assert (exif[Base.XResolution], exif[Base.YResolution]) == (450, 300)


@given(st.integers(0, 400), st.lists(st.tuples(st.integers(0, 250), st.integers(0, 255)), max_size=4))
def test_damaged_exif_is_dropped_or_made_upright(length, damage):
    block = bytearray(with_thumbnail(camera_exif(6), b"small")[6:])
    for place, value in damage:
        block[place] = value
    out = resized_exif(bytes(block[:length]), (9, 9), (Fraction(2), Fraction(2)), True)
    assert out is None or (orientation_of(out) == 1 and len(out) <= length and out[:8] == block[:8])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_outside_ascii_keeps_its_bytes(enlarge, photo, suffix):
    exif = Image.Exif()
    exif.update({Base.Copyright: "© Zoë 桜".encode(), Base.Artist: "Zoë".encode("latin-1")})
    Image.fromarray(photo).save("in.jpg", exif=exif)
    enlarge("in.jpg", "between.tif")
    enlarge("between.tif", f"out.{suffix}")
    with Image.open(f"out.{suffix}") as out:
        assert {tag: out.getexif()[tag].encode("latin-1") for tag in exif} == dict(exif)


@pytest.mark.parametrize(("options", "kept"), [({}, ""), ({"description": "Harbour"}, "Harbour")])
def test_a_description_that_states_the_old_size_is_left_out(enlarge, photo, options, kept):
    tifffile.imwrite("in.tif", photo, **options)
    enlarge("in.tif", "out.tif")
    with tifffile.TiffFile("out.tif") as out:
        assert (out.pages[0].description, out.series[0].shape) == (kept, (64, 96, 3))


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("route", [*SUFFIXES, "tif jpg", "jxl png"])
def test_a_makers_note_keeps_its_place_and_ratings_stay(enlarge, photo, order, route):
    """Many notes count their offsets from the TIFF header."""
    note, exif = b"Panasonic\0\0\0LUMIX G VARIO", camera_exif(6)
    exif.endian = order
    exif.update({Base.Rating: 4, Base.RatingPercent: 75})
    exif[IFD.Exif][Base.MakerNote] = note
    Image.fromarray(photo).save(name := "in.jpg", exif=exif)
    for suffix in route.split():
        enlarge(name, name := f"out.{suffix}")
    with Image.open(name) as out:
        kept = out.getexif()
        assert (kept[Base.Rating], kept[Base.RatingPercent]) == (4, 75)
        assert kept.get_ifd(IFD.Exif)[Base.MakerNote] == note
        block = Path(name).read_bytes() if suffix == "tif" else out.info["exif"].removeprefix(b"Exif\0\0")
    assert block.index(note) == exif.tobytes()[6:].index(note)


@pytest.mark.parametrize("suffix", [*SUFFIXES, "jxl", "gif", "bmp"])
def test_comments_and_prompts_are_kept_or_said_to_be_lost(enlarge, photo, suffix):
    text = PngImagePlugin.PngInfo()
    text.add_text("parameters", "a <tree> & 桜", zip=True)
    Image.fromarray(photo).save("prompt.png", pnginfo=text)
    Image.fromarray(photo).save("scan.jpg", comment="Scanned in 1998")
    for source, words in ("prompt.png", "a <tree> & 桜"), ("scan.jpg", "Scanned in 1998"):
        notes, data = enlarge(source, f"out.{suffix}", overwrite=True), Path(f"out.{suffix}").read_bytes()
        if suffix == "bmp":
            assert notes == ("BMP holds no comments, so that is left out",)
        elif suffix in ("png", "jpg", "gif"):
            assert words.encode() in data
        else:
            packet = ElementTree.fromstring(re.search(b"<x:xmpmeta.*</x:xmpmeta>", data)[0])
            assert "".join(packet.itertext()) == words
        assert read_pixels(f"out.{suffix}").shape == (64, 96, 3)


def test_a_gifs_profile_and_xmp_are_read(enlarge, photo):
    icc, xmp = imagecodecs.cms_profile("adobergb"), "<x>桜</x>".encode() * 40
    parts = (icc[at : at + 255] for at in range(0, len(icc), 255))
    blocks = b"!\xff\x0bICCRGBG1012" + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
    blocks += b"!\xff\x0bXMP DataXMP" + xmp + bytes([1, *range(255, -1, -1), 0])
    Image.fromarray(photo).save("in.gif")
    Path("in.gif").write_bytes(Path("in.gif").read_bytes()[:-1] + blocks + b";")
    assert enlarge("in.gif", "out.png") == ()
    with Image.open("out.png") as out:
        assert (out.info["icc_profile"], out.info["xmp"]) == (icc, xmp)


@pytest.mark.parametrize("suffix", ["webp", "avif"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc_goes_into_xmp_where_it_has_no_place(enlarge, photo, suffix, encoding):
    fields = [(0, "\0\4"), (25, "tree"), (25, "R&D"), (80, "Zoë"), (90, "Oslo"), (120, "A tree")]
    iptc = b"".join(
        bytes([0x1C, 2, code, 0, len(text.encode(encoding))]) + text.encode(encoding) for code, text in fields
    )
    xmp = b'<rdf:RDF xmlns:rdf="r" xmlns:photoshop="p"><photoshop:City>Bergen</photoshop:City></rdf:RDF>'
    tifffile.imwrite("in.tif", photo, extratags=[(33723, 7, len(iptc), iptc), (700, 1, len(xmp), xmp)])
    assert enlarge("in.tif", f"out.{suffix}") == ()
    with Image.open(f"out.{suffix}") as out:
        texts = list(ElementTree.fromstring(out.info["xmp"]).itertext())
    assert texts == ["Bergen", "tree", "R&D", "Zoë", "A tree"]


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_blocks_that_imagemagick_stores_as_text_are_read(enlarge, photo, suffix):
    text, iptc = PngImagePlugin.PngInfo(), b"\x1c\x02\x78\x00\x05Title"
    for name, block in {"exif": camera_exif().tobytes(), "xmp": XMP, "iptc": iptc}.items():
        text.add_text(
            f"Raw profile type {name}", f"\n{name}\n{len(block):8}\n" + block.hex("\n", -36), zip=True
        )
    Image.fromarray(photo).save("in.png", pnginfo=text)
    enlarge("in.png", f"between.{suffix}")
    enlarge(f"between.{suffix}", "out.jpg")
    with Image.open("out.jpg") as out:
        assert (out.getexif()[Base.Make], IptcImagePlugin.getiptcinfo(out)) == ("Acme", {(2, 120): b"Title"})
        assert "Zoë 桜" in out.info["xmp"].decode()


def test_pixels_that_are_not_square_stay_so(enlarge, photo):
    Image.fromarray(photo).save("in.png")
    data = Path("in.png").read_bytes()
    Path("in.png").write_bytes(data[:33] + png_chunk(b"pHYs", struct.pack(">2IB", 2, 3, 0)) + data[33:])
    assert (
        enlarge("in.png", "out.jpg") == enlarge("out.jpg", "out.tif") == enlarge("out.tif", "out.png") == ()
    )
    with Image.open("out.png") as out:
        assert out.info["aspect"] == (2, 3)


def test_a_cameras_adobe_rgb_outlasts_its_exif():
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 65535, IFD.Interop: {1: "R03"}}
    Image.new("RGB", (16, 16), (200, 81, 59)).save("in.jpg", exif=exif, quality=100)
    picosr.upscale_file("in.jpg", "out.jpg", strip=True)
    picosr.upscale_file("out.jpg", "shown.bmp")
    assert read_pixels("shown.bmp")[0, 0].tolist() == pytest.approx([230, 80, 55], abs=2)


def test_a_tiffs_primaries_are_kept(enlarge):
    white, p3 = (3127, 3290), (6800, 3200, 2650, 6900, 1500, 600)
    tags = [(code, "2I", len(v), [n for x in v for n in (x, 10000)]) for code, v in ((318, white), (319, p3))]
    tifffile.imwrite("in.tif", np.full((8, 8, 3), (200, 81, 59), np.uint8), extratags=tags)
    assert enlarge("in.tif", "out.tif") == ()
    enlarge("out.tif", "shown.bmp")
    assert read_pixels("shown.bmp")[0, 0].tolist() == pytest.approx([216, 69, 50], abs=2)


def test_a_pngs_physical_scale_follows_the_size(enlarge, photo):
    data = imagecodecs.png_encode(photo)
    Path("in.png").write_bytes(data[:33] + png_chunk(b"sCAL", b"\x010.5\x003e-6") + data[33:])
    assert enlarge("in.png", "out.png") == ()
    assert b"sCAL\x010.25\x001.5e-06" in Path("out.png").read_bytes()
    assert enlarge("in.png", "out.jpg") == ("JPEG holds no physical scale, so that is left out",)
