"""Static HDR metadata as PNG's chunks and HEIF's boxes store it."""

import struct
from typing import NamedTuple

from picosr.media.description import Hdr

_UNITS = (50_000,) * 8 + (10_000,) * 2


class HdrCoding(NamedTuple):
    names: tuple[bytes, bytes]
    """The names of the blocks for the mastering display and for the light levels."""
    order: tuple[int, ...]
    """Where the file has each number of `Hdr.mastering`."""
    light: str
    light_unit: int

    def read(self, found: dict[bytes, bytes]) -> Hdr:
        display, levels = (found.get(name, b"") for name in self.names)
        mastering = light = None
        if len(display) == 24:
            numbers = struct.unpack(">8H2I", display)
            mastering = tuple(numbers[at] / unit for at, unit in zip(self.order, _UNITS, strict=True))
        if len(levels) == struct.calcsize(self.light):
            most, average = (round(n / self.light_unit) for n in struct.unpack(self.light, levels))
            light = min(65535, most), min(65535, average)
        return Hdr(mastering, light)

    def stored(self, hdr: Hdr) -> dict[bytes, bytes]:
        found = {}
        if hdr.mastering:
            numbers = (round(hdr.mastering[self.order.index(at)] * unit) for at, unit in enumerate(_UNITS))
            found[self.names[0]] = struct.pack(">8H2I", *numbers)
        if hdr.light:
            found[self.names[1]] = struct.pack(self.light, *(n * self.light_unit for n in hdr.light))
        return found


PNG_HDR = HdrCoding((b"mDCV", b"cLLI"), (2, 3, 4, 5, 0, 1, 6, 7, 8, 9), ">2I", 10_000)
HEIF_HDR = HdrCoding((b"mdcv", b"clli"), tuple(range(10)), ">2H", 1)
