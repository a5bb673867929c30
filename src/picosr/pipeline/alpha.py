"""Alpha for the pictures that the engine does not run whole. `native/alpha/rules.h` has the rules."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Ratio, enlarged

Array = NDArray[Any]


def with_alpha(colour: Array, alpha: Array) -> Array:
    """Contiguous uint8 RGB and its alpha as RGBA. Moving whole words is three times as fast as bytes."""
    count = alpha.size
    out = np.empty((*colour.shape[:2], 4), np.uint8)
    # Each word takes a byte of the next pixel along, which alpha then replaces. The last has no next.
    out.view(np.uint32).ravel()[:-1] = np.ndarray(count - 1, np.uint32, colour, strides=3)
    out[-1, -1, :3], out[..., 3:] = colour[-1, -1], alpha
    return out


def fill_hidden(colour: Array, alpha: Array, reach: int) -> Array:
    """Give hidden pixels the colour of the nearest visible one, as far as a model of that `reach` can see."""
    if alpha.min() > alpha.max() / np.float32(_native.FAINT):  # Nothing is hidden, so no copy is needed.
        return colour
    filled = np.array(colour, order="C")
    _native.fill_hidden(filled.view(np.uint8), np.ascontiguousarray(alpha), reach)
    return filled


def enlarge_alpha(alpha: Array, rows: range, ratio: Ratio, run: Callable[[Array], Array]) -> Array:
    """Enlarge `rows` of `alpha` with `run`. Level areas stay exactly level, so clear and opaque stay so."""
    around = alpha[max(0, rows.start - 1) : rows.stop + 1]
    shape = enlarged(len(rows), ratio), enlarged(alpha.shape[1], ratio)
    out = run(alpha[..., None]).reshape(shape) if np.ptp(around) else np.empty(shape, alpha.dtype)
    _native.keep_level(alpha, rows.start, ratio.numerator, ratio.denominator, out)
    return out[..., None]


def resample_weighted(image: Array, resample: Callable[[Array], Array]) -> Array:
    """Resample in float, with each colour weighed by its alpha, which is the last channel."""
    weighted = image.astype(np.float32)
    for channel in range(image.shape[2] - 1):
        weighted[..., channel] *= image[..., -1]
    out = resample(weighted)
    alpha = out[..., -1]
    divisor = np.where(alpha > 0, alpha, np.float32(np.inf))
    for channel in range(image.shape[2] - 1):
        out[..., channel] /= divisor
    return out
