"""Resampling chroma so that it stays where it belongs among the luma samples."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from picosr.media.description import Crop
from picosr.media.video.track import Plane, Track
from picosr.models.filters import Taps, apply_taps, resampling_taps
from picosr.pipeline.plan import Size

# How far a chroma sample lies from the first to the last of its luma samples, across and down.
# Untagged chroma is left-sited, as in MPEG-2, H.264 and HEVC.
_SITINGS = {
    "unspecified": (0.0, 0.5),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "topleft": (0.0, 0.0),
    "top": (0.5, 0.0),
    "bottomleft": (0.0, 1.0),
    "bottom": (0.5, 1.0),
}


@dataclass(frozen=True)
class Grid:
    """The chroma samples of a picture whose luma has `size`."""

    size: Size
    step: tuple[int, int] = (1, 1)
    siting: str = "left"
    hidden: tuple[int, int] = (0, 0)
    """The luma columns and rows before the picture's edge that the chroma still covers."""

    def first(self, axis: int) -> float:
        """The first sample's distance from the picture's edge, in luma pixels."""
        return 0.5 + _SITINGS[self.siting][axis] * (self.step[axis] - 1) - self.hidden[axis]

    def count(self, axis: int) -> int:
        return -(-(self.size[axis] + self.hidden[axis]) // self.step[axis])


@lru_cache(maxsize=16)
def _taps(source: Grid, target: Grid, axis: int, wrap: bool) -> Taps:
    # The chroma of an odd-sized picture overhangs its edge, so the pitch comes from the luma sizes.
    numerator, denominator = source.size[axis] * target.step[axis], target.size[axis] * source.step[axis]
    first = target.first(axis) * source.size[axis] / target.size[axis]
    position = (first - source.first(axis)) / source.step[axis]
    offset = position - (numerator / denominator - 1) / 2
    edge: Literal["wrap", "repeat"] = "wrap" if wrap else "repeat"
    taps, count = resampling_taps(numerator, denominator, "bicubic", offset, edge), source.count(axis)
    taps = taps.part(0, target.count(axis))
    if not wrap:
        return Taps(np.minimum(taps.indices, np.int32(count - 1)), taps.weights)
    before_edge = 2 * taps.indices >= numerator + count  # these wrapped round `numerator`, not `count`
    return Taps(((taps.indices - numerator * before_edge) % count).astype(np.int32), taps.weights)


def resample_chroma(
    plane: Plane, source: Grid, target: Grid, wrap: bool = False, out: Plane | None = None
) -> Plane:
    if out is None:
        out = np.empty((target.count(1), target.count(0)), plane.dtype)
    elif not out.flags.c_contiguous:
        out[...] = resample_chroma(plane, source, target, wrap)
        return out
    rows, columns = (_taps(source, target, axis, wrap) for axis in (1, 0))
    apply_taps(np.ascontiguousarray(plane)[..., None], rows, columns, out[..., None], quick=True)
    return out


def cropped(planes: list[Plane], crop: Crop, track: Track) -> list[Plane]:
    """The part of a picture that is shown. A crop that splits chroma samples moves them back into place."""
    (width, height), step = crop.shown(planes[0].shape[::-1]), track.layout.step
    out = [plane[crop.top : crop.top + height, crop.left : crop.left + width] for plane in planes]
    if step != (1, 1):
        (left, across), (top, down) = divmod(crop.left, step[0]), divmod(crop.top, step[1])
        grid = Grid((width, height), step, track.siting, (across, down))
        out[1:3] = [plane[top : top + grid.count(1), left : left + grid.count(0)] for plane in planes[1:3]]
        if across or down:
            out[1:3] = [resample_chroma(plane, grid, replace(grid, hidden=(0, 0))) for plane in out[1:3]]
    return out
