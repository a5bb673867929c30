"""Bringing an EXIF block up to date.

The block is edited in place. Pillow would write it afresh, which breaks the absolute offsets in a maker's
note, and turns text outside ASCII into question marks.
"""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from operator import truediv

from picosr.pipeline.plan import Size

UNITS_AN_INCH = {2: 1.0, 3: 2.54}
"""By the value of the ResolutionUnit tag."""

_EMPTY = b"II*\0\x08" + bytes(9)  # a header, and a directory with no entries
_SHORT, _LONG, _RATIONAL = 3, 4, 5
_ORIENTATION, _RESOLUTION_UNIT, _EXIF_DIRECTORY, _INTEROPERABILITY = 274, 296, 34665, 40965
_SIDES = {256: 0, 257: 1, 40962: 0, 40963: 1}  # the tags of the width, 0, and of the height, 1
_DENSITIES = ((282, 283), (41486, 41487))  # across and down, in print and on the sensor
_THUMBNAILS = ((513, 514), (273, 279))  # offset and length, of a JPEG or of a strip


class Block(bytearray):
    """A directory is a count, entries of 12 bytes (tag, type, count, value or offset), and a link."""

    def get(self, code: str, at: int) -> tuple[int, ...]:
        return struct.unpack_from((">" if self[:2] == b"MM" else "<") + code, self, at)

    def put(self, code: str, at: int, *values: int) -> None:
        struct.pack_into((">" if self[:2] == b"MM" else "<") + code, self, at, *values)

    def link(self, directory: int) -> int:
        return directory + 2 + 12 * self.get("H", directory)[0]

    def entries(self, directory: int) -> dict[int, int]:
        """Where each tag's entry is."""
        return {self.get("H", at)[0]: at for at in range(directory + 2, self.link(directory), 12)}

    def kind(self, entry: int) -> int:
        return self.get("H", entry + 2)[0]

    def number(self, entry: int) -> int:
        return self.get("H" if self.kind(entry) == _SHORT else "I", entry + 8)[0]

    def set_number(self, entry: int, value: int) -> None:
        short = self.kind(entry) == _SHORT and value < 2**16
        self.put("HIH2x" if short else "HII", entry + 2, _SHORT if short else _LONG, 1, value)

    def directories(self) -> Iterator[dict[int, int]]:
        yield (main := self.entries(self.get("I", 4)[0]))
        if _EXIF_DIRECTORY in main and (offset := self.number(main[_EXIF_DIRECTORY])) + 2 <= len(self):
            yield self.entries(offset)


def orientation_of(exif: bytes) -> int:
    """The Orientation tag, from 1 to 8, or 1 if the block has none."""
    block = Block(exif)
    try:
        value = block.number(next(block.directories())[_ORIENTATION])
    except (struct.error, KeyError):
        return 1
    return value if 1 <= value <= 8 else 1


def says_adobe_rgb(exif: bytes) -> bool:
    """Cameras state Adobe RGB with no profile, by the index "R03" of the DCF standard."""
    block = Block(exif)
    try:
        *_, tags = block.directories()
        index = block.entries(block.number(tags[_INTEROPERABILITY]))[1]
    except (struct.error, KeyError):
        return False
    return block[index + 8 : index + 11] == b"R03"


def dpi_of(exif: bytes) -> tuple[float, float] | None:
    block = Block(exif)
    try:
        tags = next(block.directories())
        unit = UNITS_AN_INCH[block.number(tags[_RESOLUTION_UNIT]) if _RESOLUTION_UNIT in tags else 2]
        across, down = (truediv(*block.get("II", block.number(tags[tag]))) * unit for tag in _DENSITIES[0])
    except (struct.error, KeyError, ZeroDivisionError):
        return None
    return (across, down) if across and down else None


def _put_ratio(block: Block, place: int, value: Fraction) -> None:
    value = min(value, Fraction(2**31)).limit_denominator(max(1, 2**31 // (int(value) + 1)))
    block.put("II", place, value.numerator, value.denominator)


def _scale_densities(block: Block, entries: list[int], zoom: tuple[Fraction, Fraction], swap: bool) -> None:
    places = [block.number(entry) for entry in entries]
    ratios = [block.get("II", place) for place in places]
    for place, (above, below), factor in zip(places, ratios[::-1] if swap else ratios, zoom, strict=True):
        _put_ratio(block, place, Fraction(above, below or 1) * factor)


def _add_entries(block: Block, tags: Iterable[int]) -> None:
    """Give the first directory blank entries for `tags`. It moves to the end, so that nothing else moves."""
    old = block.get("I", 4)[0]
    kept = {tag: block[at : at + 12] for tag, at in block.entries(old).items()}
    entries, link = sorted(({tag: bytearray(12) for tag in tags} | kept).items()), block.link(old)
    block += bytes(len(block) % 2)
    start = len(block)
    block += b"".join([bytes(2), *(entry for _, entry in entries), block[link : link + 4].ljust(4, b"\0")])
    block.put("I", 4, start)
    block.put("H", start, len(entries))
    for index, (tag, _) in enumerate(entries):
        block.put("H", start + 2 + 12 * index, tag)


def exif_with_dpi(exif: bytes | None, dpi: tuple[Fraction, Fraction]) -> bytes:
    """A block that `resized_exif` gave, or else a new one, with that density across and down."""
    block, tags = Block(exif or _EMPTY), (*_DENSITIES[0], _RESOLUTION_UNIT)
    if not next(block.directories()).keys() >= set(tags):
        _add_entries(block, tags)
    entries = next(block.directories())
    block.put("HIH2x", entries[_RESOLUTION_UNIT] + 2, _SHORT, 1, 2)
    for tag, value in zip(_DENSITIES[0], dpi, strict=True):
        block += bytes(len(block) % 2)  # Each gets a new place, since the old two may be one and the same.
        block.put("HII", entries[tag] + 2, _RATIONAL, 1, len(block))
        block += bytes(8)
        _put_ratio(block, len(block) - 8, value)
    return bytes(block)


def _drop_thumbnail(block: Block) -> None:
    link = block.link(block.get("I", 4)[0])
    directory = int.from_bytes(block[link : link + 4], "big" if block[:2] == b"MM" else "little")
    if not directory:
        return
    block.put("I", link, 0)
    entries = block.entries(directory) if directory + 2 <= len(block) else {}
    for offset, length in _THUMBNAILS:
        if offset in entries and length in entries:
            start = block.number(entries[offset])
            stop = start + block.number(entries[length])
            block[start:stop] = bytes(stop - start if stop < len(block) else 0)


def resized_exif(exif: bytes, size: Size, zoom: tuple[Fraction, Fraction], transposed: bool) -> bytes | None:
    """`exif` for the upright picture at `size`, with no thumbnail. `None` if it is too damaged to edit."""
    if exif[:4] not in (b"II*\0", b"MM\0*"):
        return None
    block = Block(exif)
    try:
        for entries in block.directories():
            if _ORIENTATION in entries:
                block.set_number(entries[_ORIENTATION], 1)
            for tag in _SIDES.keys() & entries.keys():
                block.set_number(entries[tag], size[_SIDES[tag]])
            for pair in _DENSITIES:
                if all(tag in entries and block.kind(entries[tag]) == _RATIONAL for tag in pair):
                    _scale_densities(block, [entries[tag] for tag in pair], zoom, transposed)
        _drop_thumbnail(block)
    except struct.error:
        return None
    return bytes(block) if block[:8] == exif[:8] else None  # a wrong offset may point into the header
