"""How an 8-bit model sees a deep mosaic: the sample that each of its 256 codes stands for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError
from picosr.models.model import Pixels
from picosr.pipeline.span import Span

_PROBED_SIDE = 128  # rows and columns that are looked at to tell whether 8 bits hold the samples
_FINE = 65535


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


@dataclass(frozen=True, eq=False)
class Coding:
    values: NDArray[np.float32]
    limits: tuple[float, float]
    """Those of the output."""
    whole: bool
    """Whether the samples are uint16, and not float32."""

    @classmethod
    def candidates(cls, mosaic: NDArray[Any], linear: bool | None) -> list[Self]:
        """Linear light is seen through the sRGB curve, as the training images were, and the rest evenly.

        With `linear` unknown, both are candidates, unless it is 8-bit data in a wider type.
        """
        whole, span = mosaic.dtype.kind == "u", Span.of([mosaic], step=2)
        low, high = span.low, span.high
        if not math.isfinite(low + high):
            raise InputError("the mosaic holds NaN or infinite values; replace them first")
        black = low if low < -(high - low) / 16 else 0  # more than noise under the black level
        bright = span.bright - black
        if whole:
            white = 2.0 ** max(8, int(bright).bit_length()) - 1
        else:
            white = black + 2.0 ** math.ceil(math.log2(max(bright, 1e-20)))
        codes = np.arange(256.0)
        down, across = (side // _PROBED_SIDE | 1 for side in mosaic.shape)  # odd, to meet every colour
        probed = mosaic[::down, ::across].astype(np.float64)
        for step in () if linear or black else _widened_steps(whole, white):
            error = np.abs(probed - np.rint(probed / step) * step).max()
            if high < 255.5 * step and error < (min(1, step / 4) if whole else step / 1000):
                return [cls((codes * step).astype(np.float32), (min(0, low), max(255 * step, high)), whole)]
        curves = {True: srgb_decode(codes / 255), False: codes / 255}
        return [
            cls((black + (white - black) * curve).astype(np.float32), (min(0, low), max(white, high)), whole)
            for is_linear, curve in curves.items()
            if linear in (None, is_linear)
        ]

    @cached_property
    def steps(self) -> NDArray[np.float32]:
        return np.gradient(self.values).astype(np.float32)

    @cached_property
    def _table(self) -> Pixels:
        black, white = (0, _FINE) if self.whole else self.values[[0, -1]].tolist()
        samples = np.linspace(black, white, _FINE + 1)
        return np.searchsorted(self.values[:-1] + np.diff(self.values) / 2, samples).astype(np.uint8)

    def encode(self, samples: NDArray[Any]) -> Pixels:
        """The nearest codes."""
        if not self.whole:
            black, white = self.values[[0, -1]]
            samples = (((samples - black) / (white - black)).clip(0, 1) * _FINE + 0.5).astype(np.uint16)
        return self._table.take(samples)
