"""The items and properties that AVIF and HEIC files are made of (ISO/IEC 23008-12).

imagecodecs gives an AVIF's pixels alone, and neither it nor libheif's binding gives a gain map's parameters.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from io import BytesIO

from picosr.media.description import FULL, LIMITED, UNSPECIFIED, Colour
from picosr.media.still.codecs.boxes import Box, boxes
from picosr.media.still.codecs.hdr import HEIF_HDR
from picosr.media.still.metadata import Metadata

Properties = dict[bytes, bytes]
"""By the box's name. A colour box goes by its kind: `nclx`, or `prof` or `rICC` for a profile."""


def _take(file: BytesIO, size: int) -> int:
    return int.from_bytes(struct.unpack(f"{size}s", file.read(size))[0])


class Heif:
    """A file's table of items. Each has a number, and is a picture, a tile or a block of metadata."""

    def __init__(self, data: bytes | bytearray) -> None:
        self.data = memoryview(data)
        self.meta: dict[bytes, memoryview] = {}
        for name, content in boxes(self.data):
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

    def content(self, wanted: int) -> bytes:
        """An item's bytes, which lie in the file itself or in its `idat` box."""
        file = BytesIO(self.meta[b"iloc"])
        version, sizes = struct.unpack(">B3xH", file.read(6))
        offset_size, length_size, base_size, index_size = (sizes >> shift & 15 for shift in (12, 8, 4, 0))
        number_size, index_size = 4 if version > 1 else 2, index_size if version else 0
        for _ in range(_take(file, number_size)):
            head = number_size, 2 * bool(version), 2, base_size, 2
            item, in_idat, _, base, count = (_take(file, size) for size in head)
            extents = BytesIO(file.read(count * (index_size + offset_size + length_size)))
            if item == wanted:
                stored, content = self.meta[b"idat"] if in_idat else self.data, bytearray()
                while count and len(content) < len(stored):
                    _, offset, length = (_take(extents, n) for n in (index_size, offset_size, length_size))
                    content += stored[base + offset :][:length]
                    count -= 1
                return bytes(content)
        raise ValueError("an item has no data")

    def with_main(self, item: int) -> bytes:
        """The file with `item` as its main picture, neither hidden nor auxiliary."""
        edited = Heif(bytearray(self.data))
        edited.meta[b"pitm"][4:] = item.to_bytes(len(self.meta[b"pitm"]) - 4)
        edited.entries[item][3] &= ~1
        edited.meta[b"iref"][:] = bytes(self.meta[b"iref"]).replace(b"auxl", b"free")
        return bytes(edited.data)

    def metadata(self) -> Metadata:
        """That of the main picture. Its boxes turn it, so the orientation in EXIF is passed over."""
        own = [item for item, owners in self.links(b"cdsc").items() if self.main in owners]
        exif = next((self.content(item) for item in own if self.kind(item) == b"Exif"), b"")
        xmp = next((self.content(item) for item in own if b"rdf+xml" in bytes(self.entries[item])), None)
        found = replace(Metadata.of(exif[4 + int.from_bytes(exif[:4]) :], xmp), orientation=1)
        return described(found, self.properties(self.main))

    def notes(self) -> list[str]:
        """One for each kind of picture that the file has and that is not read."""
        parts = {self.main, *self.links(b"thmb"), *self.links(b"auxl")}
        parts.update(*self.links(b"dimg").values())
        shown = (item for item, entry in self.entries.items() if item not in parts and not entry[3] & 1)
        lost = {
            "depth map is": self.auxiliary(self.main, b"depth") or self.auxiliary(self.main, b"auxid:2"),
            "other pictures are": {b"av01", b"hvc1", b"grid", b"iden", b"iovl"} & set(map(self.kind, shown)),
        }
        return [f"its {name} left out" for name in lost if lost[name]]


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
