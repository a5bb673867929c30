"""From a sensor's samples to a picture: levels, white balance, demosaicing, colour matrix and curve."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from picosr.models.catalogue import ModelLike
from picosr.models.demosaic.bayer import red_site, sites
from picosr.pipeline.bands import for_each_chunk
from picosr.pipeline.coding import srgb_encode
from picosr.pipeline.demosaic import demosaic

Gains = tuple[float, float, float]
Rendering = Literal["srgb", "srgb16", "linear"]

_FULL = 65535
# Many sensors clip below the top of their range. As in LibRaw, a level this far up it may be taken for white.
NEARLY_WHITE = 0.75
_PILE, _PILE_WIDTH = (
    2e-4,
    0.01,
)  # the least share of a colour's samples, and of their level how far they spread
_PROBED_SIDE = 256  # rows and columns of cells that white balance is estimated from
_USABLE = (0.02, 0.95)  # of a cell's brightest colour: darker is mostly noise, and brighter may have clipped
# How far a cell's ratios to green may be from the last estimate's and still count, in natural logarithms.
_NEARLY_GREY = (0.4, 0.3, 0.2, 0.15, 0.1, 0.1)


@dataclass(frozen=True, eq=False)
class Capture:
    """A mosaic of linear light, with what is known of its sensor."""

    mosaic: NDArray[Any]
    """uint8 or uint16."""
    pattern: str
    white: int
    blacks: tuple[int, ...] = (0, 0, 0, 0)
    """Of red, the green in red's rows, the other green, and blue."""
    gains: Gains | None = None
    matrix: NDArray[np.float64] | None = None
    """From the balanced sensor's colours to linear sRGB. Each row sums to 1."""

    def planes(self) -> list[NDArray[Any]]:
        """In the order of `blacks`."""
        return [self.mosaic[rows, columns] for rows, columns, _ in sites(red_site(self.pattern))]


def clipping_level(capture: Capture) -> int:
    """Where the sensor really clips. That is under `white` if two colours pile up at one level near it."""
    planes = capture.planes()
    top = max(float(np.quantile(plane[::2, ::2], 1 - _PILE, method="lower")) for plane in planes)
    if top - max(capture.blacks) < NEARLY_WHITE * (capture.white - max(capture.blacks)):
        return capture.white
    red, green, _, blue = (plane[plane >= top * (1 - _PILE_WIDTH)] for plane in planes)
    piles = [samples for samples in (red, green, blue) if samples.size > max(8, _PILE * planes[0].size)]
    if len(piles) < 2:
        return capture.white
    return min(capture.white, int(np.quantile(np.concatenate(piles), 0.1, method="lower")))


def estimate_gains(capture: Capture) -> Gains:
    """Start from the mean colour, then close in on the cells that it makes nearly grey."""
    height, width = (side // 2 for side in capture.mosaic.shape)
    probed = np.s_[: height : height // _PROBED_SIDE + 1, : width : width // _PROBED_SIDE + 1]
    red, upper, lower, blue = (
        (plane[probed].ravel().astype(np.float64) - black) / (capture.white - black)
        for plane, black in zip(capture.planes(), capture.blacks, strict=True)
    )
    cells = np.column_stack([red, (upper + lower) / 2, blue])
    cells = cells[(cells.min(1) > 0) & (cells.max(1) < _USABLE[1])]
    if not len(cells):
        return 1.0, 1.0, 1.0
    cells = cells[cells.max(1) >= _USABLE[0] * cells.max()]
    ratios, grey = np.log(cells[:, 1:2] / cells), np.log(cells[:, 1].mean() / cells.mean(0))
    for spread in _NEARLY_GREY:
        weights = np.exp(-0.5 * np.square(ratios - grey).sum(1) / spread**2)
        if weights.mean() < 0.02:  # hardly anything is grey, so the last guess is the better one
            break
        grey = weights @ ratios / weights.sum()
    return float(np.exp(grey[0])), 1.0, float(np.exp(grey[2]))


def _balanced(capture: Capture, gains: Gains, threads: int | None) -> NDArray[np.uint16]:
    """In 16 bits from black to white. Each colour clips where the first one does, so highlights are white."""
    out = np.empty(capture.mosaic.shape, np.uint16)
    for (rows, columns, colour), black in zip(sites(red_site(capture.pattern)), capture.blacks, strict=True):
        light = (np.arange(_FULL + 1) - black) * (gains[colour] / min(gains) / (capture.white - black))
        table = np.rint(light.clip(0, 1) * _FULL).astype(np.uint16)
        _look_up(table, capture.mosaic[rows, columns], out[rows, columns], threads)
    return out


def _look_up(table: NDArray[Any], plane: NDArray[Any], out: NDArray[Any], threads: int | None) -> None:
    def work(rows: slice) -> None:
        out[rows] = table.take(plane[rows])

    for_each_chunk(work, len(plane), plane.shape[1], threads)


@cache
def _curve(rendering: Rendering) -> NDArray[Any]:
    if rendering == "linear":
        return np.arange(_FULL + 1, dtype=np.uint16)
    dtype, top = (np.uint8, 255) if rendering == "srgb" else (np.uint16, _FULL)
    return np.asarray(np.rint(srgb_encode(np.arange(_FULL + 1) / _FULL) * top), dtype)


def develop(
    capture: Capture,
    gains: Gains,
    *,
    rendering: Rendering = "srgb",
    exposure: float = 0,
    model: ModelLike | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """H x W x 3 in sRGB's primaries. `exposure` is in stops."""
    light = demosaic(_balanced(capture, gains, threads), capture.pattern, model, threads, linear=True)
    matrix = ((np.eye(3) if capture.matrix is None else capture.matrix) * 2.0**exposure).astype(np.float32)
    curve = _curve(rendering)
    out = light if curve.dtype == light.dtype else np.empty(light.shape, curve.dtype)

    def work(rows: slice) -> None:
        mixed = light[rows].astype(np.float32) @ matrix.T
        mixed += 0.5
        out[rows] = curve.take(mixed.clip(0, _FULL, out=mixed).astype(np.intp))

    for_each_chunk(work, len(light), light.shape[1], threads)
    return out
