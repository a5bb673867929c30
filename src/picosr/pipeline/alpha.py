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


def _largest_near(flat: Array, row: int, radius: int) -> Array:
    """The largest value within `radius` pixels of each, in a flattened picture whose rim is that wide."""
    largest, side = flat, 2 * radius + 1
    for step in (1, row):
        covered = 1
        while covered < side:  # each round doubles the run that a value stands for
            more = min(covered, side - covered)
            largest, covered = np.maximum(largest[: -more * step], largest[more * step :]), covered + more
    out = np.zeros(len(flat), flat.dtype)
    out[radius * (row + 1) : -radius * (row + 1)] = largest
    return out


def with_alpha(colour: Array, alpha: Array) -> Array:
    """Contiguous uint8 RGB and its alpha as RGBA. Moving whole words is three times as fast as bytes."""
    count = alpha.size
    out = np.empty((*colour.shape[:2], 4), np.uint8)
    # Each word takes a byte of the next pixel along, which alpha then replaces. The last has no next.
    out.view(np.uint32).ravel()[:-1] = np.ndarray(count - 1, np.uint32, colour, strides=3)
    out[-1, -1, :3], out[..., 3:] = colour[-1, -1], alpha
    return out


def fill_hidden(colour: Array, alpha: Array, reach: int) -> Array:
    """Give hidden pixels the colour of the nearest visible one, as far as a model of that `reach` can see.

    Multiplying by alpha would not do: a model is not linear, so dividing afterwards leaves fringes.
    """
    if alpha.min() > alpha.max() / np.float32(_FAINT):
        return colour
    height, width, channels = colour.shape
    # The work is done on flat indices into a frame with a clear rim, which the fill never enters.
    rim = _NEAR + 1
    row, inner = width + 2 * rim, np.s_[rim:-rim, rim:-rim]
    framed, inside = np.zeros((2, height + 2 * rim, row), alpha.dtype)
    framed[inner], inside[inner] = alpha, 1
    flat = framed.ravel()
    peak = _largest_near(flat, row, _NEAR)
    faint = peak / np.float32(_FAINT) if flat.dtype.kind == "f" else peak // _FAINT
    empty = np.logical_and(flat <= faint, inside.ravel())
    filled = np.zeros((*framed.shape, channels), colour.dtype)
    visible = ~empty.reshape(framed.shape)[inner]
    for channel in range(channels):  # plane by plane is several times faster than pixel by pixel
        np.copyto(filled[inner][..., channel], colour[..., channel], where=visible)
    pixels = filled.view(f"V{channels * colour.itemsize}").ravel()
    solid = flat > _largest_near(faint, row, 1)  # not the faint side of a hidden ring
    [edge] = (_largest_near(empty, row, 1) & solid).nonzero()
    # Of several donors, the last in this order wins, so a side neighbour goes before a corner.
    offsets = np.array([-1 - row, 1 - row, row - 1, row + 1, -row, row, -1, 1])[:, None]
    donor = np.empty(len(pixels), np.intp)
    for _ in range(reach + _NEAR):
        ways, givers = empty.take(edge + offsets).nonzero()
        if not len(ways):
            break
        donors = edge.take(givers)
        ring = donors + offsets.take(ways)
        donor[ring] = donors
        won = donor.take(ring) == donors
        edge = ring[won]
        pixels[edge], empty[edge] = pixels.take(donors[won]), False
    return filled[inner]


def surely_visible(alpha: Array, opaque: float) -> Array:
    """Where a pixel is not hidden, whatever its neighbours are."""
    return alpha > np.float32(opaque) / _FAINT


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
