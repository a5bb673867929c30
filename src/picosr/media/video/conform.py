"""The rare changes that a picture needs before it is enlarged: of colour model, depth, range, turn, shape."""

from dataclasses import replace

import numpy as np

from picosr.media.description import BT709, FULL, RGB, Colour, Crop
from picosr.media.orientation import turned
from picosr.media.video.track import Picture, Track
from picosr.pipeline.chroma import ChromaGrid, resample_chroma
from picosr.pipeline.plan import Size
from picosr.pipeline.planes import PixelFormat, Plane

# The shares of red and blue in luma, by the matrix's code point.
_SHARES = {BT709: (0.2126, 0.0722), 4: (0.3, 0.11), 7: (0.212, 0.087)}
_SHARES |= dict.fromkeys((5, 6), (0.299, 0.114)) | dict.fromkeys((9, 10), (0.2627, 0.0593))


def _needs_bars(picture: Picture) -> bool:
    return abs(picture.widening - 1) > 0.02


def needs_conforming(picture: Picture, original: Track, target: Track) -> bool:
    return (
        original.layout.alpha
        or _levels(original) != _levels(target)
        or original.orientation != target.orientation
        or _needs_bars(picture)
    )


def conformed_size(picture: Picture, original: Track, target: Track) -> Size:
    """The size that `conform` gives a picture."""
    height, width = picture.planes[0].shape
    rows, columns = _bars(picture) if _needs_bars(picture) else (0, 0)
    width, height = width + 2 * columns, height + 2 * rows
    is_turned = original.orientation != target.orientation and original.orientation > 4
    return (height, width) if is_turned else (width, height)


def conform(picture: Picture, original: Track, target: Track) -> list[Plane]:
    """The picture's planes with the levels and orientation of `target`, none of them subsampled."""
    size = picture.planes[0].shape[1], picture.planes[0].shape[0]
    planes = [
        (plane.astype(np.float32) - zero) / span
        for plane, (zero, span) in zip(picture.planes, _levels(original), strict=True)
    ]
    if original.layout.step != (1, 1):
        grid = ChromaGrid(size, original.layout.step, original.siting)
        planes[1:3] = [resample_chroma(plane, grid, ChromaGrid(size)) for plane in planes[1:3]]
    if original.layout.kind == "gray" and target.layout.kind != "gray":
        planes += [np.zeros_like(planes[0])] * 2
    if original.layout.kind == "gbr" and target.layout.kind != "gbr":
        planes[:3] = _to_yuv(planes[:3], target.colour.matrix)
    if original.layout.kind != "gbr" and target.layout.kind == "gbr":
        planes[:3] = _to_gbr(planes[:3], original.colour.matrix)
    if original.layout.alpha and not target.layout.alpha:
        *planes, alpha = planes
        white = (1, 1, 1) if target.layout.kind == "gbr" else (1, 0, 0)
        planes = [plane * alpha + level * (1 - alpha) for plane, level in zip(planes, white, strict=True)]
    if _needs_bars(picture):
        planes = [np.pad(plane, [(bar, bar) for bar in _bars(picture)]) for plane in planes]
    if original.orientation != target.orientation:
        planes = [turned(plane, original.orientation) for plane in planes]
    peak = (1 << target.layout.bits) - 1
    return [
        np.rint(plane * span + zero).clip(0, peak).astype(target.layout.dtype, order="C")
        for plane, (zero, span) in zip(planes, _levels(target), strict=True)
    ]


def rgb_pixels(picture: Picture, track: Track, bits: int = 8, alpha: bool = True) -> Plane:
    """A picture of `track` as upright H x W x 3 RGB, with its alpha after it or else laid on white."""
    layout = PixelFormat("gbr", bits, alpha=alpha and track.layout.alpha)
    green, blue, red, *rest = conform(
        picture, track, replace(track.upright(), layout=layout, colour=Colour(FULL, RGB))
    )
    return np.dstack((red, green, blue, *rest))


def _to_yuv(planes: list[Plane], matrix: int) -> list[Plane]:
    (green, blue, red), (of_red, of_blue) = planes, _SHARES.get(matrix, _SHARES[BT709])
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    return [luma, (blue - luma) / (2 - 2 * of_blue), (red - luma) / (2 - 2 * of_red)]


def _to_gbr(planes: list[Plane], matrix: int) -> list[Plane]:
    (luma, blue, red), (of_red, of_blue) = planes, _SHARES.get(matrix, _SHARES[BT709])
    blue, red = luma + (2 - 2 * of_blue) * blue, luma + (2 - 2 * of_red) * red
    return [(luma - of_red * red - of_blue * blue) / (1 - of_red - of_blue), blue, red]


def _levels(track: Track) -> list[tuple[int, int]]:
    """For each plane, the code of black or of no colour, and the number of codes in its nominal range."""
    layout = track.layout
    unit, peak = 1 << (layout.bits - 8), (1 << layout.bits) - 1
    full = track.colour.range == FULL or (layout.kind != "yuv" and not track.colour.range)
    luma = (0, peak) if full else (16 * unit, 219 * unit)
    chroma = (128 * unit, peak if full else 224 * unit)
    colour = {"yuv": [luma, chroma, chroma], "gbr": [luma] * 3, "gray": [luma]}[layout.kind]
    return colour + [(0, peak)] * layout.alpha


def _bars(picture: Picture) -> tuple[int, int]:
    """The black rows and columns on each side that keep a picture of another shape from being stretched."""
    (height, width), widening = picture.planes[0].shape, picture.widening
    return round(height * max(widening - 1, 0) / 2), round(width * max(1 / widening - 1, 0) / 2)


def cropped(planes: list[Plane], crop: Crop, track: Track) -> list[Plane]:
    """The part of a picture that is shown. A crop that splits chroma samples moves them back into place."""
    (width, height), step = crop.shown(planes[0].shape[::-1]), track.layout.step
    out = [plane[crop.top : crop.top + height, crop.left : crop.left + width] for plane in planes]
    if step != (1, 1):
        (left, across), (top, down) = divmod(crop.left, step[0]), divmod(crop.top, step[1])
        grid = ChromaGrid((width, height), step, track.siting, (across, down))
        out[1:3] = [plane[top : top + grid.count(1), left : left + grid.count(0)] for plane in planes[1:3]]
        if across or down:
            out[1:3] = [resample_chroma(plane, grid, replace(grid, hidden=(0, 0))) for plane in out[1:3]]
    return out
