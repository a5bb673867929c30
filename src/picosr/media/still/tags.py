"""Moving EXIF between a block of its own and the directories of a TIFF file, which tifffile cannot write."""

import os
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from PIL.ExifTags import IFD, TAGS, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from picosr.media.still.exif import Block
from picosr.media.still.frame import decoding

_CLASSIC = {"<": b"II*\0\x08\0\0\0", ">": b"MM\0*\0\0\0\x08"}  # headers, by their byte order
_BIG = b"II+\0\x08\0\0\0"
_GROUPS = (IFD.Exif, IFD.GPSInfo)
_RESOLUTION = (Base.XResolution, Base.YResolution, Base.ResolutionUnit)
_OFFSETS = (Base.StripOffsets, Base.TileOffsets, Base.SubIFDs, Base.JpegIFOffset)
_MOST_LEFT_OUT = 32
_NEAR_BYTES = 50_000  # a maker's note that ends within these leaves room for the rest in a JPEG's segment
_DESCRIPTIVE = (
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright, Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
)
EXIF_TAGS = (*_DESCRIPTIVE, *_GROUPS)
# The descriptions of tifffile and OME state the picture's size, which their readers trust.
_STATES_SHAPE = re.compile(r'^\{"shape":|<OME\b')
_REDUCED_OR_MASK = 0b101
# An EXIF block within a raw file: in the preview of a RAF, RW2 or X3F, in a CR3's boxes, or in an MRW.
_EMBEDDED = re.compile(rb"(?:Exif\0\0|CMT[124]|\0TTW....)(?=II\*\0|MM\0\*)", re.DOTALL)
_CANON_GROUPS, _EMBEDDED_BYTES = {b"CMT2": IFD.Exif, b"CMT4": IFD.GPSInfo}, 1 << 20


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
    directory = Directory(_BIG + header[8:] if b"+" in header[2:4] else header[:8], header[:2], group)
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
    for group in _GROUPS:
        if isinstance(offset := main.get(group), int):
            directory = _read_directory(file, offset, group)
            if inner := _copied(directory, set(directory) - {IFD.Interop}, group):
                found[group] = inner
    return found


def descriptive_tags(exif: bytes) -> dict[int, Any]:
    """The tags of an EXIF block that tell of the picture, not of how its pixels are stored."""
    file = BytesIO(exif)
    try:
        return _descriptive_tags(file, _read_directory(file))
    except (struct.error, SyntaxError, ValueError, IndexError):  # there is no block, or it is too damaged
        return {}


def append_directories(file: BinaryIO, exif: bytes, order: str, big: bool) -> dict[int, int]:
    """Add a block's EXIF and GPS directories to a TIFF file that is being written. Give their offsets."""
    groups = {tag: inner for tag, inner in descriptive_tags(exif).items() if tag in _GROUPS}
    if groups and file.tell() == len(_CLASSIC[order]):
        # A block is itself a TIFF file. At the start it keeps all its offsets, those in a maker's note too.
        file.write(exif[file.tell() :] + bytes(len(exif) % 2))
        main = _read_directory(BytesIO(exif))
        return {tag: main[tag] for tag in groups}
    places = {}
    for tag, inner in groups.items():
        file.write(bytes(file.seek(0, os.SEEK_END) % 2))
        places[tag] = file.tell()
        directory = Directory(_BIG + bytes(8) if big else _CLASSIC[order], _CLASSIC[order][:2], tag)
        directory.update(inner)
        file.write(directory.tobytes(places[tag]))
    return places


def _is_raw(file: BinaryIO, page: Directory) -> bool:
    """Canon marks its header, and DNG has a tag. Other raw files start with a preview that has SubIFDs."""
    file.seek(8)
    is_preview = page.get(Base.NewSubfileType, 0) & _REDUCED_OR_MASK and Base.SubIFDs in page
    return file.read(2) == b"CR" or Base.DNGVersion in page or bool(is_preview)


def is_camera_raw(path: Path) -> bool:
    with decoding(path), path.open("rb") as file:
        return _is_raw(file, _read_directory(file))


def camera_exif(file: bytes) -> bytes | None:
    """What a raw file says of the shot, less the maker's notes, which point into the file."""
    is_tiff, found = file[:4] in (b"II*\0", b"MM\0*"), dict[int, Any]()
    if file[:2] in (b"II", b"MM"):  # ORF and RW2 are TIFF files with another magic number
        found = descriptive_tags(
            file if is_tiff else _CLASSIC["<" if file[:2] == b"II" else ">"][:4] + file[4:]
        )
    for match in () if is_tiff else islice(_EMBEDDED.finditer(file), len(_CANON_GROUPS) + 1):
        block = file[match.end() :][:_EMBEDDED_BYTES]
        if group := _CANON_GROUPS.get(match[0]):
            with suppress(struct.error, SyntaxError, ValueError):
                directory = _read_directory(BytesIO(block), None, group)
                found[group] = _copied(directory, set(directory) - {IFD.Interop}, group)
        else:
            for tag, value in descriptive_tags(block).items():
                found[tag] = value | found.get(tag, {}) if tag in _GROUPS else found.get(tag, value)
    found.get(IFD.Exif, {}).pop(Base.MakerNote, None)
    return _exif_block(found)


def _exif_block(found: dict[int, Any], order: str = "<", gap: bytes = b"") -> bytes | None:
    """`gap` lies between the header and the directories."""
    exif, start = Directory(_CLASSIC[order]), 8 + len(gap)
    exif.update(found)
    return _CLASSIC[order][:4] + struct.pack(order + "I", start) + gap + exif.tobytes(start) if exif else None


def page_exif(file: BinaryIO, offset: int) -> bytes | None:
    """The EXIF of the TIFF page whose directory is at `offset`."""
    main = _read_directory(file, offset)
    found = _descriptive_tags(file, main)
    return _with_note_in_place(found | _copied(main, _RESOLUTION), file, main) if found else None


def shortened_exif(exif: bytes, most: int) -> tuple[bytes | None, list[str]]:
    """`exif` in at most so many bytes, and the names of the longest tags, which had to go for that."""
    if not (found := descriptive_tags(exif)):
        return None, []
    main, lost = _read_directory(file := BytesIO(exif)), list[str]()
    found = _copied(main, set(main) - {*_GROUPS, *_OFFSETS}) | found
    holders = found, *(found.get(group, {}) for group in _GROUPS)
    tags = [
        (holder, tag) for holder in holders for tag in holder if isinstance(holder[tag], bytes | str | tuple)
    ]
    for holder, tag in sorted(tags, key=lambda pair: -len(pair[0][pair[1]]))[:_MOST_LEFT_OUT]:
        if len(block := _with_note_in_place(found, file, main) or b"") <= most:
            return block, lost
        del holder[tag]
        lost.append(TAGS.get(tag, f"tag {tag}"))
    block = _with_note_in_place(found, file, main) or b""
    return (block if len(block) <= most else None), lost


def _with_note_in_place(found: dict[int, Any], file: BinaryIO, main: Directory) -> bytes | None:
    """A block of the tags that were `found` in `file`, whose first directory is `main`."""
    order, note = ">" if main.prefix == b"MM" else "<", found.get(IFD.Exif, {}).get(Base.MakerNote)
    file.seek(0)
    if not isinstance(note, bytes) or len(note) <= 4 or (place := file.read(_NEAR_BYTES).find(note)) < 8:
        return _exif_block(found, order)
    # Many makers count offsets from the header, so the note keeps its place.
    found = found | {IFD.Exif: found[IFD.Exif] | {Base.MakerNote: bytes(5)}}
    block = Block(_exif_block(found, order, bytes(place - 8) + note + bytes((place + len(note)) % 2)) or b"")
    *_, inner = block.directories()
    block.put("II", inner[Base.MakerNote] + 4, len(note), place)
    return bytes(block)
