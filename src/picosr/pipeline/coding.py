"""How an 8-bit model sees a deep mosaic: the sample that each of its 256 codes stands for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.errors import InputError
from picosr.models.demosaic.bayer import Site
from picosr.models.model import Pixels
from picosr.pipeline.probe import SIDE
from picosr.pipeline.span import Span

_PROBED_SIDE = 128  # rows and columns that are looked at to tell whether 8 bits hold the samples
_ROOTS = 4096  # as in native/kernels/mosaic/deep.h
_TOE = 3  # in codes: the least distance from the vertex of a square root to black
_DARKEST = 0.002  # the share of a probe's blocks that lie under the black level, as dead pixels do
_FLOORS = (0.025, 1 / 3)  # the black levels that a sensor may have, as shares of the brightest sample
_MOST_GAIN = 3.5
_PLAINLY = 1.3  # a mosaic whose red and blue both need this gain is a sensor's linear light
_UNBALANCED = 2.0  # a sensor needs red and blue gains whose product is more; a colourful scene seldom does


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
    gains = gains.clip(1, _MOST_GAIN)
    return gains if gains.prod() > _UNBALANCED and min(gains[0], gains[2]) > 1 else np.ones(3)


Curve = Literal["even", "srgb", "root"]


@lru_cache(maxsize=16)
def _tables(curve: Curve, toe: float) -> tuple[NDArray[np.float32], Pixels]:
    """The curve at each code, and the nearest code at even steps of its square root."""

    def at(codes: NDArray[np.floating]) -> NDArray[np.floating]:
        if curve == "root":
            return np.asarray(codes * (codes + 2 * toe) / (255 * (255 + 2 * toe)))
        return srgb_decode(codes / 255) if curve == "srgb" else codes / 255

    nearest = np.searchsorted(at(np.arange(0.5, 255)), np.linspace(0, 1, _ROOTS) ** 2)
    return at(np.arange(256.0)).astype(np.float32), nearest.astype(np.uint8)


def _formula(curve: Curve, toe: float) -> tuple[int, tuple[float, ...]]:
    """The curve's knee and terms, as `native/kernels/mosaic/deep.h` defines them. sRGB's are fitted by least
    squares, and the others are exact."""
    if curve == "root":
        whole = 255 * (255 + 2 * toe)
        return 0, (2 * toe * 256 / whole, 256**2 / whole, 0, 0)
    return (10, (0.07507, 0.62681, 0.51329, 0.1188)) if curve == "srgb" else (0, (256 / 255, 0, 0, 0))


@dataclass(frozen=True)
class Coding:
    """A code stands for `black` plus a share of its colour's span, which runs from 0 to 1 along the curve."""

    black: float
    spans: tuple[float, ...]
    """The spans of red, green and blue."""
    curve: Curve
    limits: tuple[float, float]
    """The lowest and the highest value that the output may have."""
    noise: float = 0
    """The sigma, in codes, that the model takes out."""

    @classmethod
    def candidates(
        cls, mosaic: NDArray[Any], tiles: NDArray[Any], linear: bool | None, balanced: bool
    ) -> list[Self]:
        """Linear light is seen through the sRGB curve, as the training images were, and the rest evenly.

        With `linear` unknown, both are candidates, unless it is 8-bit data in a wider type or is plainly a
        sensor's. `tiles` is the mosaic's probe. A `balanced` mosaic has black at zero and needs no gains.
        """
        whole, span = mosaic.dtype.kind == "u", Span.of_plane(mosaic, step=2)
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
                return [cls(0, (255 * step,) * 3, "even", (min(0, low), max(255 * step, high)))]
        even = cls(black, (white - black,) * 3, "even", (min(0, low), max(white, high)))
        if linear is False:
            return [even]
        light, gains = replace(even, curve="srgb"), np.ones(3)
        if len(tiles) and not balanced:
            blocks = _blocks(np.minimum(tiles, tiles.dtype.type(span.bright)))
            rank = int(_DARKEST * blocks.size)
            floor = min(float(np.partition(blocks, rank, axis=None)[rank] - black), _FLOORS[1] * bright)
            gains = _edge_gains(blocks)
            if floor > _FLOORS[0] * bright or gains.max() > 1:
                floor = max(0, floor)
                black += floor
                bright = max(bright - floor, float(((blocks.max((1, 2, 3)) - black) * gains).max()))
                bright = 2 ** (math.ceil(8 * math.log2(bright)) / 8)  # one more sample then seldom moves it
                light = replace(light, black=black, spans=tuple((bright / gains).tolist()))
        return [light] if linear or min(gains[0], gains[2]) > _PLAINLY else [light, even]

    def for_noise(self, sigma: float = 0) -> Self:
        """For linear light, a square root, under which a sensor's noise is even."""
        return self if self.curve == "even" else replace(self, curve="root", noise=sigma)

    @property
    def _toe(self) -> float:
        """A root is steepest at black, so a longer toe keeps it from blowing up a few electrons there."""
        return max(_TOE, round(self.noise))

    @property
    def native(self) -> tuple[Any, ...]:
        curve = self.curve, self._toe
        return self.black, self.spans, self.limits, *_tables(*curve), *_formula(*curve)

    @property
    def variance(self) -> float:
        """What denoised codes lack on the curve: a mean of squares exceeds the square of the mean by this."""
        return (self.noise / (255 + self._toe)) ** 2

    def encode(self, samples: NDArray[Any], red: Site, out: Pixels | None = None) -> Pixels:
        """The nearest codes to a C-contiguous mosaic of uint16 or float32."""
        out = np.empty(samples.shape, np.uint8) if out is None else out
        _native.mosaic_encode(samples, red, self.native, out)
        return out

    def decode(self, codes: NDArray[np.intp], colours: NDArray[np.intp]) -> NDArray[np.float64]:
        shares = _tables(self.curve, self._toe)[0][codes]
        return np.asarray(self.black + np.take(self.spans, colours) * shares).clip(*self.limits)
