"""A video track and its pictures, described without PyAV."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from picosr.media.description import Description
from picosr.models.source import Traits
from picosr.pipeline.depth import Levels
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Samples

if TYPE_CHECKING:
    from av import VideoFrame

Plane = NDArray[Any]

MAX_SIDE = 16384
DEINTERLACED = "interlaced frames are deinterlaced"

_STEPS = {"444": (1, 1), "422": (2, 1), "420": (2, 2), "440": (1, 2), "411": (4, 1), "410": (4, 4)}


@dataclass(frozen=True)
class Layout:
    """A planar pixel format. The planes are Y, Cb, Cr, or G, B, R, or grey alone, and then any alpha."""

    kind: Literal["yuv", "gbr", "gray"]
    bits: int = 8
    step: tuple[int, int] = (1, 1)
    """Luma samples for each chroma sample, across and down."""
    alpha: bool = False

    @staticmethod
    def parse(name: str) -> "Layout | None":
        """The layout of one of FFmpeg's pixel formats, if that is planar and little-endian."""
        match = re.fullmatch(r"(?:yuvj?(a?)(4\d\d)p|(gbr)(a?)p|gray)(?:(9|1[0246])le)?", name)
        if not match:
            return None
        kind: Literal["yuv", "gbr", "gray"] = "yuv" if match[2] else "gbr" if match[3] else "gray"
        return Layout(kind, int(match[5] or 8), _STEPS[match[2] or "444"], bool(match[1] or match[4]))

    @property
    def sampling(self) -> str:
        return next(name for name, step in _STEPS.items() if step == self.step)

    @property
    def name(self) -> str:
        alpha = "a" * self.alpha
        stem = {"yuv": f"yuv{alpha}{self.sampling}p", "gbr": f"gbr{alpha}p", "gray": "gray"}[self.kind]
        return stem if self.bits == 8 else f"{stem}{self.bits}le"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("u1" if self.bits == 8 else "<u2")

    @property
    def samples(self) -> Samples:
        return Samples(self.alpha, Levels(0, (1 << self.bits) - 1) if self.bits > 8 else None)

    def shapes(self, size: Size) -> list[tuple[int, int]]:
        """The rows and columns of each plane."""
        whole = size[1], size[0]
        chroma = -(-size[1] // self.step[1]), -(-size[0] // self.step[0])
        return [whole] + [chroma] * (0 if self.kind == "gray" else 2) + [whole] * self.alpha


@dataclass(frozen=True, kw_only=True)
class Track(Description):
    """Its reader has applied any crop, so `size` is what is shown."""

    index: int = 0
    size: Size
    layout: Layout
    display: tuple[int, ...] | None = None
    """The 3 x 3 matrix that `orientation` was read from. It may also shift, or turn by any angle."""
    rate: Fraction
    time_base: Fraction
    frames: int | None = None
    lossless: str | None = None
    """The name of its codec, if that lost nothing."""

    def upright(self) -> "Track":
        """This track with its orientation applied to the pixels, for a container that has no such tag."""
        turned = replace(self, display=None, orientation=1)
        if self.orientation <= 4:
            return turned
        return replace(
            turned, size=(self.size[1], self.size[0]), aspect=1 / self.aspect if self.aspect else None
        )


@dataclass(frozen=True)
class Picture:
    """One frame of track `index`. Times are in the track's time base."""

    index: int
    planes: list[Plane]
    pts: int
    duration: int
    widening: float = 1.0
    """Its displayed width over height, relative to that of the track's first picture."""
    carrier: "VideoFrame | None" = None
    """The decoded frame, if it has side data that an encoder writes again, such as closed captions."""
    traits: Traits | None = None
    """What is found of its source, if the model adapts."""
