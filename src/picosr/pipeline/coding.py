"""How an 8-bit model sees a deep mosaic: the sample that each of its 256 codes stands for."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.errors import InputError
from picosr.models.demosaic.bayer import Site
from picosr.models.model import Pixels
from picosr.pipeline.probe import SIDE
from picosr.pipeline.span import Span

_PROBED_SIDE = 128  # rows and columns that are looked at to tell whether 8 bits hold the samples
_TOE = 3  # linear light is the square of its code plus this, less that square at zero
_DARKEST = 0.002  # the share of a probe's blocks that lie under the black level, as dead pixels do
_MOST_BLACK = 1 / 3  # of the brightest sample; a higher floor is the picture's own
_GAINS = (1.15, 3.5)  # the white balance that a sensor may need; less counts as none


def srgb_encode(light: NDArray[np.floating]) -> NDArray[np.floating]:
    """The sRGB curve, from linear light in 0..1."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_decode(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def _widened_steps(whole: bool, white: float) -> Iterator[float]:
    """The steps that 8-bit data may have in a wider type that reaches `white`: stretched, or shifted."""
    if whole:
        for bits in range(16, int(white).bit_length() - 1, -1):
            yield from ((2**bits - 1) / 255, 2 ** (bits - 8))
    else:
        yield from (step for step in (1, 1 / 255) if 255 * step >= white - 1)


def _blocks(tiles: NDArray[Any]) -> NDArray[np.float32]:
    """The red, green and blue of each 4 x 4 pixels of a probe, as 3 x rows x columns x tiles."""
    cells = (
        np.moveaxis(tiles, 0, -1).astype(np.float32, order="C").reshape(SIDE // 4, 2, 2, SIDE // 4, 2, 2, -1)
    )
    sums = cells[:, 0] + cells[:, 1]
    (red, upper), (lower, blue) = (sums[:, :, :, 0] + sums[:, :, :, 1]).transpose(1, 3, 0, 2, 4) / 4
    return np.stack([red, (upper + lower) / 2, blue])


def _edge_gains(blocks: NDArray[np.float32]) -> NDArray[np.float64]:
    """The gains that make a typical strong edge as high in red and blue as in green, as the models expect."""
    edges = np.diff(blocks, axis=2).reshape(3, -1), np.diff(blocks, axis=1).reshape(3, -1)
    steps = np.concatenate(edges, axis=1)
    weights = np.maximum(0, np.maximum(steps.min(0), -steps.max(0)))  # zero unless all colours go one way
    strong = np.flatnonzero(weights > weights.max() / 8)
    gains = np.ones(3)
    for colour in (0, 2) if len(strong) else ():
        ratios = steps[1, strong] / steps[colour, strong]
        order = np.argsort(ratios)
        shares = np.cumsum(np.square(weights[strong[order]], dtype=np.float64))
        gains[colour] = ratios[order[np.searchsorted(shares, shares[-1] / 2)]]
    return np.where(gains < _GAINS[0], 1, np.minimum(gains, _GAINS[1]))


class Coding(NamedTuple):
    """Code c stands for `black + span * curve(c)`, where the curve runs from 0 to 1 over the 256 codes."""

    black: float
    spans: tuple[float, ...]
    """Those of red, green and blue."""
    toe: float
    """With 0 the curve is straight. Otherwise it is a parabola, under which a sensor's noise is even."""
    limits: tuple[float, float]
    """Those of the output."""

    @classmethod
    def candidates(
        cls, mosaic: NDArray[Any], tiles: NDArray[Any], linear: bool | None, balanced: bool
    ) -> list[Self]:
        """Linear light is seen through a square root, much as the training images were, and the rest evenly.

        With `linear` unknown, both are candidates, unless it is 8-bit data in a wider type or is plainly a
        sensor's. `tiles` is the mosaic's probe. A `balanced` mosaic has black at zero and needs no gains.
        """
        whole, span = mosaic.dtype.kind == "u", Span.of([mosaic], step=2)
        low, high = span.low, span.high
        if not math.isfinite(low + high):
            raise InputError("the mosaic holds NaN or infinite values; replace them first")
        black = low if low < -(high - low) / 16 else 0  # more than noise under the black level
        bright = max(span.bright - black, 1e-20)
        if whole:
            white = 2.0 ** max(8, int(bright).bit_length()) - 1
        else:
            white = black + 2.0 ** math.ceil(math.log2(bright))
        down, across = (side // _PROBED_SIDE | 1 for side in mosaic.shape)  # odd, to meet every colour
        probed = mosaic[::down, ::across].ravel()
        for step in () if linear or black else _widened_steps(whole, white):
            slack = min(1, step / 4) if whole else step / 1000
            parts = (part.astype(np.float64) for part in (probed[::101], probed))  # a few settle most steps
            if high < 255.5 * step and all(np.abs(p - np.rint(p / step) * step).max() < slack for p in parts):
                return [cls(0, (255 * step,) * 3, 0, (min(0, low), max(255 * step, high)))]
        even = cls(black, (white - black,) * 3, 0, (min(0, low), max(white, high)))
        if linear is False:
            return [even]
        gains = np.ones(3)
        if len(tiles) and not balanced:
            blocks = _blocks(np.minimum(tiles, tiles.dtype.type(span.bright)))
            rank = int(_DARKEST * blocks.size)
            floor = float(
                np.clip(np.partition(blocks, rank, axis=None)[rank] - black, 0, _MOST_BLACK * bright)
            )
            black, gains = black + floor, _edge_gains(blocks)
            bright = max(bright - floor, float(((blocks.max((1, 2, 3)) - black) * gains).max()))
        bright = 2 ** (math.ceil(8 * math.log2(bright)) / 8)  # so that one more sample seldom moves it
        light = cls(black, tuple((bright / gains).tolist()), _TOE, even.limits)
        return [light] if linear or min(gains[0], gains[2]) > 1 else [light, even]

    def encode(self, samples: NDArray[Any], red: Site, out: Pixels | None = None) -> Pixels:
        """The nearest codes to a C-contiguous mosaic of uint16 or float32."""
        out = np.empty(samples.shape, np.uint8) if out is None else out
        _native.mosaic_encode(samples, red, self, out)
        return out

    def decode(self, codes: NDArray[Any], colours: NDArray[np.intp]) -> NDArray[np.float64]:
        curve = codes / 255 * ((codes + 2.0 * self.toe) / (255 + 2 * self.toe) if self.toe else 1)
        return np.asarray(self.black + np.take(self.spans, colours) * curve).clip(*self.limits)
