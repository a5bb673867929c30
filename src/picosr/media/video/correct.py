"""Taking noise and blotches out of chroma at its own size, guided by luma."""

from collections.abc import Sequence

import numpy as np

from picosr.media.video.track import Plane
from picosr.models.model import Model
from picosr.pipeline.alpha import fill_hidden
from picosr.pipeline.bands import for_each_band


def _averaged(luma: Plane, step: tuple[int, int], bits: int) -> Plane:
    """The 8-bit mean of the luma samples that each chroma sample covers. The steps are powers of two."""
    (across, down), (height, width) = step, luma.shape
    if height % down or width % across:
        luma = np.pad(luma, ((0, -height % down), (0, -width % across)), "edge")
    rows: Plane = luma[::down].astype(np.uint16 if bits <= 10 else np.uint32)
    for row in range(1, down):
        rows += luma[row::down]
    divisor = across * down << (bits - 8)
    total = rows[:, ::across] + divisor // 2
    for column in range(1, across):
        total += rows[:, column::across]
    mean: Plane = np.minimum(total // divisor, 255)
    return mean


def corrected_chroma(
    model: Model, planes: Sequence[Plane], step: tuple[int, int], bits: int, wrap: bool, threads: int
) -> list[Plane]:
    """Cb and Cr of `planes`. Deeper samples get the change that `model` makes to their top 8 bits."""
    seen = np.empty((3, *planes[1].shape), np.uint8)
    seen[0] = _averaged(planes[0], step, bits)
    seen[1], seen[2] = (plane if bits == 8 else _averaged(plane, (1, 1), bits) for plane in planes[1:3])
    given, margin = seen.transpose(1, 2, 0), model.border if wrap else 0
    if len(planes) > 3:  # with alpha, chroma has been brought to full size
        given = fill_hidden(given, planes[3], model.border)
    if wrap:
        given = np.pad(given, ((margin, margin), (margin, margin), (0, 0)), "wrap")
    height, width = given.shape[:2]
    out = np.empty((3, height, width), np.uint8)

    def work(start: int, stop: int) -> None:
        model.correct_chroma(given, start, stop, out.transpose(1, 2, 0)[start:stop])

    for_each_band(work, range(height), width, threads)
    corrected = out[1:, margin : height - margin, margin : width - margin]
    if bits == 8:
        return list(corrected)
    changes = (corrected.astype(np.int32) - seen[1:]) << (bits - 8)
    return [
        (plane + change).clip(0, (1 << bits) - 1).astype(plane.dtype)
        for plane, change in zip(planes[1:3], changes, strict=True)
    ]
