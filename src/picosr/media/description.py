"""How a picture's samples are shown: one description for stills, video and raw files alike.

A reader fills it in. A writer either stores each part in its file, or applies that part to the pixels.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

# Code points of ITU-T H.273, which PNG's cICP, the nclx box, JPEG XL and FFmpeg all use.
RGB, BT709, UNSPECIFIED, BT601_625, BT601_525, BT2020 = 0, 1, 2, 5, 6, 9
LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18  # transfer functions
LIMITED, FULL = 1, 2  # ranges, as FFmpeg numbers them; 0 is unknown


@dataclass(frozen=True)
class Colour:
    """What the samples mean. The code points count first, then `icc`, then `gamma` and `chromaticities`."""

    range: int = 0
    matrix: int = UNSPECIFIED
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    icc: bytes | None = None
    gamma: float | None = None
    """Light is the sample to this power: about 2.2 for most pictures, and 1 for linear ones."""
    chromaticities: tuple[float, ...] | None = None
    """x and y of white, red, green and blue."""

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)


@dataclass(frozen=True)
class Hdr:
    """Static HDR metadata."""

    mastering: tuple[float, ...] | None = None
    """x and y of the display's green, blue, red and white, then its most and least cd/m2."""
    light: tuple[int, int] | None = None
    """MaxCLL and MaxFALL."""


class Crop(NamedTuple):
    """How many stored pixels are hidden at each edge."""

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0

    def shown(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height that are left of `size`."""
        return size[0] - self.left - self.right, size[1] - self.top - self.bottom


@dataclass(frozen=True, kw_only=True)
class Description:
    """A picture is shown by cropping it, stretching it by `aspect`, and then turning it."""

    colour: Colour = Colour()
    hdr: Hdr = Hdr()
    crop: Crop = Crop()  # noqa: RUF009 (immutable)
    aspect: Fraction | None = None
    """A stored pixel's width over its height, if the file says."""
    orientation: int = 1
    """The turn and mirroring that make it upright, numbered from 1 to 8 as in EXIF."""
    siting: str = "unspecified"
    """FFmpeg's name for where a chroma sample lies among its luma samples."""
    premultiplied: bool = False
    """Whether the colours are stored multiplied by alpha."""
    no_data: float | None = None
    """The sample that marks a place with no measurement. It may be NaN."""
    stereo: str | None = None
    """How two views share the picture, by Matroska's name for it, such as `left_right`."""
