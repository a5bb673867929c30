"""Reading JPEG. Pillow parses the header, and libvips streams the pixels."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from math import inf
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from picosr import _native
from picosr.errors import InputError
from picosr.media.formats import JPEG
from picosr.media.still import gain
from picosr.media.still.codecs import libjpeg, mpf, vips
from picosr.media.still.codecs.jpeg_write import END, EXTENDED_XMP, START, write
from picosr.media.still.codecs.pillow import metadata_of
from picosr.media.still.colour import adobe_rgb
from picosr.media.still.exif import says_adobe_rgb
from picosr.media.still.frame import Check, Frame, Layout, Still, decoding
from picosr.media.still.metadata import COMMENT, IPTC_RESOURCE, ISO_GAIN_MAP, Metadata
from picosr.media.still.xmp import clip_notes, without_directory
from picosr.pipeline.steps import Array

__all__ = ["read", "read_bytes", "write"]

_UNITS_AN_INCH = {1: 1.0, 2: 2.54}
# The header of a scan that sends the last bit of one component's last coefficient.
_FINAL_SCAN = re.compile(rb"\xff\xda\0\x08\x01(.)..\x3f[\x00\x10]", re.DOTALL)
_DAMAGE = re.compile("premature end|bad Huffman code|bad arithmetic code|instead of RST", re.IGNORECASE)
_SURPLUS = re.compile(r"(\d+) extraneous bytes before marker 0xd[0-79]")
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # A marker, and its length.
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PADDING_BYTES = 16  # as many as some cameras leave unused after a scan


def _is_sound(data: bytes, layers: int, notes: list[str]) -> bool:
    """Whether libjpeg gives no warning. Damage raises. A harmless warning hides any that would follow it."""
    warning = libjpeg.first_warning(data, layers == 4)
    if _DAMAGE.search(warning):
        raise ValueError(warning)
    if (found := _SURPLUS.search(warning)) and int(found[1]) > _PADDING_BYTES:
        notes.append(f"it may be damaged: {found[1]} bytes of its pixels' data are left over")
    return not warning


def _metadata(header: JpegImageFile) -> Metadata:
    def segments(marker: str, *starts: bytes) -> tuple[bytes, ...]:
        return tuple(data for name, data in header.applist if name == marker and data.startswith(starts))

    metadata, info = metadata_of(header), header.info
    if not metadata.colour.icc and header.layers == 3 and says_adobe_rgb(metadata.exif or b""):
        metadata = replace(metadata, colour=adobe_rgb())
    (across, down), unit = info.get("jfif_density", (0, 0)), _UNITS_AN_INCH.get(info.get("jfif_unit", 0))
    return replace(
        metadata,
        dpi=metadata.dpi or ((across * unit, down * unit) if unit and across and down else None),
        aspect=Fraction(down, across) if not unit and across and down and across != down else None,
        # Of Photoshop's resources, the others hold thumbnails and the old size.
        iptc=info.get("photoshop", {}).get(IPTC_RESOURCE),
        texts=tuple((COMMENT, text) for text in segments("COM", b"")),
        extended_xmp=segments("APP1", EXTENDED_XMP),
        jpeg_segments=segments("APP2", ISO_GAIN_MAP, mpf.SIGNATURE),
    )


def _hiding_size(data: bytes) -> tuple[BytesIO, tuple[int, int] | None]:
    """The file for Pillow to parse. Pillow 13 refuses a size past its own limit, which is below ours.
    So such a size is given apart, and the file then states 1x1."""
    file, at = BytesIO(data), 0
    while (found := _SEGMENT.search(data, at)) and found[1][0] not in _FRAME_MARKERS:
        at = found.start(2) + max(2, int.from_bytes(found[2]))
    height, width = struct.unpack_from(">x2H", data, found.end()) if found else (0, 0)
    if not found or width * height <= (Image.MAX_IMAGE_PIXELS or inf):
        return file, None
    struct.pack_into(">2H", file.getbuffer(), found.end() + 1, 1, 1)
    return file, (width, height)


def _picture(
    path: Path, data: bytes, notes: list[str], orientation: int | None = None
) -> tuple[Frame, JpegImageFile]:
    file, size = _hiding_size(data)
    try:
        header = JpegImageFile(file)
    except SyntaxError as error:
        if "12-bit" in str(error):
            raise InputError(f"{path}: a JPEG with 12-bit samples is not read; convert it to png") from None
        raise
    scans, progressive = file.tell(), "progressive" in header.info
    has_end = data.find(END, scans) >= 0
    if not has_end and progressive and len(set(_FINAL_SCAN.findall(data, scans))) < header.layers:
        raise ValueError("its last scans are missing")

    def bands() -> Iterator[Array]:
        # A file that lacks only its last two bytes is whole. Without them, the decoder refuses it.
        ended = data if has_end else data + END
        return vips.decode("jpegload", ended if _is_sound(ended, header.layers, notes) else data)

    metadata = _metadata(header)
    metadata = replace(metadata, orientation=orientation or metadata.orientation)
    layout = Layout(size or header.size, header.layers)
    return Frame.stored(path, layout, bands, metadata, progressive), header


def read(path: Path, check: Check) -> Still:
    return read_bytes(path, path.read_bytes(), check)


def read_bytes(path: Path, data: bytes, check: Check) -> Still:
    notes: list[str] = []
    frame, header = _picture(path, data, notes)
    check(frame.layout.size, 1)
    metadata, companions = frame.metadata, []
    first, *others = mpf.entries(header.info.get("mp", b"")) or [mpf.Listing(0, 0, 0)]
    for entry in (entry for entry in others if not entry.is_thumbnail):
        part = data[header.info["mpoffset"] + entry.offset :][: entry.length]
        try:
            with decoding(path):
                if not (part.startswith(START) and len(part) == entry.length):
                    raise ValueError("it is not where the index says")
                companion, _ = _picture(path, part, notes, metadata.orientation)
            own = companion.metadata
            found = (one.removeprefix(ISO_GAIN_MAP) for one in own.jpeg_segments if ISO_GAIN_MAP in one)
            xmp = own.xmp and gain.with_apple_headroom(own.xmp, metadata.exif or b"")
            parameters = gain.standard(next(found, b"")) or gain.from_xmp(xmp or b"")
            own = replace(own, xmp=xmp, jpeg_role=entry.role, gain=parameters)
            companions.append(replace(companion, metadata=own))
        except InputError:  # editors often drop the further pictures and keep their index
            notes.append("a further picture that it lists, such as a gain map or a second view, is missing")
    notes += clip_notes(data, metadata.xmp or b"")
    metadata = replace(metadata, xmp=metadata.xmp and without_directory(metadata.xmp), jpeg_role=first.role)
    if not companions:
        metadata = replace(metadata, jpeg_segments=())
    frames, quality = [replace(frame, metadata=metadata)], _native.jpeg_quality(data)
    return Still(JPEG, frames, lossy=True, jpeg_quality=quality, companions=companions, notes=notes)
