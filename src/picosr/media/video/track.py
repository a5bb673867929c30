"""A video track and its pictures, described without PyAV."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from picosr.media.description import Description
from picosr.pipeline.plan import Plan, Size
from picosr.pipeline.planes import PixelFormat, Plane

if TYPE_CHECKING:
    from av import VideoFrame

MAX_SIDE = 16384
SECOND_VIEW = 1 << 16
"""This is added to a stream's index to give that of the track for its other eye."""


@dataclass(frozen=True, kw_only=True)
class Track(Description):
    """Its reader has applied any crop, so `size` is what is shown."""

    index: int = 0
    size: Size
    layout: PixelFormat
    display: tuple[int, ...] | None = None
    """The 3 x 3 matrix that `orientation` was read from. It may also shift, or turn by any angle."""
    rate: Fraction
    time_base: Fraction
    frames: int | None = None
    lossless: str | None = None
    """The name of its codec, if that lost nothing."""
    pulldown: Literal["mostly", "in parts"] | None = None
    """How much of it may be film in NTSC frames. Its reader undoes that, and `rate` is that of most of it."""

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
    """Its displayed width over height, relative to the track's."""
    siting: str | None = None
    """Its own chroma siting, if it states one."""
    carrier: "VideoFrame | None" = None
    """The decoded frame, if it has side data that an encoder writes again, such as closed captions."""
    plan: Plan | None = None
    """How it is to be enlarged, once the `Enlarger` has looked at it."""
