"""Changing how samples are stored, without changing what they show."""

from typing import Any

import numpy as np

from picosr.pipeline.steps import Array


def full_scale(dtype: np.dtype[Any]) -> int:
    """The sample that stands for white, or for opaque."""
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def stored_as(values: Array, dtype: np.dtype[Any]) -> Array:
    """`values`, which are on the scale of `dtype`, rounded and clipped if that holds whole numbers."""
    if dtype.kind != "f":
        values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype, copy=False)


def rescaled(samples: Array, black: float, white: float, dtype: np.dtype[Any]) -> Array:
    """`samples` from `black` to `white`, stretched over the whole range of `dtype`."""
    if samples.dtype == dtype and (black, white) == (0, full_scale(dtype)):
        return samples
    return stored_as((samples - np.float32(black)) * np.float32(full_scale(dtype) / (white - black)), dtype)


def widened(samples: Array, bits: int) -> Array:
    """Samples of `bits` bits as 8-bit or 16-bit ones. They are scaled, not shifted, so white stays white."""
    return rescaled(samples, 0, 2**bits - 1, np.dtype("u1" if bits <= 8 else "u2"))


def full_range(pixels: Array, colours: int, bits: int) -> Array:
    """Stretch colours that were widened from the limited range of `bits` bits, which at 8 is 16 to 235."""
    step = 2 ** (bits - 8) * full_scale(pixels.dtype) / (2**bits - 1)
    return np.dstack(
        [rescaled(pixels[..., :colours], 16 * step, 235 * step, pixels.dtype), pixels[..., colours:]]
    )


def unpremultiplied(pixels: Array) -> Array:
    """`pixels` whose colours are multiplied by their last channel, with that divided out."""
    alpha = pixels[..., -1:] / np.float32(full_scale(pixels.dtype))
    colour = pixels[..., :-1] / np.where(alpha > 0, alpha, np.float32(1))
    return np.dstack([stored_as(colour, pixels.dtype), pixels[..., -1:]])
