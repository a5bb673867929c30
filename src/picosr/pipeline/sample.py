"""The tiles of a picture from which its source is estimated, as the 8 bits that a model sees."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.models.model import Pixels
from picosr.models.source import sample_places
from picosr.pipeline.alpha import surely_visible
from picosr.pipeline.steps import Array, Samples

_TILE = len(sample_places(1))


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


def _visible_tiles(colour: Pixels, visible: Array) -> Pixels:
    """Tiles made only of the squares that are wholly visible. A fill would be read as blur or compression.

    If whole tiles are too small a share of what is visible, quarters of tiles are mirrored out to that size.
    """
    (height, width, channels), share = colour.shape, np.count_nonzero(visible) // 4
    for side in (_TILE, _TILE // 2):
        strips = np.logical_and.reduce(visible.reshape(-1, side, width // side, side), axis=1)
        rows, columns = np.nonzero(strips.all(axis=2))
        if len(rows) * side * side > share:
            break
    if not len(rows):
        return colour[:0]
    count = height * width // _TILE**2
    chosen = (2 * np.arange(count) + 1) * len(rows) // (2 * count)
    squares = colour.reshape(-1, side, width // side, side, channels)[rows[chosen], :, columns[chosen]]
    mirrored = side - 1 - np.abs(np.arange(_TILE) % (2 * side - 2) - side + 1)
    tiles = squares.take(mirrored, axis=1).take(mirrored, axis=2)
    return tiles.reshape(-1, width // _TILE, _TILE, _TILE, channels).swapaxes(1, 2).reshape(colour.shape)


def as_seen(sample: Array, samples: Samples) -> Pixels:
    """An H x W x C sample as 8-bit grey or RGB, with no trace of what alpha hides. Empty if that is all."""
    levels = samples.levels
    colour = sample[..., :-1] if samples.alpha else sample
    if levels:
        colour = np.rint(levels.steps(colour.astype(np.float32))).astype(np.uint8)
    if samples.alpha:
        visible = surely_visible(sample[..., -1], levels.of_alpha.white if levels else 255)
        colour = colour if visible.all() else _visible_tiles(colour, visible)
    # Inks and spectral bands run one by one, so the liveliest stands for all.
    if colour.shape[2] not in (1, 3) and colour.size:
        liveliest = int(colour.var(axis=(0, 1)).argmax())
        return colour[..., liveliest : liveliest + 1]
    return colour
