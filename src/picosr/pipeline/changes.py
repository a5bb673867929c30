"""Where a frame differs from the one before, as a few boxes that are worth making again."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Array

_FAR = 1 << 30
_CALL_PIXELS = 12_000  # Making one more box takes about as long as so many pixels do.
_MOST_SPLITS = 6  # in a row, which bounds the search


class Box(NamedTuple):
    """Pixels of a picture. The right and the bottom are excluded."""

    left: int
    top: int
    right: int
    bottom: int


def _bytes(plane: Array) -> NDArray[np.uint8]:
    plane = np.atleast_3d(plane)
    return (plane if plane[0].flags.c_contiguous else np.ascontiguousarray(plane)).view(np.uint8)


def changed_boxes(
    before: Sequence[Array], after: Sequence[Array], steps: Sequence[Size], margin: int
) -> list[Box]:
    """Boxes that hold every sample that differs between two frames' planes.

    `steps` are the pixels that a sample of each plane covers, across and down. The boxes are chosen to be
    cheap, given that each costs its area with a `margin` around it. A box of chroma may overhang the picture.
    """
    height, width = after[0].shape[:2]
    tiles = np.empty((-(-height // _native.CHANGE_TILE), -(-width // _native.CHANGE_TILE), 4), np.int32)
    tiles[...] = _FAR, _FAR, -_FAR, -_FAR
    for old, new, step in zip(before, after, steps, strict=True):
        _native.find_changes(_bytes(old), _bytes(new), *step, tiles)
    # With the left and the top negated, the box around several boxes is their maximum.
    signs = np.array([-1, -1, 1, 1])
    grown, limits = tiles * signs + margin, np.array([0, 0, width, height])
    found = _split(np.minimum(grown, limits), tiles * signs, _MOST_SPLITS)
    return [Box(*(box * signs).tolist()) for box in found]


def _cost(boxes: Array) -> Array:
    sides = np.maximum(boxes[..., :2] + boxes[..., 2:], 0)
    area = sides[..., 0] * sides[..., 1]
    cost: Array = area + _CALL_PIXELS * (area > 0)
    return cost


def _split(grown: Array, tight: Array, splits: int) -> list[Array]:
    """Cut a grid of tiles along the line that saves most, and then each part, while that saves anything."""
    whole = tight.max(axis=(0, 1))
    if whole[2] < 0:
        return []
    best = _cost(grown.max(axis=(0, 1)))
    parts: Iterable[tuple[Array, Array]] = ()
    for axis in (0, 1) if splits and tight[..., 2].min() < 0 else ():
        lines = grown.max(axis=1 - axis)
        costs = _cost(np.maximum.accumulate(lines)[:-1]) + _cost(np.maximum.accumulate(lines[::-1])[-2::-1])
        if len(costs) and costs.min() < best:
            best, cut = costs.min(), [int(costs.argmin()) + 1]
            parts = zip(np.split(grown, cut, axis), np.split(tight, cut, axis), strict=True)
    return [box for part in parts for box in _split(*part, splits - 1)] or [whole]
