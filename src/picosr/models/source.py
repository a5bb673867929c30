"""What a picture has been through, as an adaptive model reads it from the pixels."""

from functools import lru_cache
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picosr import _native

MEASURED_SOURCES = ("auto", "compressed", "noisy", "soft", "sharp")
"""In the order of `picosr_source`. Each but the first pins a kind, and leaves its strength to be measured."""

SOURCES = ("auto", "pristine", *MEASURED_SOURCES[1:])


class Traits(NamedTuple):
    """An estimate of a picture's degradations. Each amount is from 0, for none, to 255."""

    blur: int = 0
    """A Gaussian's sigma, in 128ths of a pixel."""
    aliasing: int = 0
    """Shrinking with a box filter gives 80, and with no filter 200."""
    sharpening: int = 0
    """Twice the percentage of an unsharp mask."""
    light: int = 0
    """100 if the picture was shrunk in linear light."""
    noise: int = 0
    """36 times the root of white noise's sigma in luma."""
    grain: int = 0
    """On the same scale, noise that is correlated between neighbouring pixels."""
    jpeg: int = 0
    codec: int = 0
    """The marks of WebP or of a video codec."""
    colour_noise: int = 0
    colour_grain: int = 0
    """The same two kinds of noise in the colours. Noise that is independent in R, G and B has as much here as
    in luma."""


class Amounts(NamedTuple):
    """What a user sets in place of an estimate. Each is from 0 to 1, or `None` to be measured."""

    denoise: float | None = None
    deblur: float | None = None
    deblock: float | None = None

    @property
    def given(self) -> dict[str, float]:
        return {name: amount for name, amount in self._asdict().items() if amount is not None}


TYPICAL_TRAITS = {
    "compressed": Traits(jpeg=85),
    "noisy": Traits(noise=83),
    "soft": Traits(blur=83),
    "sharp": Traits(aliasing=80, sharpening=100),
}
"""A middling case of each kind, for a model that must be fixed before it has seen any picture."""


@lru_cache(maxsize=64)
def sample_places(size: int) -> NDArray[np.intp]:
    """The rows, or the columns, that an estimate reads. A picture of those alone gets the same estimate."""
    places = (_native.sample_place(size, index) for index in count())
    found = np.fromiter(takewhile(lambda place: place >= 0, places), np.intp)
    found.flags.writeable = False
    return found
