"""The chroma of YUV video: correcting it under luma's guidance, and resampling it at its proper place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil
from typing import Literal

import numpy as np

from picosr import _native
from picosr.models.adapting import AdaptedModel
from picosr.models.filters import Taps, apply_taps, resampling_taps
from picosr.pipeline.alpha import fill_hidden
from picosr.pipeline.bands import for_each_band
from picosr.pipeline.plan import Plan, Size
from picosr.pipeline.planes import PixelFormat, Plane
from picosr.pipeline.stream import run_plan

# How far a chroma sample lies from the first to the last of its luma samples, across and down.
# Untagged chroma is left-sited, as in MPEG-2, H.264 and HEVC.
_SITINGS = {
    "unspecified": (0.0, 0.5),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "topleft": (0.0, 0.0),
    "top": (0.5, 0.0),
    "bottomleft": (0.0, 1.0),
    "bottom": (0.5, 1.0),
}


@dataclass(frozen=True)
class ChromaGrid:
    """The chroma samples of a picture whose luma has `size`."""

    size: Size
    step: tuple[int, int] = (1, 1)
    siting: str = "left"
    hidden: tuple[int, int] = (0, 0)
    """The luma columns and rows before the picture's edge that the chroma still covers."""

    def first(self, axis: int) -> float:
        """The first sample's distance from the picture's edge, in luma pixels."""
        return 0.5 + _SITINGS[self.siting][axis] * (self.step[axis] - 1) - self.hidden[axis]

    def count(self, axis: int) -> int:
        return -(-(self.size[axis] + self.hidden[axis]) // self.step[axis])


@lru_cache(maxsize=16)
def _taps(old: ChromaGrid, new: ChromaGrid, axis: int, wrap: bool) -> Taps:
    # The chroma of an odd-sized picture overhangs its edge, so the pitch comes from the luma sizes.
    numerator, denominator = old.size[axis] * new.step[axis], new.size[axis] * old.step[axis]
    first = new.first(axis) * old.size[axis] / new.size[axis]
    position = (first - old.first(axis)) / old.step[axis]
    offset = position - (numerator / denominator - 1) / 2
    edge: Literal["wrap", "repeat"] = "wrap" if wrap else "repeat"
    taps, count = resampling_taps(numerator, denominator, "lanczos", offset, edge), old.count(axis)
    taps = taps.part(0, new.count(axis))
    if not wrap:
        return Taps(np.minimum(taps.indices, np.int32(count - 1)), taps.weights)
    before_edge = 2 * taps.indices >= numerator + count  # these wrapped round `numerator`, not `count`
    return Taps(((taps.indices - numerator * before_edge) % count).astype(np.int32), taps.weights)


def chroma_reach(plan: Plan, grids: tuple[ChromaGrid, ChromaGrid]) -> int:
    """How many input pixels away a pixel can still affect chroma through resampling it between `grids`."""
    old, new = grids
    pitches = (new.step[axis] * plan.input_size[axis] / plan.size[axis] for axis in (0, 1))
    # The Lanczos filter reads three samples each way, of whichever grid is coarser. Siting adds up to one.
    return 4 * ceil(max(*old.step, *pitches))


def resample_chroma(
    plane: Plane, old: ChromaGrid, new: ChromaGrid, wrap: bool = False, out: Plane | None = None
) -> Plane:
    if out is None:
        out = np.empty((new.count(1), new.count(0)), plane.dtype)
    elif not out.flags.c_contiguous:
        out[...] = resample_chroma(plane, old, new, wrap)
        return out
    rows, columns = (_taps(old, new, axis, wrap) for axis in (1, 0))
    apply_taps(np.ascontiguousarray(plane)[..., None], rows, columns, out[..., None], quick=True)
    return out


def average(plane: Plane, step: tuple[int, int], bits: int, out: Plane) -> None:
    """Write the 8-bit mean of each block of `step` samples. Its sides are powers of two."""
    if bits == 8 and step == (1, 1):
        out[...] = plane
    else:
        rows = plane if plane[0].flags.c_contiguous else np.ascontiguousarray(plane)
        _native.average(rows, *step, (step[0] * step[1]).bit_length() - 1 + bits - 8, out)


def _corrected(
    model: AdaptedModel, planes: Sequence[Plane], step: tuple[int, int], bits: int, wrap: bool, threads: int
) -> list[Plane]:
    """The planes that `model` corrects: Cb and Cr, and before them Y if it denoises.

    Samples of more than 8 bits get the change that the model makes to their top 8.
    """
    own = np.s_[0 if model.denoises else 1 : 3]
    seen = np.empty((3, *planes[1].shape), np.uint8)
    for plane, block, into in zip(planes, (step, (1, 1), (1, 1)), seen, strict=False):
        average(plane, block, bits, into)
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
    corrected = out[own, margin : height - margin, margin : width - margin]
    if bits == 8:
        return list(corrected)
    changes = (corrected.astype(np.int32) - seen[own]) << (bits - 8)
    return [
        (plane + change).clip(0, (1 << bits) - 1).astype(plane.dtype)
        for plane, change in zip(planes[own], changes, strict=True)
    ]


def corrected_chroma(
    plan: Plan, planes: Sequence[Plane], step: tuple[int, int], bits: int, threads: int
) -> list[Plane]:
    """The Cb and Cr of `planes`, with noise and blotches taken out if their source needs that."""
    if isinstance(model := plan.first, AdaptedModel) and model.corrects_chroma:
        return _corrected(model, planes, step, bits, plan.wrap, threads)
    return list(planes[1:3])


def denoised(
    model: AdaptedModel, planes: Sequence[Plane], grid: ChromaGrid, bits: int, wrap: bool, threads: int
) -> list[Plane]:
    """The planes of a YUV frame through a model's denoiser, which takes and gives chroma at luma's size."""
    chroma = (fit_chroma(plane, grid, ChromaGrid(grid.size), bits, wrap) for plane in planes[1:3])
    return [*_corrected(model, [planes[0], *chroma, *planes[3:]], (1, 1), bits, wrap, threads), *planes[3:]]


def fit_chroma(
    plane: Plane, old: ChromaGrid, new: ChromaGrid, bits: int, wrap: bool, out: Plane | None = None
) -> Plane:
    """`plane` on the `new` grid, with no sample above what `bits` can hold."""
    if old != new:
        plane = out = resample_chroma(plane, old, new, wrap, out)
    elif out is not None:
        out[...] = plane
    return np.minimum(plane, (1 << bits) - 1, out=out) if 8 < bits < 16 else plane


def enlarge_chroma(
    plan: Plan,
    planes: Sequence[Plane],
    grids: tuple[ChromaGrid, ChromaGrid],
    bits: int,
    threads: int,
    out: Sequence[Plane | None],
) -> list[Plane]:
    """The Cb and Cr of a YUV frame on the second grid: corrected at their own size, and then resampled."""
    chroma = corrected_chroma(plan, planes, grids[0].step, bits, threads)
    return [fit_chroma(plane, *grids, bits, plan.wrap, made) for plane, made in zip(chroma, out, strict=True)]


def enlarge_with_chroma(
    plan: Plan,
    planes: Sequence[Plane],
    format: PixelFormat,
    grids: tuple[ChromaGrid, ChromaGrid],
    threads: int,
    out: Sequence[Plane | None],
) -> list[Plane]:
    """All the planes of a YUV frame, through a model that enlarges colour. It takes chroma at luma's size."""
    before, after = ChromaGrid(plan.input_size), ChromaGrid(plan.size)
    given, made = (np.empty((len(planes), *grid.size[::-1]), format.dtype) for grid in (before, after))
    for index, plane in enumerate(planes):
        fit_chroma(
            plane, grids[0] if index in (1, 2) else before, before, format.bits, plan.wrap, given[index]
        )
    in_ycbcr = replace(plan, passes=tuple(model.for_ycbcr() for model in plan.passes))
    run_plan(in_ycbcr, given.transpose(1, 2, 0), format.samples, threads, made.transpose(1, 2, 0))
    return [
        fit_chroma(plane, after, grids[1] if index in (1, 2) else after, format.bits, plan.wrap, into)
        for index, (plane, into) in enumerate(zip(made, [*out, None], strict=False))
    ]
