"""HEIC and AVIF as phones and other encoders lay them out, and metadata that is too long for JPEG."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from picosr import InputError
from picosr.media.still import gain
from picosr.media.still.codecs import avif_write
from picosr.media.still.codecs.avif_write import _Item
from picosr.media.still.codecs.boxes import box, boxes
from picosr.media.still.codecs.heif import Heif
from picosr.media.still.read import is_whole, open_still

CLIP = box(b"ftyp", b"mp42", bytes(8)) + box(b"mdat", b"frames")
RDF = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="r"><rdf:Description xmlns:a="a" {}>{}'
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


def save(name, pixels, **options):
    image = Image.fromarray(pixels)
    (pillow_heif.from_pillow(image) if name.endswith("heic") else image).save(name, **options)


def write_items(name, items, brand=None):
    def head(start):
        brands = (brand or name[-4:].encode()) + b"\0\0\0\0mif1" + name[-4:].encode()
        return box(b"ftyp", brands) + box(b"meta", bytes(4), *avif_write._tables(items, start))

    Path(name).write_bytes(head(len(head(0)) + 8) + box(b"mdat", *(item.data for item in items)))


def in_tiles(name, tag, brand=None):
    """Two tiles that are not hidden, with that colour tag on them and none on their grid."""
    save(name, np.full((64, 64, 3), (200, 81, 59), np.uint8))
    file = Heif(Path(name).read_bytes())
    own = [(box(*pair), 0) for pair in file.property_boxes(file.main) if pair[0] != b"colr"]
    tile = _Item(file.kind(file.main) + b"\0", file.content(file.main), [*own, (box(b"colr", tag), 0)])
    size = [(box(b"ispe", struct.pack(">4x2I", 128, 64)), 0)]
    grid = _Item(b"grid\0", struct.pack(">3xB2H", 1, 128, 64), size, tiles=[2, 3])
    write_items(name, [grid, tile, tile], brand)


@pytest.mark.parametrize("name", ["in.heic", "in.avif"])
def test_a_grid_has_the_colour_tags_of_its_tiles_and_no_other_pictures(enlarge, name):
    profile = imagecodecs.cms_profile("adobergb")
    in_tiles(name, b"prof" + profile)
    assert enlarge(name, "out.jpg") == ()
    with Image.open("out.jpg") as out:
        assert (out.size, out.info["icc_profile"]) == ((256, 128), profile)
    in_tiles(name, b"nclx" + struct.pack(">3HB", 12, 13, 6, 0x80))
    assert open_still(Path(name)).frames[0].metadata.colour.primaries == 12


@pytest.mark.parametrize(("tag", "value", "stops"), [(33, 0, 1.8), (33, 2, 3), (48, 1, 1.5), (34, 1, None)])
def test_a_missing_tag_of_apples_headroom_counts_as_zero(tag, value, stops):
    exif = Image.Exif()
    entries = struct.pack(">H2H2I4x2i", 1, tag, 10, 1, 32, value, 1)
    exif[IFD.Exif] = {Base.MakerNote: b"Apple iOS\0\0\1MM" + entries}
    assert gain.apple_headroom(b"", exif.tobytes()[6:]) == (stops and pytest.approx(2**stops))


@pytest.mark.parametrize("name", ["in.heic", "in.png", "in.webp"])
@pytest.mark.parametrize("long", [0x9A01, Base.MakerNote])
def test_only_the_part_of_exif_that_is_too_long_is_left_out(enlarge, photo, name, long):
    exif = Image.Exif()
    exif.update({Base.Make: "Acme", 0x8888: 7, IFD.GPSInfo: {2: (48.0, 51.0, 30.0)}})
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: "2021:06:05 10:20:30",
        Base.MakerNote: b"a note",
        long: b"x" * 70_000,
    }
    save(name, photo, exif=exif.tobytes())
    [note] = enlarge(name, "out.jpg")
    assert ("leaves out tag 39425;" if long == 0x9A01 else "leaves out MakerNote;") in note
    with Image.open("out.jpg") as out:
        found = out.getexif()
    assert (found[Base.Make], found[0x8888], found.get_ifd(IFD.GPSInfo)) == ("Acme", 7, {2: (48, 51, 30)})
    assert found.get_ifd(IFD.Exif) == {tag: value for tag, value in exif[IFD.Exif].items() if tag != long}


def test_only_the_part_of_xmp_that_is_too_long_is_left_out(enlarge, photo):
    long = "x" * 70_000
    save("in.webp", photo, xmp=RDF.format(f'a:Rating="5" a:Mask="{long}"', f"<a:Log>{long}</a:Log>").encode())
    assert "leaves out a:Log, a:Mask;" in enlarge("in.webp", "out.jpg")[0]
    with Image.open("out.jpg") as out:
        assert b'a:Rating="5"' in out.info["xmp"]
    save("padded.webp", photo, xmp=RDF.format("", "").encode() + b" " * 70_000)
    assert enlarge("padded.webp", "padded.jpg") == ()


@pytest.mark.parametrize("name", ["in.heic", "in.avif", "in.jpg"])
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_motion_photo_says_that_its_clip_is_left_out(enlarge, photo, name, is_listed):
    directory = '<Container:Directory><Container:Item Item:Mime="video/mp4"/></Container:Directory>'
    save(name, photo, xmp=RDF.format('GCamera:MotionPhoto="1"', directory).encode() if is_listed else b"")
    Path(name).write_bytes(Path(name).read_bytes() + box(b"mpvd", b"MotionPhoto_Data", CLIP))
    assert enlarge(name, "out.jpg") == ("the clip of this motion photo is left out",)
    data = Path("out.jpg").read_bytes()
    assert (b"video/mp4" in data, b'MotionPhoto="1"' in data) == (False, False)


@pytest.mark.parametrize("name", ["in.heic", "in.avif"])
def test_a_download_that_ends_in_zeros_is_damaged(enlarge, name):
    save(name, np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[:-40].ljust(len(data), b"\0"))
    assert "may be damaged" in open_still(Path(name)).notes[0]
    assert not is_whole(Path(name))
    Path(name).write_bytes(data[: len(data) * 6 // 10].ljust(len(data), b"\0"))
    with pytest.raises(InputError, match=r"damaged.*zeros"):
        enlarge(name, "out.png")


@pytest.mark.parametrize("lossless", [False, True])
def test_a_webp_that_ends_in_zeros_gets_a_note_and_a_flat_one_none(photo, lossless):
    save("flat.webp", np.pad(photo, ((0, 600), (0, 600), (0, 0))), lossless=lossless)
    assert open_still(Path("flat.webp")).notes == []
    save("in.webp", photo, lossless=lossless)
    data = Path("in.webp").read_bytes()
    Path("in.webp").write_bytes(data[: len(data) * 6 // 10].ljust(len(data), b"\0"))
    assert "may be damaged" in open_still(Path("in.webp")).notes[0]


def test_a_whole_heif_that_is_not_read_is_refused_by_its_cause(enlarge):
    Path("film.heic").write_bytes(box(b"ftyp", b"msf1\0\0\0\0hevc") + box(b"moov", box(b"trak")))
    with pytest.raises(InputError, match="image sequence is not read"):
        enlarge("film.heic", "out.png")
    size = [(box(b"ispe", struct.pack(">4x2I", 64, 64)), 0)]
    write_items("in.heic", [_Item(b"lhv1\0", b"layers", size)], b"mif2")
    with pytest.raises(InputError, match="libheif does not read this kind") as refusal:
        enlarge("in.heic", "out.png")
    assert "damaged" not in str(refusal.value)
    in_tiles("in.heic", b"nclx" + struct.pack(">3HB", 1, 13, 6, 0x80), b"mif2")
    assert enlarge("in.heic", "out.png") == ()


def test_an_avif_may_hold_its_pixels_in_a_meta_box_of_no_stated_length(enlarge, shown, photo):
    [item] = avif_write._items(data := imagecodecs.avif_encode(photo, 100))
    tables = [table for table in avif_write._tables([item], 0) if table[4:8] != b"iloc"]
    place = box(b"iloc", struct.pack(">B3xBx5H2I", 1, 0x44, 1, 1, 1, 0, 1, 0, len(item.data)))
    meta = box(b"meta", bytes(4), *tables, place, box(b"idat", item.data))
    Path("in.avif").write_bytes(box(*next(boxes(data))) + bytes(4) + meta[4:])
    assert enlarge("in.avif", "out.png") == ()
    np.testing.assert_array_equal(shown("out.png", step=2), photo)


@pytest.mark.parametrize("plays", [0, 1, 3, "no edit list"])
def test_an_avif_keeps_its_loop_count_and_its_depth(enlarge, plays):
    frames = np.arange(2 * 16 * 16 * 3, dtype=np.uint16).reshape(2, 16, 16, 3) % 1024
    data = bytearray(imagecodecs.avif_encode(frames, 100, bitspersample=10, speed=10))
    each = int.from_bytes(data[data.index(b"elst") + 12 :][:8])
    if plays == "no edit list":
        data, plays = data.replace(b"edts", b"free"), 1
    elif plays:
        struct.pack_into(">Q", data, data.index(b"tkhd") + 32, each * plays)
    Path("in.avif").write_bytes(data)
    assert enlarge("in.avif", "out.png", scale=1) == ()
    still = open_still(Path("out.png"))
    assert still.plays == plays
    np.testing.assert_allclose(
        [next(frame.bands()) for frame in still.frames], frames * (65535 / 1023), atol=1
    )


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_large_avif_is_encoded_a_strip_at_a_time(enlarge, monkeypatch, channels):
    monkeypatch.setattr(avif_write, "_WHOLE_PIXELS", 64 * 128)
    monkeypatch.setattr(avif_write, "_STRIP_PIXELS", 67 * 80)
    pixels = np.random.default_rng(0).integers(1, 256, (203, 67, channels), np.uint8)
    pixels[:100, :, -1] = 255  # a strip that is wholly opaque
    save("in.png", pixels.squeeze())
    enlarge("in.png", "out.avif", scale=1, quality=100)
    file = Heif(Path("out.avif").read_bytes())
    assert len(file.links(b"dimg")[file.main]) == 3
    np.testing.assert_array_equal(
        np.concatenate(list(open_still(Path("out.avif")).frames[0].bands())), pixels
    )
