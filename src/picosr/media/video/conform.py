"""The rare changes that a picture needs before it is enlarged: of colour model, depth, range, turn, shape."""

import numpy as np

from picosr.media.video.chroma import Grid, resample_chroma
from picosr.media.video.track import FULL, Picture, Plane, Track

_KR, _KB = 0.2126, 0.0722  # BT.709


def _needs_bars(picture: Picture) -> bool:
    return abs(picture.widening - 1) > 0.02


def needs_conforming(picture: Picture, source: Track, target: Track) -> bool:
    return (
        source.layout.alpha
        or _levels(source) != _levels(target)
        or (source.display is not None and target.display is None)
        or _needs_bars(picture)
    )


def conform(picture: Picture, source: Track, target: Track) -> list[Plane]:
    """The picture's planes with the levels and orientation of `target`, none of them subsampled."""
    size = picture.planes[0].shape[1], picture.planes[0].shape[0]
    planes = [
        (plane.astype(np.float32) - zero) / span
        for plane, (zero, span) in zip(picture.planes, _levels(source), strict=True)
    ]
    if source.layout.step != (1, 1):
        grid = Grid(size, source.layout.step, source.siting)
        planes[1:3] = [resample_chroma(plane, grid, Grid(size)) for plane in planes[1:3]]
    if source.layout.kind == "gray" and target.layout.kind != "gray":
        planes += [np.zeros_like(planes[0])] * 2
    if source.layout.kind == "gbr" and target.layout.kind != "gbr":
        green, blue, red = planes[:3]
        luma = _KR * red + (1 - _KR - _KB) * green + _KB * blue
        planes[:3] = luma, (blue - luma) / (2 - 2 * _KB), (red - luma) / (2 - 2 * _KR)
    if source.layout.alpha and not target.layout.alpha:
        *planes, alpha = planes
        white = (1, 1, 1) if target.layout.kind == "gbr" else (1, 0, 0)
        planes = [plane * alpha + level * (1 - alpha) for plane, level in zip(planes, white, strict=True)]
    if _needs_bars(picture):
        planes = [_with_bars(plane, picture.widening) for plane in planes]
    if source.display and not target.display:
        planes = [_turned(plane, source.display) for plane in planes]
    peak = (1 << target.layout.bits) - 1
    return [
        np.rint(plane * span + zero).clip(0, peak).astype(target.layout.dtype, order="C")
        for plane, (zero, span) in zip(planes, _levels(target), strict=True)
    ]


def _levels(track: Track) -> list[tuple[int, int]]:
    """For each plane, the code of black or of no colour, and the number of codes in its nominal range."""
    layout = track.layout
    unit, peak = 1 << (layout.bits - 8), (1 << layout.bits) - 1
    full = track.colour.range == FULL or (layout.kind != "yuv" and not track.colour.range)
    luma = (0, peak) if full else (16 * unit, 219 * unit)
    chroma = (128 * unit, peak if full else 224 * unit)
    colour = {"yuv": [luma, chroma, chroma], "gbr": [luma] * 3, "gray": [luma]}[layout.kind]
    return colour + [(0, peak)] * layout.alpha


def _with_bars(plane: Plane, widening: float) -> Plane:
    """Pad with black a picture whose shape is not its track's, so that it is not stretched."""
    rows = round(plane.shape[0] * max(widening - 1, 0) / 2)
    columns = round(plane.shape[1] * max(1 / widening - 1, 0) / 2)
    return np.pad(plane, ((rows, rows), (columns, columns)))


def _turned(plane: Plane, display: tuple[int, ...]) -> Plane:
    """Apply the nearest quarter turn and mirroring. The matrix takes (x, y) to (ax + cy, bx + dy)."""
    a, b, _, c, d = display[:5]
    if abs(b) > abs(a):
        plane, a, d = plane.T, c, b
    return plane[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
