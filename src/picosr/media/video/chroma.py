"""Resampling chroma so that it stays where it belongs among the luma samples."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from picosr.media.video.track import Plane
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

    def first(self, axis: int) -> float:
        """The first sample's distance from the picture's edge, in luma pixels."""
        return 0.5 + _SITINGS[self.siting][axis] * (self.step[axis] - 1)

    def count(self, axis: int) -> int:
        return -(-self.size[axis] // self.step[axis])


@lru_cache(maxsize=16)
def _taps(source: Grid, target: Grid, axis: int) -> Taps:
    # The chroma of an odd-sized picture overhangs its edge, so the pitch comes from the luma sizes.
    numerator, denominator = source.size[axis] * target.step[axis], target.size[axis] * source.step[axis]
    first = target.first(axis) * source.size[axis] / target.size[axis]
    position = (first - source.first(axis)) / source.step[axis]
    offset = position - (numerator / denominator - 1) / 2
    taps = resampling_taps(numerator, denominator, "bicubic", offset, "repeat").part(0, target.count(axis))
    return Taps(np.minimum(taps.indices, np.int32(source.count(axis) - 1)), taps.weights)


def resample_chroma(plane: Plane, source: Grid, target: Grid) -> Plane:
    out = np.empty((target.count(1), target.count(0), 1), plane.dtype)
    apply_taps(
        np.ascontiguousarray(plane)[..., None], _taps(source, target, 1), _taps(source, target, 0), out
    )
    return out[..., 0]
