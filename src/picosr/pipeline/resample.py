"""Resizing to any size with a classical filter, whole or a range of rows at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, UsageError
from picosr.models.filters import apply_taps, resampling_taps
from picosr.pipeline.bands import for_each_band


def needed_rows(input_height: int, output_height: int, rows: range, filter: str = "lanczos") -> range:
    """The input rows that the output's `rows`, which are not empty, are made from."""
    indices = resampling_taps(input_height, output_height, filter).indices[rows.start : rows.stop]
    return range(int(indices.min()), int(indices.max()) + 1)


def resample(
    image: NDArray[Any],
    size: tuple[int, int],
    filter: str = "lanczos",
    threads: int | None = None,
    rows: range | None = None,
    *,
    top: int = 0,
    input_height: int | None = None,
    quick: bool = False,
) -> NDArray[Any]:
    """Resize an H x W or H x W x C array of uint8, uint16 or float32 to `size`, a (width, height).

    With `rows`, only those rows of the output are made, with exactly the pixels of the whole. `image` may
    then be a window that starts at row `top` of a picture of `input_height` rows and holds `needed_rows`.

    Output pixel i is taken at input position (i + 0.5) * input size / output size - 0.5. Edges
    are mirrored. Channels are independent, and floats are not clipped. `quick` lets uint8 be off by a level.
    """
    if image.dtype not in (np.uint8, np.uint16, np.float32) or image.ndim not in (2, 3) or not image.size:
        raise InputError(
            "expected an H x W or H x W x C array of uint8, uint16 or float32, "
            f"not {image.shape} of {image.dtype}"
        )
    width, height = size
    if width < 1 or height < 1:
        raise UsageError(f"cannot resize to {width}x{height}; both sides must be at least 1")
    rows = range(height) if rows is None else rows
    if rows.step != 1 or not 0 <= rows.start <= rows.stop <= height:
        raise UsageError(f"rows must be consecutive and within range({height}), not {rows}")

    pixels = np.ascontiguousarray(np.atleast_3d(image))
    down = resampling_taps(input_height or len(pixels), height, filter)
    along = resampling_taps(pixels.shape[1], width, filter)
    out = np.empty((len(rows), width, pixels.shape[2]), pixels.dtype)
    first = rows.start

    def work(start: int, stop: int) -> None:
        apply_taps(pixels, down.part(start, stop, top), along, out[start - first : stop - first], quick=quick)

    for_each_band(work, rows, max(width, pixels.shape[1]), threads)
    return out if image.ndim == 3 else out[..., 0]
