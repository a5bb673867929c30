"""NoData: holes with no measurement, as in a map of heights. Holes are enlarged as transparent pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from picosr.media.still.frame import Frame, Layout
from picosr.media.still.samples import full_scale
from picosr.pipeline.steps import Array

_HUGE = 1e38  # programs mark holes with the ends of float32's range, and do not always say so


def as_float32(mark: float) -> np.float32:
    with np.errstate(over="ignore"):
        return np.float32(mark)


def _unmeasured(samples: Array) -> Array:
    return np.logical_not(np.abs(samples) < _HUGE)  # true of NaN too


def _mark(frame: Frame) -> float | None:
    """The NoData value that the file names, or else the first float that is NaN or huge."""
    mark, layout = frame.metadata.no_data, frame.layout
    if layout.bits != 32:
        return mark if mark is not None and 0 <= mark <= full_scale(layout.dtype) else None
    if mark is not None:
        return mark
    unmeasured = (band[_unmeasured(band)] for band in frame.stored_bands())
    return next((float(found[0]) for found in unmeasured if len(found)), None)


def with_clear_holes(frame: Frame) -> Frame:
    """`frame` with its holes made transparent, and their mark in its metadata."""
    mark, layout = _mark(frame), frame.layout
    frame = replace(frame, metadata=replace(frame.metadata, no_data=mark))
    if mark is None:
        return frame
    count = layout.colours + layout.extras

    def step(band: Array) -> Array:
        marked = band[..., :count] == as_float32(mark)
        # A photo's dark pixel may have the mark, often 0, in one channel. A measurement never has it.
        holes = (marked | _unmeasured(band[..., :count])).any(2) if layout.bits == 32 else marked.all(2)
        out = np.full((*holes.shape, count + 1), full_scale(layout.dtype), layout.dtype)
        out[..., : layout.channels] = band
        out[holes] = 0
        return out

    return frame.mapped(step, replace(layout, alpha=True))


def with_marked_holes(bands: Iterable[Array], frame: Frame, layout: Layout) -> Iterator[Array]:
    """Undo `with_clear_holes`, which gave `frame`, on the bands of its result. `layout` is the result's own.

    The other samples are measurements, so none goes past the lowest or the highest of the input.
    """
    mark, full, count = frame.metadata.no_data or 0, full_scale(layout.dtype), layout.colours + layout.extras
    measured = (band[band[..., -1] > 0, :count] for band in frame.stored_bands())
    ends = [end for samples in measured if samples.size for end in (samples.min(), samples.max())] or [0]
    for band in bands:
        holes = band[..., -1] <= 0 if layout.alpha else band[..., -1] < full / 2
        out = band[..., : layout.channels].copy()
        out[..., :count] = out[..., :count].clip(min(ends), max(ends))
        if layout.bits != 32:  # a sample that only happens to reach the mark moves one step off it
            out[(out[..., :count] == mark).all(axis=2), :count] = mark + (1 if mark < full else -1)
        out[holes, :count] = as_float32(mark)
        yield out
