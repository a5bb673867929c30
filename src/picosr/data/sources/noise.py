"""The noise of cameras, of film and of the papers, as it is before and after a picture is saved."""

from copy import deepcopy
from math import exp, log
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from picosr.data.sources.levels import Field, noise_traits
from picosr.data.sources.mixtures import pick
from picosr.data.sources.optics import filtered, from_light, rounded, to_light
from picosr.data.sources.wear import saved
from picosr.models.model import LUMA, Pixels

KINDS = {"white": 40, "camera": 38, "film": 14, "grey": 8}
"""How often each kind of noise is drawn."""

_SAVED = {"white": 0.15, "camera": 0.6, "film": 0.5, "grey": 0.3}  # How often each is then compressed.


class Noisy(NamedTuple):
    truth: Pixels
    """The picture without its noise. A camera's is softened, as a camera's own pixels are."""
    pixels: Pixels
    traits: dict[str, int]
    """The traits of noise and of compression, by name."""


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return exp(rng.uniform(log(low), log(high)))


def _blurred(field: Field, sigma: float) -> Field:
    return filtered(field, sigmas=(sigma, sigma))


def _reshaped(field: Field, blurs: tuple[float, float], gains: tuple[float, float]) -> Field:
    """RGB noise whose grey part and whose colour part are each blurred and amplified."""
    grey: Field = (field @ LUMA).astype(np.float32)[..., None]
    colour: Field = np.subtract(field, grey)
    shaped: Field = np.add(
        _blurred(grey, blurs[0]) * float(gains[0]), _blurred(colour, blurs[1]) * float(gains[1])
    )
    return shaped


def _camera(truth: Pixels, rng: Generator) -> Field:
    """Shot and read noise in linear light, through a mosaic and a camera's own smoothing."""
    light, electrons = to_light(truth), _log_uniform(150, 5000, rng)
    gains = np.array([rng.uniform(1.3, 2.4), 1, rng.uniform(1.3, 2.4)], np.float32) / np.float32(electrons)
    spread = np.sqrt(light * gains + np.square(np.float32(rng.uniform(0.5, 3)) * gains))
    sensed, field = rng.standard_normal(truth.shape[:2], np.float32), np.zeros_like(light)
    for row, column, colour, weight in (0, 0, 0, 4), (0, 1, 1, 2), (1, 0, 1, 2), (1, 1, 2, 4):
        field[row::2, column::2, colour] = weight * sensed[row::2, column::2]
    # The blur of the colour part also stands for demosaicing, and so has a floor.
    blurs = rng.uniform(0.4, 1.15), _log_uniform(0.8, 3, rng)
    shaped = _reshaped(
        field * spread, blurs, (rng.uniform(1, 2.2) * blurs[0], rng.uniform(0.5, 1.5) * blurs[1])
    )
    toe = np.float32(0.004)  # A camera's curve is straight near black, where a power would be vertical.
    return from_light(light + toe + shaped) - from_light(light + toe)


def _film(truth: Pixels, rng: Generator) -> Field:
    """Grain that is mostly grey, and often weakest in the shadows and the highlights."""
    fine, tint = rng.uniform(0.4, 1.3), (rng.random() < 0.65) * rng.uniform(0.2, 1.2)
    coarse = fine * rng.uniform(1, 2)
    field = _reshaped(rng.standard_normal(truth.shape, np.float32), (fine, coarse), (1, tint * coarse / fine))
    field *= np.float32(_log_uniform(2.5, 22, rng) / (field @ LUMA).std())
    from_middle = truth[..., 1:2] / np.float32(128) - 1
    field *= 1 - np.float32(rng.uniform(-0.3, 0.7)) * from_middle**2
    return field


def _field(truth: Pixels, kind: str, rng: Generator) -> Field:
    if kind in ("camera", "film"):
        return (_camera if kind == "camera" else _film)(truth, rng)
    if kind == "grey":
        field = rng.standard_normal((*truth.shape[:2], 1), np.float32).repeat(3, 2)
        return np.float32(_log_uniform(2.5, 45, rng)) * field
    sigma = rng.uniform(10, 56) if rng.random() < 0.65 else _log_uniform(3, 20, rng)
    return np.float32(sigma) * rng.standard_normal(truth.shape, np.float32)


def add_noise(picture: Pixels, rng: Generator, *, kind: str | None = None, video: bool = True) -> Noisy:
    """Give an RGB picture noise of one of `KINDS`, and perhaps compress it. Without `video`, WebP stands in
    for the codecs. The traits are those of the noise that outlasts the compression."""
    kind = kind or pick(KINDS, rng)
    softness = rng.uniform(0, 1.3) * (kind == "camera" or (kind == "film" and rng.random() < 0.5))
    truth = rounded(_blurred(picture.astype(np.float32), softness)) if softness > 0.3 else picture
    field = _field(truth, kind, rng)
    pixels = rounded(truth + field)
    if rng.random() >= _SAVED[kind]:
        return Noisy(truth, pixels, noise_traits(field))
    severity = rng.uniform(0, 0.25) if kind == "camera" and rng.random() < 0.6 else rng.uniform(0, 0.8)
    alone, *_ = saved(rounded(field + 128), severity, video, deepcopy(rng))
    pixels, jpeg, codec = saved(pixels, severity, video, rng)
    return Noisy(truth, pixels, {**noise_traits(alone - np.float32(128)), "jpeg": jpeg, "codec": codec})
