import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

import picosr
from picosr.errors import UsageError
from picosr.media.still.read import open_still

XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:XResolution="28/1" tiff:ResolutionUnit="3">'
    b"<tiff:YResolution>28.0</tiff:YResolution></rdf:Description></x:xmpmeta>"
)
DENSITY = Base.XResolution, Base.YResolution, Base.ResolutionUnit


def metadata(path):
    return open_still(Path(path)).frames[0].metadata


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "jxl", "bmp"])
@pytest.mark.parametrize("stated", [None, 0, 2, 3])
def test_the_dpi_is_set_in_every_place(photo, enlarge, suffix, stated):
    """The source has no metadata, or EXIF with so many of the three tags of a density in centimetres."""
    exif = Image.Exif()
    exif.update({Base.Artist: "Ada", IFD.Exif: {Base.LensModel: "wide"}})
    exif.update(dict(list(zip(DENSITY, (28, 28, 3), strict=True))[:stated]))
    Image.fromarray(photo).save("in.jpg", **({} if stated is None else {"exif": exif, "xmp": XMP}))
    notes = enlarge("in.jpg", f"out.{suffix}", dpi=300)
    found = metadata(f"out.{suffix}")
    assert not [note for note in notes if "DPI" in note]
    assert found.dpi == pytest.approx((300, 300), abs=0.02)
    if suffix in ("jpg", "png", "tif", "bmp"):
        with Image.open(f"out.{suffix}") as image:
            assert image.info.get("jfif_density", image.info["dpi"]) == pytest.approx((300, 300), abs=0.02)
    if stated is not None and suffix != "bmp":
        (kept := Image.Exif()).load(found.exif)
        assert (kept[Base.Artist], kept.get_ifd(IFD.Exif)[Base.LensModel]) == ("Ada", "wide")
        assert suffix == "tif" or [kept[tag] for tag in DENSITY] == [300, 300, 2]
        assert re.findall(rb'Resolution\w*(?:="|>)([\d/.]+)', found.xmp) == [b"300/1", b"2", b"300/1"]


@pytest.mark.parametrize(("before", "size", "after"), [((200, 100), None, 150), ((72, 72), (96, 32), 300)])
def test_only_pixels_that_were_not_square_print_so(photo, enlarge, before, size, after):
    Image.fromarray(photo).save("in.tif", dpi=before)
    enlarge("in.tif", "out.tif", dpi=300, size=size)
    assert metadata("out.tif").dpi == (300, after)


def test_restoring_and_stripping_set_it_too(photo, cli):
    Image.fromarray(photo).save("in.png")
    assert cli("restore", "in.png", "--strip", "--dpi", "254.5", "-o", "out.webp").status == 0
    assert metadata("out.webp").dpi == (254.5, 254.5)


def test_a_file_with_no_place_for_it_says_so(photo, enlarge):
    tifffile.imwrite("in.tif", photo[..., 0], imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    assert any("GIF holds no DPI" in note for note in enlarge("in.tif", "out.gif", dpi=300))
    assert any("microscope" in note for note in enlarge("in.tif", "out.tif", dpi=300))
    assert metadata("out.tif").tiff_tags.resolution == (8, 8)


@pytest.mark.parametrize("dpi", [0, -1, np.nan, 1e6, "300"])
def test_a_wrong_dpi_is_refused(dpi):
    with pytest.raises(UsageError, match="dpi must be"):
        picosr.upscale_file("in.png", "out.png", dpi=dpi)
