"""The index of a JPEG file that holds several pictures (CIPA DC-007). It is laid out as an EXIF block is."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from picosr.media.still.exif import Block

SIGNATURE = b"MPF\0"
PRIMARY = 0x030000
"""The role of a first picture."""
_COUNT, _ENTRIES, _ENTRY_BYTES = 0xB001, 0xB002, 16
_MOST_PICTURES = 64
_DEPENDENCE = 0xC0000000  # the flags that tie a picture to its thumbnails


class Listing(NamedTuple):
    role: int
    length: int
    offset: int
    """Counted from the start of the index, after its signature. The first picture has 0."""

    @property
    def is_thumbnail(self) -> bool:
        return self.role >> 16 & 0xFF == 1


def entries(index: bytes) -> list[Listing]:
    """The pictures that `index` lists. The list is empty if the index is damaged."""
    block = Block(index)
    try:
        tags = next(block.directories())
        start, count = block.number(tags[_ENTRIES]), min(block.number(tags[_COUNT]), _MOST_PICTURES)
        return [Listing(*block.get("3I4x", start + _ENTRY_BYTES * number)) for number in range(count)]
    except (struct.error, KeyError):
        return []


def new_index(count: int) -> bytes:
    """An index with room for so many pictures, which `with_entries` fills in."""
    tags = struct.pack(">2HI4s", 0xB000, 7, 4, b"0100"), struct.pack(">2H2I", _COUNT, 4, 1, count)
    listed = struct.pack(">2H2I", _ENTRIES, 7, _ENTRY_BYTES * count, 50)
    return b"".join((b"MM\0*\0\0\0\x08\0\x03", *tags, listed, bytes(4 + _ENTRY_BYTES * count)))


def with_entries(index: bytes, listed: Sequence[Listing]) -> bytes:
    """`index` with these entries, which must be no more than it had. Its other tags are kept."""
    block = Block(index)
    tags = next(block.directories())
    start = block.number(tags[_ENTRIES])
    block.put("HII", tags[_COUNT] + 2, 4, 1, len(listed))
    block.put("I", tags[_ENTRIES] + 4, _ENTRY_BYTES * len(listed))
    for number, (role, length, offset) in enumerate(listed):
        block.put("3I4x", start + _ENTRY_BYTES * number, role & ~_DEPENDENCE, length, offset)
    return bytes(block)
