"""From a sensor's samples to a picture: levels, white balance, demosaicing, colour matrix and curve."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from picosr.models.catalogue import ModelLike
from picosr.models.demosaic.bayer import PATTERNS, red_site, sites
from picosr.pipeline.bands import for_each_chunk
from picosr.pipeline.coding import srgb_encode
from picosr.pipeline.demosaic import MosaicFlaws, demosaic_and_tell

Gains = tuple[float, float, float]
Rendering = Literal["srgb", "srgb16", "linear"]

_FULL = 65535
_COLOURS = (0, 1, 1, 2)  # the colour of each of a capture's four planes
_CLIPPING = (0.97, 0.995)  # shares of white, above which a sample may have clipped, and surely has
# Many sensors clip below the top of their range. As in LibRaw, a level this far up it may be taken for white.
_NEARLY_WHITE = 0.75
_PILE = 2e-4  # the least share of a colour's samples that make a pile
_PILE_WIDTH = 0.01  # how far a pile spreads, as a share of its level
_PROBED_SIDE = 256  # rows and columns of cells that white balance is estimated from
_USABLE = (0.02, 0.95)  # of a cell's brightest colour: darker is mostly noise, and brighter may have clipped
# How far a cell's ratios to green may be from the last estimate's and still count, in natural logarithms.
_NEARLY_GREY = (0.4, 0.3, 0.2, 0.15, 0.1, 0.1)


@dataclass(frozen=True, eq=False)
class Capture:
    """A sensor's linear light, with what is known of the sensor."""

    samples: NDArray[Any]
    """uint8 or uint16: a Bayer mosaic, or H x W x 3 if there is no `pattern`."""
    pattern: str | None
    white: int
    blacks: tuple[int, ...] = (0, 0, 0, 0)
    """The black levels of red, the green in red's rows, the other green, and blue."""
    gains: Gains | None = None
    matrix: NDArray[np.float64] | None = None
    """From the balanced sensor's colours to linear sRGB. Each row sums to 1."""
    exposure: float = 0
    """The stops by which the camera means its pictures to be brightened."""
    clips: bool = True
    """Whether a sample at `white` has clipped, and is not merely the brightest."""
    pedestal: NDArray[np.float32] | None = None
    """How far each sample's own black level lies above that in `blacks`."""
    shading: NDArray[np.float32] | None = None
    """Each sample's gain, which makes up for the lens."""

    def planes(self, array: NDArray[Any] | None = None) -> list[NDArray[Any]]:
        """Views of the samples, or of an array that is laid out as they are, in the order of `blacks`."""
        array = self.samples if array is None else array
        if self.pattern is None:
            return [array[..., colour] for colour in _COLOURS]
        return [array[rows, columns] for rows, columns, _ in sites(red_site(self.pattern))]

    def cropped(self, rows: slice, columns: slice) -> Self:
        pattern = self.pattern
        if pattern:
            down, across = red_site(pattern)
            red = (down - rows.start) % 2, (across - columns.start) % 2
            pattern = next(name for name, site in PATTERNS.items() if site == red)
        return replace(
            self,
            samples=self.samples[rows, columns],
            pattern=pattern,
            pedestal=None if self.pedestal is None else self.pedestal[rows, columns],
            shading=None if self.shading is None else self.shading[rows, columns],
        )


def at_brightest(capture: Capture) -> Capture:
    """As in LibRaw, the brightest sample becomes white if it is near the level that the camera states."""
    black, top = min(capture.blacks), int(capture.samples.max())
    is_near = _NEARLY_WHITE * (capture.white - black) < top - black
    return replace(capture, white=min(capture.white, top)) if is_near else capture


def clipping_level(capture: Capture) -> int:
    """Where the sensor really clips. That is under `white` if two colours pile up at one level near it."""
    planes = capture.planes()
    top = max(float(np.quantile(plane[::2, ::2], 1 - _PILE, method="lower")) for plane in planes)
    if top - max(capture.blacks) < _NEARLY_WHITE * (capture.white - max(capture.blacks)):
        return capture.white
    red, green, _, blue = (plane[plane >= top * (1 - _PILE_WIDTH)] for plane in planes)
    piles = [samples for samples in (red, green, blue) if samples.size > max(8, _PILE * planes[0].size)]
    if len(piles) < 2:
        return capture.white
    return min(capture.white, int(np.quantile(np.concatenate(piles), 0.1, method="lower")))


def estimate_gains(capture: Capture) -> Gains:
    """Start from the mean colour, then close in on the cells that it makes nearly grey."""
    height, width = (min(sides) for sides in zip(*(plane.shape for plane in capture.planes()), strict=True))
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


def _balanced(capture: Capture, gains: Gains, dimming: float, threads: int | None) -> NDArray[np.uint16]:
    """In 16 bits from black to white, after a `dimming` of at most 1.

    Undimmed, each colour clips where the first one does, so highlights are white.
    """
    height, width = capture.samples.shape[:2]
    out = np.empty(capture.samples.shape, np.uint16)
    spans = [capture.white - black for black in capture.blacks]

    def work(cells: slice) -> None:
        rows = slice(2 * cells.start, height if cells.stop == height // 2 else 2 * cells.stop)
        samples = np.minimum(capture.samples[rows], capture.white, dtype=np.float32)
        if capture.pedestal is not None:  # a clipped sample is white whatever its black level
            samples -= capture.pedestal[rows] * (samples < capture.white)
        levels = [
            (plane - black) / span
            for plane, black, span in zip(capture.planes(samples), capture.blacks, spans, strict=True)
        ]
        light = [level * (gains[colour] / min(gains)) for level, colour in zip(levels, _COLOURS, strict=True)]
        if capture.shading is not None:
            light = [a * b for a, b in zip(light, capture.planes(capture.shading[rows]), strict=True)]
        if dimming < 1 and capture.clips and max(level.max() for level in levels) > _CLIPPING[0]:
            light = _rebuilt(light, levels, gains)
        for plane, values in zip(capture.planes(out[rows]), light, strict=True):
            plane[:] = (values * (dimming * _FULL) + 0.5).clip(0, _FULL)

    for_each_chunk(work, height // 2, 2 * width, threads)
    return out


def _rebuilt(light: list[NDArray[Any]], levels: list[NDArray[Any]], gains: Gains) -> list[NDArray[Any]]:
    """Raise the samples that clipped towards the colours beside them, so that a blown highlight stays grey.

    The colour with the greatest gain clips last. The next one follows it, and the third follows both.
    """
    shapes = [plane.shape for plane in light]
    height, width = np.max(shapes, axis=0)

    def padded(plane: NDArray[Any]) -> NDArray[Any]:
        return np.pad(plane, ((0, height - plane.shape[0]), (0, width - plane.shape[1])), "edge")

    def mean(colours: list[int]) -> NDArray[Any]:
        means = [np.mean([p for p, c in zip(light, _COLOURS, strict=True) if c == k], 0) for k in colours]
        return np.asarray(np.mean(means, 0))

    light, order = list(map(padded, light)), sorted(range(3), key=lambda colour: -gains[colour])
    for rank in 1, 2:
        guess = mean(order[:rank])
        for index in (index for index, colour in enumerate(_COLOURS) if colour == order[rank]):
            clipped = ((padded(levels[index]) - _CLIPPING[0]) / (_CLIPPING[1] - _CLIPPING[0])).clip(0, 1)
            light[index] += clipped * np.maximum(guess - light[index], 0)
    return [plane[:rows, :columns] for plane, (rows, columns) in zip(light, shapes, strict=True)]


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
    denoise: float = 1,
) -> tuple[NDArray[Any], MosaicFlaws]:
    """H x W x 3 in sRGB's primaries. `exposure` is in stops, on top of the capture's own."""
    # Dimming comes before anything is clipped, so that it brings highlights back.
    brightness = 2.0 ** (exposure + capture.exposure)
    light = _balanced(capture, gains, min(brightness, 1), threads)
    found = MosaicFlaws()
    if capture.pattern:
        light, found = demosaic_and_tell(
            light, capture.pattern, model, threads, linear=True, denoise=denoise, balanced=True
        )
    matrix = np.asarray(np.eye(3) if capture.matrix is None else capture.matrix, np.float32)
    matrix = matrix * np.float32(max(brightness, 1))
    curve = _curve(rendering)
    out = light if curve.dtype == light.dtype else np.empty(light.shape, curve.dtype)

    def work(rows: slice) -> None:
        mixed = light[rows].astype(np.float32) @ matrix.T
        mixed += 0.5
        out[rows] = curve.take(mixed.clip(0, _FULL, out=mixed).astype(np.intp))

    for_each_chunk(work, len(light), light.shape[1], threads)
    return out, found
