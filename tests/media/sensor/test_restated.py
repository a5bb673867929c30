"""What LibRaw does not give of a raw file: a white as x and y, JPEG XL, and the EXIF of other makers."""

import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

import picosr
from picosr.media.still.tags import camera_exif
from picosr.models.demosaic.bayer import mosaic_of

DAYLIGHT = np.array([[0.7, -0.08, -0.1], [-0.44, 1.26, 0.2], [-0.085, 0.2, 0.58]])
TUNGSTEN = np.array([[0.8, -0.2, 0.05], [-0.4, 1.2, 0.27], [-0.06, 0.12, 0.7]])
SAMPLES = (np.arange(48 * 64 * 3).reshape(48, 64, 3) // 8 + [300, 900, 400]).astype(np.uint16)
SQUARING = (3).to_bytes(4) + b"".join(
    struct.pack(">4I4i5I3d", 8, 0x01030000, 0, 60, 0, 0, 48, 64, plane, 1, 1, 1, 2, 0, 0, 1)
    for plane in range(3)
)


def ratios(code, values, kind="2i"):
    return (
        code,
        kind,
        np.size(values),
        [n for value in np.ravel(values) for n in (round(value * 10**5), 10**5)],
    )


def write(path, samples, *tags, **layout):
    is_mosaic = samples.ndim == 2
    cfa = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))] * is_mosaic
    tags = [(50706, "B", 4, (1, 7, 0, 0)), (50708, "s", 0, "test"), ratios(50721, DAYLIGHT), *cfa, *tags]
    tifffile.imwrite(path, samples, extratags=tags, metadata=None, **layout)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["PhotometricInterpretation"].overwrite(32803 if is_mosaic else 34892)
    return path


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("x", "y", "share"), [(0.3127, 0.329, 0), (0.4476, 0.4074, 1), (0.3805, 0.3768, 0.488)]
)
def test_a_white_as_x_and_y_gives_what_its_neutral_does(tmp_path, x, y, share, order):
    """D65, illuminant A, and 4000 K, which lies between the two calibrations."""
    balance = np.array([1.1, 1, 0.9])
    tags = ratios(50722, TUNGSTEN), ratios(50727, balance, "2I"), (50778, "H", 1, 21), (50779, "H", 1, 17)
    neutral = balance * ((DAYLIGHT + share * (TUNGSTEN - DAYLIGHT)) @ [x, y, 1 - x - y])
    stated, expected = (
        picosr.develop(write(tmp_path / "a.dng", mosaic_of(SAMPLES * 16), *tags, white, byteorder=order))
        for white in (ratios(50729, (x, y), "2I"), ratios(50728, neutral / neutral[1], "2I"))
    )
    np.testing.assert_allclose(stated.mean((0, 1)), expected.mean((0, 1)), atol=0.2)


@pytest.mark.parametrize("kind", ["linear", "strips", "mosaic", "interleaved", "mapped"])
def test_jpeg_xl_gives_what_the_plain_samples_do(tmp_path, caplog, kind):
    plain = stored = mosaic_of(SAMPLES * 16) if kind in ("mosaic", "interleaved") else SAMPLES * 16
    tags, more = [ratios(50728, (0.5, 1, 0.7), "2I")], []
    if kind == "interleaved":
        stored = np.block([[plain[y::2, x::2] for x in (0, 1)] for y in (0, 1)])
        more = [(50975, "H", 1, 2), (52547, "H", 1, 2)]
    if kind == "mapped":
        stored = np.rint(np.sqrt(plain * 65535.0)).astype(np.uint16)
        more = [(51009, 7, len(SQUARING), SQUARING)]
    layout = {"rowsperstrip": 20} if kind == "strips" else {"tile": (32, 48)}
    coded = {"compression": 52546, "compressionargs": {"lossless": True, "effort": 1}}
    result = picosr.develop(write(tmp_path / "a.dng", stored, *tags, *more, **layout, **coded))
    np.testing.assert_allclose(result, picosr.develop(write(tmp_path / "b.dng", plain, *tags)), atol=1)
    assert not caplog.text


def test_ten_bits_of_jpeg_xl_below_a_preview_go_through_their_table(tmp_path):
    """An iPhone lays out its ProRAW so."""
    codes, table = SAMPLES // 3, (np.arange(1024) ** 2 // 16).tolist()
    white = ratios(50728, (0.5, 1, 0.7), "2I")
    with tifffile.TiffWriter(tmp_path / "a.dng") as tiff:
        tags = [(50706, "B", 4, (1, 7, 0, 0)), (50708, "s", 0, "test"), ratios(50721, DAYLIGHT), white]
        tiff.write(np.zeros((8, 8, 3), np.uint8), subifds=1, subfiletype=1, extratags=tags, metadata=None)
        coded = imagecodecs.jpegxl_encode(codes, lossless=True, bitspersample=10, effort=1)
        tags = [(50712, "H", 1024, table), (50717, "H", 3, [65535] * 3)]
        layout = {"shape": codes.shape, "dtype": codes.dtype, "tile": (48, 64), "photometric": 34892}
        tiff.write(iter([coded]), compression=52546, planarconfig=1, extratags=tags, metadata=None, **layout)
    with tifffile.TiffFile(tmp_path / "a.dng", mode="r+") as tiff:
        tiff.pages.first.pages[0].tags["BitsPerSample"].overwrite((10, 10, 10))
    plain = write(tmp_path / "b.dng", np.uint16(table)[codes], white)
    np.testing.assert_allclose(picosr.develop(tmp_path / "a.dng"), picosr.develop(plain), atol=1)


def test_a_lossy_dngs_polynomial_is_applied_with_no_note(tmp_path, caplog):
    tags = ratios(50728, (1, 1, 1), "2I"), ratios(50730, 0.001), (51009, 7, len(SQUARING), SQUARING)
    path = write(
        tmp_path / "a.dng", np.full((48, 64, 3), 128, np.uint8), *tags, compression=34892, tile=(48, 64)
    )
    assert picosr.develop(path, linear=True) / 65535 == pytest.approx(0.25, abs=0.01)
    assert not caplog.text


def block(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()[6:]


MAKE, SHOT = {Base.Make: "Acme"}, {Base.ISOSpeedRatings: 200, Base.DateTimeOriginal: "2021:06:05 10:20:30"}
PLACE = {2: (48.0, 51.0, 30.0)}
WHOLE = block({**MAKE, IFD.Exif: SHOT, IFD.GPSInfo: PLACE})
HEADS = {
    "orf": b"MMOR" + WHOLE[4:],
    "rw2": b"MM\0U" + block({**MAKE, IFD.Exif: {Base.ISOSpeedRatings: 200}})[4:] + b"Exif\0\0" + WHOLE,
    "raf": b"FUJIFILMCCD-RAW " + bytes(132) + b"\xff\xd8\xff\xe1\1\0Exif\0\0" + WHOLE,
    "cr3": b"\0\0\0\x18ftypcrx CMT1" + block(MAKE) + b"CMT2" + block(SHOT) + b"CMT4" + block(PLACE),
    "mrw": b"\0MRM\0\0\1\0\0TTW\0\0\1\0" + WHOLE,
}


@pytest.mark.parametrize("kind", HEADS)
def test_each_makers_file_gives_its_exif(kind):
    exif = Image.Exif()
    exif.load(camera_exif(HEADS[kind]))
    assert (exif[Base.Make], exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)) == ("Acme", SHOT, PLACE)


@pytest.mark.parametrize("strip", [False, True])
def test_demosaic_strips_the_place(cli, tmp_path, strip):
    Image.fromarray(mosaic_of(SAMPLES)).save(tmp_path / "a.png", exif=WHOLE)
    write(tmp_path / "b.dng", mosaic_of(SAMPLES), (Base.Make, "s", 0, "Acme"))
    assert cli("demosaic", tmp_path, "-f", "jpg", *["--strip"] * strip).status == 0
    with Image.open(tmp_path / "a_rgb.jpg") as first, Image.open(tmp_path / "b_rgb.jpg") as second:
        kept = first.getexif().get_ifd(IFD.GPSInfo), second.getexif().get(Base.Make)
    assert kept == (({}, None) if strip else (PLACE, "Acme"))
