"""The tags of a TIFF file, where libvips neither reads nor writes EXIF."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

from PIL import TiffTags
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from picosr.errors import InputError
from picosr.media.still.exif import UNITS_AN_INCH
from picosr.media.still.frame import Layout, decoding

IPTC_RESOURCE = 0x0404
"""The number that IPTC has among the Photoshop resources of a JPEG file."""

CLASSIC, BIG = b"II*\0\x08\0\0\0", b"II+\0\x08\0\0\0\x10\0\0\0\0\0\0\0"
"""File headers whose first directory follows at once."""

_DESCRIPTIVE = (
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright, Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
)
# The descriptions of tifffile and OME. Their readers trust the size in them, which is the old one.
_STATES_SHAPE = re.compile(r'^\{"shape":|<OME\b')
_JPEG_COMPRESSIONS = (6, 7)
_COMPRESSIONS = (*range(1, 9), 32771, 32773, 32946, 50001)  # none, fax, LZW, JPEG, deflate, PackBits, WebP
_YCBCR, _LAB = 6, 8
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


def _read_directory(file: BinaryIO, offset: int | None = None, group: int | None = None) -> Directory:
    """The directory at `offset`, or the first."""
    file.seek(0)
    header = file.read(16)
    # Pillow knows a BigTIFF only by its little-endian header, but takes the byte order apart from that.
    directory = Directory(BIG[:8] + header[8:] if b"+" in header[2:4] else header[:8], header[:2], group)
    file.seek(directory.next if offset is None else offset)
    directory.load(file)
    return directory


class _Text(str):
    """Pillow reads text as Latin-1, which loses no byte, but would write it as ASCII with question marks."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode("latin-1")


def _copied(directory: Directory, tags: Iterable[int], group: int | None = None) -> dict[int, Any]:
    found = {tag: directory[tag] for tag in tags if tag in directory}
    return {t: _Text(v) if isinstance(v, str) else v for t, v in found.items() if _fits(group, t, v)}


def _descriptive_tags(file: BinaryIO, main: Directory) -> dict[int, Any]:
    found = _copied(main, _DESCRIPTIVE)
    if _STATES_SHAPE.search(str(main.get(Base.ImageDescription))):
        found.pop(Base.ImageDescription, None)
    for group in (IFD.Exif, IFD.GPSInfo):
        if isinstance(offset := main.get(group), int):
            directory = _read_directory(file, offset, group)
            if inner := _copied(directory, set(directory) - {IFD.Interop}, group):
                found[group] = inner
    return found


def descriptive_tags(exif: bytes) -> dict[int, Any]:
    """The tags of an EXIF block that tell of the picture, not of how its pixels are stored."""
    file = BytesIO(exif)
    return _descriptive_tags(file, _read_directory(file))


def _unreadable(page: Directory) -> str | None:
    """What libvips would fail on, or would give wrong colours for."""
    colour, compression = page.get(Base.PhotometricInterpretation), page.get(Base.Compression, 1)
    bits = page.get(Base.BitsPerSample, (1,))[0]
    if compression not in _COMPRESSIONS:
        return f"compression {compression}"
    if page.get(Base.ExtraSamples) == (0,):  # such as infrared, or a saved selection
        return "an extra channel that is not marked as alpha"
    if bits == 64:
        return "64-bit samples"
    if colour == _YCBCR and compression not in _JPEG_COMPRESSIONS:
        return "plain YCbCr"
    return "8-bit Lab" if colour == _LAB and bits == 8 else None


def _is_raw(file: BinaryIO, page: Directory) -> bool:
    """Canon marks its header, and DNG has a tag. Other cameras start with a preview of a picture below it."""
    file.seek(8)
    is_preview = page.get(Base.NewSubfileType, 0) & _REDUCED_OR_MASK and Base.SubIFDs in page
    return file.read(2) == b"CR" or Base.DNGVersion in page or bool(is_preview)


def is_camera_raw(path: Path) -> bool:
    with decoding(path), path.open("rb") as file:
        return _is_raw(file, _read_directory(file))


def camera_exif(path: Path) -> bytes | None:
    """What a raw file says of the shot, less the maker's notes, which point into the file."""
    with decoding(path), path.open("rb") as file:
        found = _descriptive_tags(file, _read_directory(file))
    found.get(IFD.Exif, {}).pop(Base.MakerNote, None)
    return _exif_block(found)


def _exif_block(found: dict[int, Any]) -> bytes | None:
    exif = Directory(CLASSIC)
    exif.update(found)
    return CLASSIC + exif.tobytes(len(CLASSIC)) if exif else None


def read_pages(path: Path) -> Iterator[tuple[int, PageTags]]:
    """Each page with its index, leaving out thumbnails and the smaller levels of a pyramid."""
    with path.open("rb") as file:
        offset, seen = None, set[int | None]()
        while offset != 0 and offset not in seen:
            seen.add(offset)
            page = _read_directory(file, offset)
            if Base.ImageWidth not in page:
                raise ValueError(f"page {len(seen)} is missing")
            reduced = page.get(Base.NewSubfileType, 0) & _REDUCED_OR_MASK
            if _is_raw(file, page):
                raise InputError(f"{path}: is a camera raw file; develop it first, with 'picosr demosaic'")
            if offset is None or not reduced:
                if kind := _unreadable(page):
                    raise InputError(
                        f"{path}: a TIFF with {kind} is not read; save it as RGB, with LZW or deflate"
                    )
                yield len(seen) - 1, _page_tags(file, page)
            offset = page.next


def _page_tags(file: BinaryIO, directory: Directory) -> PageTags:
    unit = UNITS_AN_INCH.get(directory.get(Base.ResolutionUnit, 2), 0)
    across, down = (float(directory.get(tag, 0)) * unit for tag in (Base.XResolution, Base.YResolution))
    orientation = directory.get(Base.Orientation, 1)
    return PageTags(
        exif=_exif_block(_descriptive_tags(file, directory)),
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
