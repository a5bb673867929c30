"""The items and properties that AVIF and HEIC files are made of (ISO/IEC 23008-12).

imagecodecs gives an AVIF's pixels alone, and neither it nor libheif's binding gives a gain map's parameters.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from io import BytesIO

from picosr.media.description import FULL, LIMITED, UNSPECIFIED, Colour
from picosr.media.still.codecs.boxes import Box, boxes
from picosr.media.still.codecs.hdr import HEIF_HDR
from picosr.media.still.codecs.zeros import zeros_notes
from picosr.media.still.metadata import Metadata
from picosr.media.still.xmp import clip_notes, without_directory

Properties = dict[bytes, bytes]
"""By the box's name. A colour box goes by its kind: `nclx`, or `prof` or `rICC` for a profile."""

_COLOUR_TAGS = (b"nclx", b"prof", b"rICC", *HEIF_HDR.names)
_CODED = {b"av01", b"hvc1"}
_MOST_DERIVATIONS = 4  # such as a crop of a grid of tiles


def _take(file: BytesIO, size: int) -> int:
    return int.from_bytes(struct.unpack(f"{size}s", file.read(size))[0])


class Heif:
    """A file's table of items. Each has a number, and is a picture, a tile or a block of metadata."""

    def __init__(self, data: bytes | bytearray) -> None:
        self.data = memoryview(data)
        self.meta: dict[bytes, memoryview] = {}
        self.movie: memoryview | None = None
        for name, content in boxes(self.data):
            if name == b"moov":
                self.movie = content
            if name == b"meta":
                self.meta = dict(boxes(content[4:]))
            if name == b"mdat" and self.meta:  # phones append things that are not boxes
                break
        self.main = int.from_bytes(self.meta.get(b"pitm", b"")[4:])
        listed = self.meta.get(b"iinf", memoryview(bytes(6)))
        entries = (entry for _, entry in boxes(listed[8 if listed[0] else 6 :]))
        self.entries = {int.from_bytes(entry[4 : 8 if entry[0] == 3 else 6]): entry for entry in entries}

    def kind(self, item: int) -> bytes:
        return bytes(self.entries[item][10 if self.entries[item][0] == 3 else 8 :][:4])

    def links(self, kind: bytes) -> dict[int, tuple[int, ...]]:
        """For each item that has a reference of this kind, the items that it refers to."""
        listed, found = self.meta.get(b"iref", memoryview(bytes(4))), {}
        code = "I" if listed[0] else "H"
        for content in (content for name, content in boxes(listed[4:]) if name == kind):
            item, count = struct.unpack_from(f">{code}H", content)
            found[item] = struct.unpack_from(f">{code}H{count}{code}", content)[2:]
        return found

    def auxiliary(self, item: int, purpose: bytes) -> int | None:
        """The picture that goes with `item` for a `purpose` such as b"alpha", if there is one."""
        own = (other for other, owners in self.links(b"auxl").items() if item in owners)
        return next((other for other in own if purpose in self.properties(other).get(b"auxC", b"")), None)

    def property_boxes(self, item: int) -> Iterator[Box]:
        parts = dict(boxes(self.meta[b"iprp"]))
        listed, file = list(boxes(parts[b"ipco"])), BytesIO(parts[b"ipma"])
        version, flags, count = struct.unpack(">B2xBI", file.read(8))
        size = 1 + (flags & 1)
        for _ in range(count):
            owner = _take(file, 4 if version else 2)
            # An index counts from 1, and its top bit marks an essential property.
            indices = [_take(file, size) % (1 << 8 * size - 1) for _ in range(_take(file, 1))]
            yield from (listed[index - 1] for index in indices if index and owner == item)

    def properties(self, item: int) -> Properties:
        own = ((name, bytes(content)) for name, content in self.property_boxes(item))
        return dict((data[:4], data[4:]) if name == b"colr" else (name, data) for name, data in own)

    def first_tile(self) -> int:
        """The first coded picture that the main one is made of, which may be the main one itself."""
        item, inputs = self.main, self.links(b"dimg")
        for _ in range(_MOST_DERIVATIONS):
            item = (inputs.get(item) or (item,))[0]
        return item

    @cached_property
    def _places(self) -> dict[int, tuple[memoryview, int, int, bytes, tuple[int, int, int]]]:
        """By item: what holds it, its base offset, and the count, table and field sizes of its extents."""
        file, found = BytesIO(self.meta[b"iloc"]), {}
        version, sizes = struct.unpack(">B3xH", file.read(6))
        offset_size, length_size, base_size, index_size = (sizes >> shift & 15 for shift in (12, 8, 4, 0))
        number_size, fields = (
            4 if version > 1 else 2,
            (index_size if version else 0, offset_size, length_size),
        )
        for _ in range(_take(file, number_size)):
            head = number_size, 2 * bool(version), 2, base_size, 2
            item, in_idat, _, base, count = (_take(file, size) for size in head)
            stored = self.meta.get(b"idat", self.data[:0]) if in_idat else self.data
            found[item] = stored, base, count, file.read(count * sum(fields)), fields
        return found

    def content(self, item: int) -> bytes:
        """An item's bytes, which lie in the file itself or in its `idat` box."""
        if item not in self._places:
            raise ValueError("an item has no data")
        stored, base, count, table, fields = self._places[item]
        extents, content = BytesIO(table), bytearray()
        while count and len(content) < len(stored):
            _, offset, length = (_take(extents, size) for size in fields)
            content += stored[base + offset :][:length]
            count -= 1
        return bytes(content)

    def with_main(self, item: int) -> bytes:
        """The file with `item` as its main picture, neither hidden nor auxiliary."""
        edited = Heif(bytearray(self.data))
        edited.meta[b"pitm"][4:] = item.to_bytes(len(self.meta[b"pitm"]) - 4)
        edited.entries[item][3] &= ~1
        edited.meta[b"iref"][:] = bytes(self.meta[b"iref"]).replace(b"auxl", b"free")
        return bytes(edited.data)

    def _block(self, kind: bytes) -> bytes:
        """The main picture's metadata whose entry names that `kind`, or no bytes."""
        own = (item for item, owners in self.links(b"cdsc").items() if self.main in owners)
        return next((self.content(item) for item in own if kind in bytes(self.entries[item])), b"")

    def metadata(self) -> Metadata:
        """That of the main picture. Its boxes turn it, so the orientation in EXIF is passed over."""
        exif, xmp = self._block(b"Exif"), self._block(b"rdf+xml")
        found = Metadata.of(exif[4 + int.from_bytes(exif[:4]) :], xmp and without_directory(xmp))
        of_tile = {
            name: tag for name, tag in self.properties(self.first_tile()).items() if name in _COLOUR_TAGS
        }
        return described(replace(found, orientation=1), of_tile | self.properties(self.main))

    def notes(self) -> list[str]:
        """One for each kind of picture that the file has and that is not read, and one for damage."""
        parts = {self.main, *self.links(b"thmb"), *self.links(b"auxl")}
        parts.update(*self.links(b"dimg").values())
        shown = (item for item, entry in self.entries.items() if item not in parts and not entry[3] & 1)
        lost = {
            "depth map is": self.auxiliary(self.main, b"depth") or self.auxiliary(self.main, b"auxid:2"),
            "other pictures are": {*_CODED, b"grid", b"iden", b"iovl"} & set(map(self.kind, shown)),
            "image sequence is": self.movie,
        }
        own = {self.main, self.auxiliary(self.main, b"alpha") or self.main}
        for _ in range(_MOST_DERIVATIONS):
            own.update(*(inputs for item, inputs in self.links(b"dimg").items() if item in own))
        coded = [self.content(item) for item in own & self.entries.keys() if self.kind(item) in _CODED]
        notes = [f"its {name} left out" for name in lost if lost[name]]
        return [*notes, *clip_notes(self.data, self._block(b"rdf+xml")), *zeros_notes(coded)]


def described(metadata: Metadata, found: Properties) -> Metadata:
    """`metadata` with the colour, the HDR levels and the pixels' shape that the properties state."""
    primaries, transfer, matrix, flags = struct.unpack_from(">3HB", found.get(b"nclx", b"\0\2\0\2\0\2\x80"))
    icc = found.get(b"prof") or found.get(b"rICC")
    colour = Colour(FULL if flags & 0x80 else LIMITED, matrix, primaries & 0xFF, transfer & 0xFF, icc)
    if icc and not colour.is_hdr:  # a profile overrides the code points, unless they state HDR
        colour = replace(colour, primaries=UNSPECIFIED, transfer=UNSPECIFIED)
    wide, high = struct.unpack(">2I", found.get(b"pasp", bytes(8)))
    aspect = Fraction(wide, high) if wide and high and wide != high else None
    return replace(metadata, colour=colour, hdr=HEIF_HDR.read(found), aspect=aspect)
