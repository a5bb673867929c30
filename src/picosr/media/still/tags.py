"""The tags of a TIFF file, where libvips neither reads nor writes EXIF."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from PIL import Image, TiffTags
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from picosr.errors import InputError
from picosr.media.still.exif import UNITS_AN_INCH
from picosr.media.still.frame import Layout

IPTC_RESOURCE = 0x0404
"""The number that IPTC has among the Photoshop resources of a JPEG file."""

CLASSIC, BIG = b"II*\0\x08\0\0\0", b"II+\0\x08\0\0\0\x10\0\0\0\0\0\0\0"
"""File headers whose first directory follows at once."""

_DESCRIPTIVE = (
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright, Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
)
_JPEG_COMPRESSIONS = (6, 7)
_REDUCED_OR_MASK = 0b101


@dataclass(frozen=True)
class PageTags:
    exif: bytes | None
    iptc: bytes | None
    dpi: tuple[float, float] | None
    orientation: int
    lossy: bool


def _fits(group: int | None, tag: int, value: object) -> bool:
    """Whether Pillow can write `value`. Cameras and scanners store some tags with a type of their own."""
    trial = Directory(group=group)
    try:
        trial[tag] = value
        trial.tobytes()
    except (struct.error, TypeError, ValueError, AttributeError):
        return False
    return True


def descriptive_tags(exif: Image.Exif) -> dict[int, Any]:
    """The tags that tell of the picture, not of how its pixels are stored."""
    found: dict[int, Any] = {t: exif[t] for t in _DESCRIPTIVE if t in exif and _fits(None, t, exif[t])}
    for group in (IFD.Exif, IFD.GPSInfo):
        inner = {t: v for t, v in exif.get_ifd(group).items() if t != IFD.Interop and _fits(group, t, v)}
        if inner:
            found[group] = inner
    return found


def read_pages(path: Path) -> Iterator[tuple[int, PageTags]]:
    """Each page with its index, leaving out thumbnails and the smaller levels of a pyramid."""
    with path.open("rb") as file:
        header = file.read(16)
        big = b"+" in header[2:4]
        directory = Directory(header if big else header[:8])
        offsets: dict[int, None] = {}
        while (offset := directory.next) and offset not in offsets:
            offsets[offset] = None
            file.seek(offset)
            directory.load(file)
            if Base.ImageWidth not in directory:
                raise ValueError(f"page {len(offsets)} is missing")
            reduced = directory.get(Base.NewSubfileType, 0) & _REDUCED_OR_MASK
            if (
                Base.DNGVersion in directory
                or header[8:10] == b"CR"
                or (reduced and Base.SubIFDs in directory)
            ):
                raise InputError(f"{path}: is a camera raw file; develop it first, as 'picosr demosaic' does")
            if len(offsets) == 1 or not reduced:
                source = Image.Exif()
                source.bigtiff, source.endian = big, "<" if header[:2] == b"II" else ">"
                source.load_from_fp(file, offset)
                yield len(offsets) - 1, _page_tags(directory, source)
        if not offsets:
            raise ValueError("it has no pages")


def _page_tags(directory: Directory, source: Image.Exif) -> PageTags:
    exif = Image.Exif()
    exif.update(descriptive_tags(source))
    unit = UNITS_AN_INCH.get(directory.get(Base.ResolutionUnit, 2), 0)
    across, down = (float(directory.get(tag, 0)) * unit for tag in (Base.XResolution, Base.YResolution))
    orientation = directory.get(Base.Orientation, 1)
    return PageTags(
        exif=exif.tobytes()[6:] if exif else None,
        iptc=directory._tagdata.get(Base.IPTCNAA),  # as stored: Photoshop declares these bytes to be numbers
        dpi=(across, down) if across > 0 and down > 0 else None,
        orientation=orientation if orientation in range(1, 9) else 1,
        lossy=directory.get(Base.Compression) in _JPEG_COMPRESSIONS,
    )


def strip_directory(header: bytes, layout: Layout, rows: int, lengths: list[int]) -> Directory:
    """The directory of a page whose strips, of `rows` rows and those `lengths`, follow right after it."""
    directory = Directory(header)
    directory[Base.ImageWidth], directory[Base.ImageLength] = layout.size
    directory[Base.SamplesPerPixel] = layout.channels
    directory[Base.BitsPerSample] = (layout.bits,) * layout.channels
    directory[Base.PhotometricInterpretation] = {1: 1, 3: 2, 4: 5}[layout.colours]
    directory[Base.Compression] = directory[Base.PlanarConfiguration] = 1
    if layout.bits == 32:
        directory[Base.SampleFormat] = (3,) * layout.channels
    if layout.alpha:
        directory[Base.ExtraSamples] = 2  # not multiplied into the colours
    directory[Base.RowsPerStrip] = rows
    # Pillow counts these offsets from the end of the directory.
    for tag, values in (
        (Base.StripOffsets, accumulate(lengths[:-1], initial=0)),
        (Base.StripByteCounts, lengths),
    ):
        directory.tagtype[tag] = TiffTags.LONG8 if header == BIG else TiffTags.LONG
        directory[tag] = tuple(values)
    return directory
