"""The header of a JPEG XL codestream (ISO/IEC 18181-1, annex D). imagecodecs gives the pixels without it."""

from dataclasses import dataclass, replace

from picosr.media.description import BT709, LINEAR, SRGB, UNSPECIFIED, Colour
from picosr.media.still.colour import CHROMATICITIES, is_gamut
from picosr.pipeline.plan import Size

_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA, _SPOT_COLOUR, _BLACK, _MOSAIC = 0, 2, 4, 5  # kinds of extra channel
_GREY, _XYB = 1, 2  # colour spaces
_D65, _CUSTOM = 1, 2
_WHITES = {_D65: (0.3127, 0.3290), 10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}


@dataclass(frozen=True)
class Header:
    size: Size
    orientation: int = 1
    bits: int = 8
    floats: bool = False
    grey: bool = False
    alpha: bool = False
    premultiplied: bool = False
    lossy: bool = True
    colour: Colour | None = Colour()  # noqa: RUF009 (frozen)
    """The colour of the decoded pixels, or `None` if only a compressed ICC profile states it."""
    depth_at: int | None = None
    """The bit at which the depth is stated, if the decoder gives linear light in place of ICC's colours."""
    unread: str | None = None
    """What the file holds that the decoder does not give."""


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value = int.from_bytes(data, "little")
        self.position = 0

    def take(self, count: int = 1) -> int:
        taken, self._value = self._value & (1 << count) - 1, self._value >> count
        self.position += count
        return taken

    def number(self, *choices: tuple[int, int]) -> int:
        """Two bits choose an offset, and how many further bits are added to it."""
        offset, count = choices[self.take(2)]
        return offset + self.take(count)

    def enum(self) -> int:
        return self.number((0, 0), (1, 0), (2, 4), (18, 6))

    def size(self) -> Size:
        small = self.take()

        def side() -> int:
            return 8 * (1 + self.take(5)) if small else self.number((1, 9), (1, 13), (1, 18), (1, 30))

        height, ratio = side(), _RATIOS[self.take(3)]
        return height * ratio[0] // ratio[1] if ratio else side(), height

    def skip_preview(self) -> None:
        in_eights = (16, 0), (32, 0), (1, 5), (33, 9)
        choices = in_eights if self.take() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        self.number(*choices)
        if not self.take(3):
            self.number(*choices)

    def depth(self) -> tuple[int, bool]:
        """The bits of a sample, and whether it is a float."""
        if not self.take():
            return self.number((8, 0), (10, 0), (12, 0), (1, 6)), False
        bits = self.number((32, 0), (16, 0), (24, 0), (1, 6))
        self.take(4)
        return bits, True

    def channel(self) -> tuple[int, bool]:
        """The kind of an extra channel, and whether the colours are multiplied by it."""
        if self.take():
            return _ALPHA, False
        kind = self.enum()
        self.depth()
        self.number((0, 0), (3, 0), (4, 0), (1, 3))
        self.take(8 * self.number((0, 0), (0, 4), (16, 5), (48, 10)))  # its name
        if kind == _MOSAIC:
            self.number((1, 0), (0, 2), (3, 4), (19, 8))
        self.take(64 * (kind == _SPOT_COLOUR))
        return kind, kind == _ALPHA and bool(self.take())

    def coordinates(self, count: int) -> tuple[float, ...]:
        packed = (self.number((0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)) for _ in range(count))
        return tuple((-(value + 1) if value % 2 else value) / 2e6 for value in packed)

    def colour(self, grey: bool) -> Colour:
        white = self.enum()
        points = self.coordinates(2) if white == _CUSTOM else _WHITES[white]
        primaries = BT709 if grey else self.enum()
        points += self.coordinates(6) if primaries == _CUSTOM else CHROMATICITIES[primaries][2:]
        if not is_gamut(points):
            raise ValueError("its primaries enclose no colours")
        code = next((code for code, known in CHROMATICITIES.items() if known == points), UNSPECIFIED)
        colour = Colour(primaries=code, chromaticities=points if code == UNSPECIFIED else None)
        if self.take():
            return replace(colour, gamma=1e7 / self.take(24))
        colour = replace(colour, transfer=self.enum())
        return Colour() if colour == Colour(primaries=BT709, transfer=SRGB) else colour


def read_header(codestream: bytes) -> Header:
    """From the first few thousand bytes of a codestream, after its signature."""
    bits = _Bits(codestream)
    header = Header(bits.size())
    if bits.take():  # all the rest is at its default
        return header
    if bits.take():
        header = replace(header, orientation=1 + bits.take(3))
        if bits.take():
            bits.size()
        if bits.take():
            bits.skip_preview()
        if bits.take():
            return replace(header, unread="an animation")
    depth_at, (depth, floats) = bits.position, bits.depth()
    bits.take()
    channels = [bits.channel() for _ in range(bits.number((0, 0), (1, 0), (2, 4), (1, 12)))]
    kinds = [kind for kind, _ in channels]
    header = replace(
        header,
        bits=depth,
        floats=floats,
        alpha=_ALPHA in kinds,
        premultiplied=any(multiplied for _, multiplied in channels),
        lossy=bool(bits.take()),
        unread="CMYK" if _BLACK in kinds else None,
    )
    if bits.take():  # sRGB
        return header
    has_profile, space = bits.take(), bits.enum()
    header = replace(header, grey=space == _GREY)
    if has_profile or space == _XYB:
        linear = replace(header, colour=Colour(primaries=BT709, transfer=LINEAR), depth_at=depth_at)
        return linear if header.lossy else replace(header, colour=None)
    return replace(header, colour=bits.colour(header.grey))
