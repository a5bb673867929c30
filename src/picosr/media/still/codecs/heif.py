"""What AVIF and HEIC share: the main picture's properties (ISO/IEC 23008-12). No binding gives them all."""

import struct
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from typing import Any

import pi_heif

from picosr.media.description import FULL, LIMITED, UNSPECIFIED, Colour
from picosr.media.still.codecs.boxes import boxes
from picosr.media.still.codecs.hdr import HEIF_HDR
from picosr.media.still.metadata import Metadata

Properties = dict[bytes, bytes]
"""By the box's name. A colour box goes by its kind: `nclx`, or `prof` or `rICC` for a profile."""


def meta_boxes(data: bytes | memoryview) -> dict[bytes, memoryview]:
    found: dict[bytes, memoryview] = {}
    for name, content in boxes(data):
        if name == b"meta":
            found = dict(boxes(content[4:]))
        if name == b"mdat" and found:  # phones append things that are not boxes
            break
    return found


def items(meta: dict[bytes, memoryview]) -> dict[int, memoryview]:
    """Each item's entry, by its number."""
    listed = meta.get(b"iinf", memoryview(bytes(6)))
    entries = (entry for _, entry in boxes(listed[8 if listed[0] else 6 :]))
    return {int.from_bytes(entry[4 : 8 if entry[0] == 3 else 6]): entry for entry in entries}


def type_of(entry: memoryview) -> bytes:
    return bytes(entry[10 if entry[0] == 3 else 8 :][:4])


def associations(ipma: bytes | memoryview) -> dict[int, list[int]]:
    """For each item, its properties, counted from 1. A high bit marks those that are essential."""
    file, found = BytesIO(ipma), {}
    version, flags, count = struct.unpack(">B2xBI", file.read(8))
    for _ in range(count):
        item, listed = struct.unpack(">IB" if version else ">HB", file.read(5 if version else 3))
        code = struct.Struct(f">{listed}{'H' if flags & 1 else 'B'}")
        found[item] = [index & (0x7FFF if flags & 1 else 0x7F) for index in code.unpack(file.read(code.size))]
    return found


def properties(data: bytes, item: int | None = None) -> Properties:
    """Those of `item`, or of the main picture."""
    if not (meta := meta_boxes(data)):  # a sequence need not have a main picture
        return {}
    parts = dict(boxes(meta[b"iprp"]))
    listed = list(boxes(parts[b"ipco"]))
    own = (
        listed[index - 1]
        for index in associations(parts[b"ipma"])[item or int.from_bytes(meta[b"pitm"][4:])]
        if index
    )
    return dict((bytes(c[:4]), bytes(c[4:])) if name == b"colr" else (name, bytes(c)) for name, c in own)


def described(metadata: Metadata, found: Properties) -> Metadata:
    """`metadata` with the colour, the HDR levels and the pixels' shape that the properties state."""
    primaries, transfer, matrix, flags = struct.unpack_from(">3HB", found.get(b"nclx", b"\0\2\0\2\0\2\x80"))
    icc = found.get(b"prof") or found.get(b"rICC")
    colour = Colour(FULL if flags & 0x80 else LIMITED, matrix, primaries & 0xFF, transfer & 0xFF, icc)
    if icc and not colour.is_hdr:  # here the profile counts first
        colour = replace(colour, primaries=UNSPECIFIED, transfer=UNSPECIFIED)
    wide, high = struct.unpack(">2I", found.get(b"pasp", bytes(8)))
    aspect = Fraction(wide, high) if wide and high and wide != high else None
    return replace(metadata, colour=colour, hdr=HEIF_HDR.read(found), aspect=aspect)


def open_heif(data: bytes) -> tuple[Any, Metadata, list[str]]:
    """libheif's main picture, its EXIF and XMP, and a note for each part of the file that is not read."""
    for item in items(meta_boxes(data)).values():
        str(item[10 if item[0] == 3 else 8 :], "utf-8")  # pi-heif crashes on an item whose type is not text
    file = pi_heif.open_heif(BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    picture = file[file.primary_index]
    parts = {
        "depth map is": picture.info.get("depth_images"),
        "other pictures are": len(file) > 1,
    }
    notes = [f"its {name} left out" for name in parts if parts[name]]
    # The boxes turn the picture. The orientation in EXIF only repeats them.
    return picture, replace(Metadata.of(picture.info["exif"], picture.info.get("xmp")), orientation=1), notes
