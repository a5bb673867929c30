"""Following motion from frame to frame, in the planes of `native/kernels/history/history.h`."""

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.pipeline.plan import Size

Words = NDArray[np.int16]
"""A plane with its margins."""
Flow = NDArray[np.int16]
"""For each corner of each block, how far to the right and down it lay in the frame before."""

STILL: Flow = np.zeros((1, 1, 2), np.int16)
_MARGIN, _BLOCK, _CELL = _native.HISTORY_MARGIN, _native.HISTORY_BLOCK, _native.HISTORY_CELL
_SMALLEST = 32  # The search begins on a picture that has been halved down to about this side.


def new_words(shape: tuple[int, ...]) -> Words:
    """A plane for so many rows and columns of samples."""
    return np.zeros([-(-side // 16) * 16 + 2 * _MARGIN for side in shape], np.int16)


def sides_of(words: Words) -> tuple[int, int]:
    """Its rows and columns, without the margins."""
    return words.shape[0] - 2 * _MARGIN, words.shape[1] - 2 * _MARGIN


def find_flow(now: Words, before: Words, past: Flow, zoom: int = 1) -> Flow:
    """How `before` has moved to become `now`. The `past` flow, of the frame before, is a first guess."""
    rows, columns = sides_of(now)
    coarser = STILL
    if min(rows, columns) >= 2 * _SMALLEST:
        halves = [new_words((rows // 2, columns // 2)) for _ in range(2)]
        for whole, half in zip((now, before), halves, strict=True):
            _native.halve_plane(whole, half)
        coarser = find_flow(halves[0], halves[1], past, 2 * zoom)
    flow = np.empty((rows // _BLOCK + 1, columns // _BLOCK + 1, 2), np.int16)
    _native.match_motion(now, before, coarser, past, zoom, flow)
    return flow


def cell_origins(flow: Flow, shape: tuple[int, ...], step: Size) -> NDArray[np.int32]:
    """For each cell of a plane, the flat index of the cell where it lay. `flow` is that of luma."""
    places = []
    corners = [(np.arange(count) * _CELL + _BLOCK * 3 // 4) // _BLOCK for count in shape]
    for axis in 0, 1:
        pitch = _native.HISTORY_PHASES * _CELL * step[1 - axis]
        moves = (flow[:: step[1], :: step[0], 1 - axis] + np.int32(pitch // 2)) // pitch
        moves = moves.take(corners[1], 1, mode="clip").take(corners[0], 0, mode="clip")
        own = np.arange(shape[axis], dtype=np.int32)
        moves += own if axis else own[:, None]
        places.append(moves.clip(0, np.int32(shape[axis] - 1), out=moves))
    origins: NDArray[np.int32] = places[0] * np.int32(shape[1]) + places[1]
    return origins
