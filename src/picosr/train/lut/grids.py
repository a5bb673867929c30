"""A table as a sum of coarse grids, so that rows which patches rarely hit learn from their neighbours.

Most of a table depends only on how three pixels differ from the first: that part is a linear term and 3-D
grids over those differences. Coarse 4-D grids, at a lower gain, add what depends on brightness.
"""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from picosr import _native
from picosr.models.lut.stage import levels

_BRIGHTNESS_GAIN = 0.5

Terms = tuple[NDArray[np.intp], NDArray[np.float64]]
"""For each row of a result, the rows that it sums and their weights."""


def _multilinear(points: NDArray[np.intp], span: int, size: int, gain: float = 1.0) -> Terms:
    """Interpolate a grid of `size` points an axis at `points`, whose coordinates run from 0 to `span`."""
    position = points * (size - 1) / span
    cell = np.minimum(position.astype(np.intp), size - 2)
    corners = np.array(list(product((0, 1), repeat=points.shape[1])))
    fraction = (position - cell)[:, None]
    rows = (cell[:, None] + corners) @ size ** np.arange(points.shape[1])[::-1]
    return rows, gain * np.where(corners, fraction, 1 - fraction).prod(2)


def _stack(parts: list[Terms]) -> tuple[Terms, int]:
    """Sum `parts`, each of which has input rows of its own. Also gives the number of those."""
    firsts = np.cumsum([0] + [rows.max() + 1 for rows, _ in parts])
    rows = np.hstack([rows + first for (rows, _), first in zip(parts, firsts[:-1], strict=True)])
    return (rows, np.hstack([weights for _, weights in parts])), int(firsts[-1])


def _mixer(*blocks: Terms) -> _native.RowMixer:
    """The matrix whose rows are those of `blocks`, one after another."""
    lengths = np.concatenate([[0], *(np.count_nonzero(weights, axis=1) for _, weights in blocks)])
    return _native.RowMixer(
        np.cumsum(lengths, dtype=np.int32),
        np.concatenate([rows[weights != 0] for rows, weights in blocks], dtype=np.int32),
        np.concatenate([weights[weights != 0] for _, weights in blocks], dtype=np.float32),
    )


@cache
def _mixers(interval: int, gain: float) -> tuple[_native.RowMixer, int, _native.RowMixer, int]:
    """The step from all grids to the finest 3-D and 4-D ones, the step from those to the table, and the rows
    that each reads."""
    span = levels(interval) - 1
    points = np.indices((span + 1,) * 4).reshape(4, -1).T
    # Only half of all triples of differences occur, so the finest 3-D grid is a list of those.
    cube = (2 * span + 1,) * 3
    codes, triple = np.unique(
        np.ravel_multi_index((points[:, 1:] - points[:, :1] + span).T, cube), return_inverse=True
    )
    triples = np.stack(np.unravel_index(codes, cube), axis=1)
    itself = np.arange(len(triples))[:, None], np.ones((len(triples), 1))
    linear = np.broadcast_to(np.arange(3), triples.shape), triples / span - 1
    coarser = [_multilinear(triples, 2 * span, size) for size in (5, 9, 17) if size < 2 * span]
    differences, count = _stack([itself, linear, *coarser])

    half = span // 2
    halved = np.indices((half + 1,) * 4).reshape(4, -1).T
    sizes = {half + 1, min(5, half + 1)}
    (rows, weights), more = _stack([_multilinear(halved, half, size) for size in sorted(sizes)])

    # A table's point is the midpoint of two points of the halved grid, along an edge of their simplex.
    ends = [np.ravel_multi_index(((points + up) // 2).T, (half + 1,) * 4) + len(triples) for up in (0, 1)]
    shares = np.tile([gain, gain * _BRIGHTNESS_GAIN / 2, gain * _BRIGHTNESS_GAIN / 2], (len(points), 1))
    return (
        _mixer(differences, (rows + count, weights)),
        count + more,
        _mixer((np.stack([triple, *ends], axis=1), shares)),
        len(triples) + len(halved),
    )


class _Build(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, grids: torch.Tensor, base: torch.Tensor, interval: int, gain: float
    ) -> torch.Tensor:
        to_finest, _, to_table, finest_rows = _mixers(interval, gain)
        finest, matrix = torch.empty(finest_rows, grids.shape[1]), torch.empty(base.shape)
        to_finest.forward(grids.detach().numpy(), None, finest.numpy())
        to_table.forward(finest.numpy(), base.numpy(), matrix.numpy())
        ctx.key = interval, gain
        ctx.save_for_backward(matrix)
        return matrix

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        to_finest, grid_rows, to_table, finest_rows = _mixers(*ctx.key)
        (matrix,) = ctx.saved_tensors
        of_finest, of_grids = (torch.zeros(rows, matrix.shape[1]) for rows in (finest_rows, grid_rows))
        to_table.backward(gradient.contiguous().numpy(), matrix.detach().numpy(), of_finest.numpy())
        to_finest.backward(of_finest.numpy(), None, of_grids.numpy())
        return of_grids, None, None, None


class Grids(torch.nn.Module):
    """A stage's matrix: a fixed int8 `base` plus `gain` times the grids, clipped to the range of int8."""

    base: torch.Tensor

    def __init__(self, base: torch.Tensor, interval: int, gain: float) -> None:
        super().__init__()
        self.interval, self.gain = interval, gain
        self.register_buffer("base", base)
        self.grids = torch.nn.Parameter(torch.zeros(_mixers(interval, gain)[1], base.shape[1]))

    def forward(self) -> torch.Tensor:
        matrix: torch.Tensor = _Build.apply(self.grids, self.base, self.interval, self.gain)  # type: ignore[no-untyped-call]
        return matrix
