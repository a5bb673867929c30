"""Samples with more digits than the 32-bit floats in which they are enlarged, such as counts and heights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from picosr.media.outcome import Note
from picosr.media.still.frame import Frame
from picosr.pipeline.steps import Array

_EXACT = 2**24  # a 32-bit float holds every whole number up to this
_FAR = 256  # times their spread from zero, at which samples all look alike to an 8-bit model


def near_zero(frame: Frame, note: Note) -> tuple[Frame, Callable[[Array], Array] | None]:
    """`frame`, stretched over 0 to 1 if its samples lie far from zero, and then the step that undoes that."""
    if not frame.exact:
        return frame, None
    mark, exact = frame.metadata.no_data, replace(frame, read=frame.exact)

    def measured(band: Array) -> Array:
        return band.astype(np.float64) if mark is None else np.where(band == mark, np.nan, band)

    finite = (band[np.abs(band) < 1e38] for band in map(measured, exact.stored_bands()))
    ends = [float(end) for samples in finite if samples.size for end in (samples.min(), samples.max())] or [0]
    low, spread, most = min(ends), max(ends) - min(ends) or 1, max(map(abs, ends))
    is_far = most > max(1, min(_FAR * spread, max(_EXACT, 2 * spread)))
    if (spread if is_far else most) > _EXACT or np.dtype(frame.metadata.sample_type).kind == "f":
        note(f"its {frame.metadata.sample_type} samples are enlarged with 7 digits of their range")
    if not is_far:
        return frame, None

    def stretched(band: Array) -> Array:
        with np.errstate(over="ignore"):
            return ((measured(band) - low) / spread).astype(np.float32)

    def restored(band: Array) -> Array:
        values = band.astype(np.float64) * spread + low
        return values if mark is None else np.where(np.isnan(band), mark, values)

    metadata = replace(frame.metadata, no_data=None if mark is None else np.nan)
    return replace(exact.mapped(stretched, frame.layout), metadata=metadata), restored
