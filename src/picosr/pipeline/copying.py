"""Enlarging and resizing that only copy pixels, whatever their type and their number of channels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.models.model import Pixels
from picosr.models.pixel_art import MOVES, PixelArt
from picosr.pipeline.bands import run_model

Array = NDArray[Any]


def nearest_places(old: int, new: int) -> NDArray[np.intp]:
    """For each of `new` pixels along a side, which of the `old` lies under its centre."""
    return (2 * np.arange(new) + 1) * old // (2 * new)


def run_copying(model: PixelArt, image: Array, seen: Pixels, threads: int | None, rows: range) -> Array:
    """`run_model` for an image that the engine cannot take. The model chooses by `seen`, its 8-bit form."""
    down, across = np.array(MOVES).T
    moves = run_model(model.mover, seen, threads, rows)[..., 0]
    made = image[rows.start : rows.stop].repeat(model.scale, axis=1).repeat(model.scale, axis=0)
    y, x = np.nonzero(moves)
    moved = moves[y, x]
    from_y, from_x = rows.start + y // model.scale + down[moved], x // model.scale + across[moved]
    made[y, x] = image[from_y, from_x]
    return made
