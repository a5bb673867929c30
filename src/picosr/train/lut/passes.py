"""The native look-up as a differentiable function.

In training, a stage's tables are one float matrix in the units of the int8 entries. A row holds every
pattern's block side by side, padded to whole vectors.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from picosr import _native


def _block_columns(scale: int) -> int:
    return 16 if scale == 3 else scale**2


def to_matrix(tables: torch.Tensor) -> torch.Tensor:
    """Lay patterns x rows x scale x scale out as a stage's matrix."""
    count, rows, scale, _ = tables.shape
    blocks = torch.nn.functional.pad(tables.flatten(2), (0, _block_columns(scale) - scale**2))
    used = count * _block_columns(scale)
    padding = -used % (4 if used <= 4 else 16)
    return torch.nn.functional.pad(blocks.transpose(0, 1).reshape(rows, used), (0, padding))


def to_tables(matrix: torch.Tensor, count: int, scale: int) -> NDArray[np.float32]:
    """The inverse of `to_matrix`."""
    blocks = matrix.detach()[:, : count * _block_columns(scale)].unflatten(1, (count, -1))[..., : scale**2]
    tables: NDArray[np.float32] = blocks.transpose(0, 1).unflatten(2, (scale, scale)).numpy()
    return tables


class _LookUp(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        planes: torch.Tensor,
        matrix: torch.Tensor,
        patterns: NDArray[np.int8],
        scale: int,
        gain: float,
    ) -> torch.Tensor:
        count, height, width = planes.shape
        lost = 2 * int(np.abs(patterns).max())
        out = torch.empty(count, (height - lost) * scale, (width - lost) * scale)
        pixels, entries = planes.detach().to(torch.uint8).numpy(), matrix.detach().numpy()
        _native.lut_look_up(pixels, patterns, entries, gain, out.numpy())
        ctx.arguments = pixels, patterns, entries, gain
        return out

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        planes, patterns, matrix, gain = ctx.arguments
        of_matrix = torch.zeros(matrix.shape)
        of_planes = torch.empty(planes.shape) if ctx.needs_input_grad[0] else None
        _native.lut_look_up_backward(
            planes,
            patterns,
            matrix,
            gain,
            gradient.contiguous().numpy(),
            of_matrix.numpy(),
            None if of_planes is None else of_planes.numpy(),
        )
        return of_planes, of_matrix, None, None, None


def look_up(
    planes: torch.Tensor, matrix: torch.Tensor, patterns: NDArray[np.int8], scale: int
) -> torch.Tensor:
    """The interpolated entries' mean over patterns and rotations, for N x H x W whole numbers in 0..255.

    The result lacks the patterns' reach on each side.
    """
    out: torch.Tensor = _LookUp.apply(planes, matrix, patterns, scale, 1 / (4 * len(patterns)))  # type: ignore[no-untyped-call]
    return out
