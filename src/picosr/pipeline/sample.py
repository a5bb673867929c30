"""The tiles of a picture from which its source is estimated, as the 8 bits that a model sees."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Pixels
from picosr.models.source import sample_places
from picosr.pipeline.steps import Array, Samples


def sample_of(image: Array) -> Array:
    """The tiles of a whole picture or plane, side by side."""
    return image[sample_places(len(image))].take(sample_places(image.shape[1]), axis=1)


class Gatherer:
    """Collects the pixels at those `rows` and `columns` from bands that pass by."""

    def __init__(self, rows: NDArray[Any], columns: NDArray[Any]) -> None:
        self._rows, self._columns = rows, columns
        self._sample: Array | None = None

    def passing(self, bands: Iterable[Array]) -> Iterator[Array]:
        top = 0
        for band in bands:
            if self._sample is None:
                self._sample = np.empty((len(self._rows), len(self._columns), band.shape[2]), band.dtype)
            here = (self._rows >= top) & (self._rows < top + len(band))
            self._sample[here] = band[self._rows[here] - top].take(self._columns, axis=1)
            top += len(band)
            yield band

    @property
    def sample(self) -> Array:
        assert self._sample is not None
        return self._sample


def as_seen(sample: Array, samples: Samples) -> Pixels:
    """An H x W x C sample as 8-bit grey or RGB, with no trace of what alpha hides. Empty if that is all."""
    levels = samples.levels
    colour = sample[..., :-1] if samples.alpha else sample
    if levels:
        colour = np.rint(levels.steps(colour.astype(np.float32))).astype(np.uint8)
    if samples.alpha:
        if levels:  # The engine needs to know only which pixels are too faint to count.
            visible = sample[..., -1] > np.float32(levels.of_alpha.white) / _native.FAINT
            sample = np.dstack([colour, visible * np.uint8(255)])
        colour = np.empty(colour.shape, np.uint8)
        colour = colour if _native.visible_tiles(sample, colour) else colour[:0]
    # Inks and spectral bands run one by one, so the liveliest stands for all.
    if colour.shape[2] not in (1, 3) and colour.size:
        liveliest = int(colour.var(axis=(0, 1)).argmax())
        return colour[..., liveliest : liveliest + 1]
    return colour


def yuv_as_seen(sample: Pixels) -> Pixels:
    """H x W x 3 of Y, Cb and Cr as RGB whose luma is Y. An estimate needs no truer colours than these."""
    luma, cb, cr = (sample[..., channel].astype(np.int16) for channel in range(3))
    # These are BT.601's factors for limited range, and green makes up for any rounding or clipping.
    red, blue = ((luma + (factor * (c - 128) + 32 >> 6)).clip(0, 255) for factor, c in ((88, cr), (111, cb)))
    green = (128 * luma - 38 * red - 15 * blue + 37) // 75
    return np.dstack([red, green.clip(0, 255), blue]).astype(np.uint8)


def yuv_sample(planes: Sequence[Array], samples: Samples) -> Pixels:
    """The tiles of a frame's planes as RGB. Each pixel takes the chroma sample that covers it."""
    height, width = planes[0].shape
    rows, columns = sample_places(height), sample_places(width)
    tiles = [p[rows // -(-height // len(p))].take(columns // -(-width // p.shape[1]), axis=1) for p in planes]
    return yuv_as_seen(as_seen(np.dstack(tiles), samples))
