"""Transparency: colour that cannot be seen must not reach colour that can."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.pipeline.neighbours import spread

Array = NDArray[Any]

# A pixel _FAINT times fainter than one within _NEAR pixels is hidden too: editors leave any colour there.
_FAINT, _NEAR = 32, 4


def fill_margin(reach: int) -> int:
    """The rows around a band that `fill_hidden` reads."""
    return reach + 2 * _NEAR + 1


def fill_hidden(colour: Array, alpha: Array, reach: int) -> Array:
    """Give hidden pixels the colour of the nearest visible one, as far as a model of that `reach` can see.

    Multiplying by alpha would not do: a model is not linear, so dividing afterwards leaves fringes.
    """
    peak = alpha
    for _ in range(_NEAR):
        peak = spread(peak, np.maximum)
    hidden = alpha <= peak / np.float32(_FAINT)
    if not hidden.any():
        return colour
    height, width, channels = colour.shape
    # Flat indices into a frame one pixel larger on each side, which the fill never enters.
    empty = np.pad(hidden, 1).ravel()
    filled = np.zeros((height + 2, width + 2, channels), colour.dtype)
    filled[1:-1, 1:-1] = colour
    pixels = filled.view(np.dtype((np.void, channels * colour.itemsize))).ravel()
    pixels[empty] = np.zeros((), pixels.dtype)
    solid = alpha > spread(peak, np.maximum) / np.float32(_FAINT)  # not the faint side of a hidden ring
    edge = np.flatnonzero(np.pad(spread(hidden, np.maximum) & solid, 1))
    row = width + 2
    for _ in range(reach + _NEAR):
        ring = []
        for offset in (1, -1, row, -row, row + 1, row - 1, 1 - row, -1 - row):
            donors = edge[empty[edge + offset]]
            ring.append(donors + offset)
            pixels[ring[-1]] = pixels[donors]
            empty[ring[-1]] = False
        edge = np.concatenate(ring)
    return filled[1:-1, 1:-1]


def enlarge_alpha(alpha: Array, rows: range, scale: int, run: Callable[[Array], Array]) -> Array:
    """Enlarge `rows` of `alpha` with `run`. Level areas stay exactly level, so clear and opaque stay so."""
    band = slice(rows.start, rows.stop)
    level = (spread(alpha, np.maximum) == spread(alpha, np.minimum))[band]
    shape = (len(rows), scale, alpha.shape[1] * scale)
    out = np.empty(shape, alpha.dtype) if level.all() else run(alpha[..., None]).reshape(shape)
    np.copyto(out, alpha[band].repeat(scale, axis=1)[:, None], where=level.repeat(scale, axis=1)[:, None])
    return out.reshape(-1, shape[2], 1)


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
