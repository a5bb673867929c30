"""Resampling filters as taps, by the conventions of MATLAB's `imresize`, and the kernel that applies them."""

from collections.abc import Callable
from functools import lru_cache
from math import ceil
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.errors import UsageError

Floats = NDArray[np.float64]


def _box(x: Floats) -> Floats:
    return ((x >= -0.5) & (x < 0.5)).astype(np.float64)


def _triangle(x: Floats) -> Floats:
    return np.where(np.abs(x) < 1, 1 - np.abs(x), 0)


def _cubic(x: Floats) -> Floats:
    """Keys's kernel with a = -0.5."""
    x = np.abs(x)
    return np.where(x <= 1, (1.5 * x - 2.5) * x * x + 1, ((-0.5 * x + 2.5) * x - 4) * x + 2) * (x < 2)


def _lanczos(x: Floats) -> Floats:
    """Three lobes. `np.sinc` is not quite zero at whole numbers, which would keep idle taps."""
    return np.where((np.abs(x) < 3) & (x != np.rint(x)), np.sinc(x) * np.sinc(x / 3), x == 0)


class Filter(NamedTuple):
    """A kernel that is zero outside `width` pixels."""

    kernel: Callable[[Floats], Floats]
    width: int


FILTERS = {
    "box": Filter(_box, 1),
    "bilinear": Filter(_triangle, 2),
    "bicubic": Filter(_cubic, 4),
    "lanczos": Filter(_lanczos, 6),
}


class Taps(NamedTuple):
    """Output sample i is the sum over k of `weights[i, k] * input[indices[i, k]]`. Each row sums to one."""

    indices: NDArray[np.int32]
    weights: NDArray[np.float32]

    def part(self, start: int, stop: int, origin: int = 0) -> "Taps":
        """The taps of outputs `start:stop`, for an input that begins at sample `origin`."""
        return Taps(self.indices[start:stop] - np.int32(origin), self.weights[start:stop])


def _weigh(inputs: int, outputs: int, filter: str, offset: float) -> tuple[NDArray[np.int64], Floats]:
    """Each output's input positions, which may lie past the edges, and their weights."""
    if filter not in FILTERS:
        raise UsageError(f"unknown filter {filter!r}; choose from {', '.join(FILTERS)}")
    stretch = max(1.0, inputs / outputs)
    reach = ceil(FILTERS[filter].width * stretch / 2)
    # Whole-number arithmetic gives outputs of the same phase the same weights, whatever the image's size.
    whole, remainder = np.divmod((2 * np.arange(outputs) + 1) * inputs - outputs, 2 * outputs)
    carry, phase = np.divmod(remainder / (2 * outputs) + offset, 1)
    steps = np.arange(-reach, reach + 2)
    weights = FILTERS[filter].kernel((phase[:, None] - steps) / stretch)
    weights /= weights.sum(axis=1, keepdims=True)

    # Drop idle taps. Outputs that need fewer than the rest repeat their last one, with no weight.
    used = weights != 0
    first = used.argmax(axis=1, keepdims=True)
    last = len(steps) - 1 - used[:, ::-1].argmax(axis=1, keepdims=True)
    slots = first + np.arange((last - first).max() + 1)
    kept = np.minimum(slots, last)
    positions = (whole + carry.astype(np.int64))[:, None] + steps[kept]
    return positions, np.take_along_axis(weights, kept, axis=1) * (slots <= last)


def _mirror(positions: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    folded = positions % (2 * size)
    return np.minimum(folded, 2 * size - 1 - folded)


@lru_cache(maxsize=64)
def resampling_taps(
    inputs: int,
    outputs: int,
    filter: str,
    offset: float = 0.0,
    edge: Literal["mirror", "repeat", "wrap"] = "mirror",
) -> Taps:
    """The taps that turn `inputs` samples into `outputs`, each taken `offset` input samples further on.

    The outer edges of the two grids coincide, and the filter is stretched when shrinking.
    """
    positions, weights = _weigh(inputs, outputs, filter, offset)
    positions = positions % inputs if edge == "wrap" else positions
    indices = _mirror(positions, inputs) if edge == "mirror" else positions.clip(0, inputs - 1)
    return Taps(indices.astype(np.int32), weights.astype(np.float32))


def resampling_matrix(inputs: int, outputs: int, filter: str) -> Floats:
    """The same resampling as an `outputs` x `inputs` matrix, with mirrored edges."""
    positions, weights = _weigh(inputs, outputs, filter, 0.0)
    matrix = np.zeros((outputs, inputs))
    np.add.at(matrix, (np.arange(outputs)[:, None], _mirror(positions, inputs)), weights)
    return matrix


def apply_taps(
    image: NDArray[Any], rows: Taps, columns: Taps, out: NDArray[Any], *, quick: bool = False
) -> None:
    """Filter a C-contiguous H x W x C image of uint8, uint16 or float32 into `out`, with the GIL released.

    Whole-number types are rounded half up and clipped, once. With `quick`, uint8 may be filtered in 16-bit
    words, which is several times as fast and may be off by one level.
    """
    few = max(rows.indices.shape[1], columns.indices.shape[1]) <= _native.STRETCH_TAPS
    kernel = _native.stretch if quick and few and image.dtype == np.uint8 else _native.resample
    kernel(image, rows.indices, rows.weights, columns.indices, columns.weights, out)
