"""Chains of the damage that worn pictures have been through, from none at all to ruinous."""

from io import BytesIO
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image

from picosr.data.degrade import YCBCR, compress
from picosr.data.sources.codecs import through_video, to_planes
from picosr.data.sources.levels import Field, noise_traits, outlasting
from picosr.data.sources.mixtures import jpeg_trait, pick
from picosr.data.sources.optics import ALIASED, filtered, from_light, rounded, sharpened, to_light
from picosr.models.model import LUMA, Pixels
from picosr.models.source import Traits

CLEAN, _SAVED_ONCE = 0.16, 0.2  # The shares of pictures with no damage, and with compression alone.
_FILTERS = {"bicubic": 36, "box": 30, "lanczos": 14, "bilinear": 8, ALIASED: 7, "light": 5}
_FORMATS = {"jpeg": 62, "jpeg444": 12, "webp": 8, "h264-repeatable": 11, "hevc": 2, "vp9": 2, "mpeg2": 3}
_CODEC_LEVELS = {"h264-repeatable": (18, 38), "hevc": (20, 38), "vp9": (26, 58), "mpeg2": (3, 18)}
_LEAST_FRAME = 80  # x265 corrupts the heap on narrower frames.
_ENLARGERS = Image.Resampling.BICUBIC, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS


class Worn(NamedTuple):
    truth: Pixels
    small: Pixels
    traits: Traits


def _noise(image: Pixels, severity: float, grey: bool, rng: Generator) -> Field:
    """White noise or grain for an RGB image."""
    sigma, is_grain = rng.uniform(0.7, 2.5 + 13 * severity), rng.random() < 0.55
    if rng.random() < 0.4 * severity:  # A network that seldom sees strong noise draws it as worms.
        sigma = rng.uniform(8, 20)
    tint = 0 if grey or rng.random() < 0.25 else rng.uniform(0.3, 1.6)
    field = rng.standard_normal((*image.shape[:2], 3 if tint else 1), np.float32)
    luma, colour = (field @ LUMA)[..., None] if tint else field, field
    if is_grain:
        fine = rng.uniform(0.45, 1.25)
        coarse = fine * rng.uniform(1, 2.2)
        luma, colour = filtered(luma, sigmas=(fine, fine)), filtered(field, sigmas=(coarse, coarse))
    noise = luma * np.float32(sigma / luma.std())
    if tint:
        noise = noise + (colour - (colour @ LUMA)[..., None]) * np.float32(1.5 * tint * sigma / colour.std())
    if rng.random() < 0.2:  # A sensor's noise follows the light, and a print's fades towards white.
        noise = noise * (1 + np.float32(rng.uniform(-0.8, 0.8) / 255) * (image[..., 1:2] - np.float32(128)))
    return np.broadcast_to(noise, image.shape).astype(np.float32)


def _through_codec(image: Pixels, codec: str, severity: float, rng: Generator) -> Pixels:
    """The image as a frame of a short pan, which the codec predicts from the frames before it."""
    height, width = image.shape[:2]
    padding = [(0, max(-side % 16, _LEAST_FRAME - side)) for side in (height, width)]
    planes, (down, across) = to_planes(np.pad(image, [*padding, (0, 0)], "edge")), rng.normal(0, 0.8, 2)
    low, high = _CODEC_LEVELS[codec]
    frames = [
        planes._replace(y=rounded(filtered(planes.y[..., None], offsets=(n * down, n * across))[..., 0]))
        for n in range(-int(rng.integers(3)), 0)
    ]
    y, *chroma = through_video([*frames, planes], codec, round(low + (high - low) * severity))[-1]
    full = [np.asarray(Image.fromarray(c).resize(y.shape[::-1], Image.Resampling.BICUBIC)) for c in chroma]
    centred = np.dstack([y, *full]) - np.array([16, 128, 128], np.float32)
    return rounded(centred @ np.linalg.inv(YCBCR).T)[:height, :width]


def saved(image: Pixels, severity: float, video: bool, rng: Generator) -> tuple[Pixels, int, int]:
    """The image after a trip through a file, and the `jpeg` and `codec` traits that this leaves."""
    format, severity = pick(_FORMATS, rng), severity * rng.uniform(0.3, 1)
    quality = round(96 - 84 * severity)
    if format == "jpeg444":
        Image.fromarray(image).save(file := BytesIO(), "jpeg", quality=quality, subsampling="4:4:4")
        return np.asarray(Image.open(file)), jpeg_trait(quality), 0
    if format == "jpeg":
        return compress(image, quality), jpeg_trait(quality), 0
    is_webp = format == "webp" or not video
    after = compress(image, quality, "webp") if is_webp else _through_codec(image, format, severity, rng)
    return after, 0, round(50 + 140 * severity)


def _shrunk(picture: Pixels, scale: int, filter: str, sigmas: tuple[float, float] = (0, 0)) -> Pixels:
    if filter == "light":
        return rounded(from_light(filtered(to_light(picture), scale, "box", sigmas)))
    return rounded(filtered(picture, scale, filter, sigmas))


def wear(
    picture: Pixels,
    scale: int,
    rng: Generator,
    *,
    video: bool = True,
    grey: bool = False,
    halve: bool = True,
    clean: float = CLEAN,
) -> Worn:
    """Shrink an RGB picture by `scale`, and damage it. A `grey` picture gets no noise in its colours.

    The full chain is blur, a first life as a smaller file, sharpening, noise and compression. Each step may
    be missing, and one severity bounds them all. At scale 1 the picture is halved first, and that is the
    truth, unless `halve` is false. `clean` is the chance of no damage at all.
    """
    factor = max(1 + halve, scale)
    choice, filter = rng.random(), pick(_FILTERS, rng) if factor > 1 else "bicubic"
    is_worn, severity = choice > clean + _SAVED_ONCE, rng.random()
    blur = rng.uniform(0.15, 0.5 + 0.85 * severity) if is_worn and rng.random() < 0.7 else 0
    stretch = rng.lognormal(0, 0.08)
    small = _shrunk(picture, factor, filter, (factor * blur * stretch, factor * blur / stretch))
    truth = picture if scale > 1 else _shrunk(picture, factor, filter) if blur else small
    variance = blur**2 + 0.35**2 * (filter == "bilinear" and scale > 1)
    lift, jpeg, codec = 35.0 * (filter == "lanczos"), 0, 0
    noises: list[Field] = []

    if is_worn and rng.random() < 0.35:
        zoom, size = 1 + rng.uniform(0.05, 1.4 * severity + 0.1), small.shape[1::-1]
        earlier = np.asarray(Image.fromarray(small).resize([round(side / zoom) for side in size]))
        if rng.random() < 0.4:
            noises.append(_noise(earlier, 0.6 * severity, grey, rng))
            earlier = rounded(earlier + noises[0])
        if rng.random() < 0.7:  # Resizing moves the blocks off their grid, so they look like a codec's marks.
            earlier, *marks = saved(earlier, severity, video, rng)
            codec = sum(marks)
        enlarger = _ENLARGERS[rng.integers(len(_ENLARGERS))]
        small = np.asarray(Image.fromarray(earlier).resize(size, enlarger))
        left = (Image.fromarray(rounded(outlasting(noise, codec) + 128)) for noise in noises)
        noises = [np.asarray(noise.resize(size, enlarger), np.float32) - 128 for noise in left]
        variance += 0.14 * (zoom**2 - 1)
    if rng.random() < (0.18 if is_worn else 0.04):
        percent = int(rng.integers(30, 130))
        small, lift = sharpened(small, rng.uniform(0.7, 1.6) + sqrt(variance), percent), lift + 1.8 * percent
    if is_worn and rng.random() < 0.6:
        noises.append(_noise(small, severity, grey, rng))
        small = rounded(small + noises[-1])
    later = 0
    if choice > clean and (not is_worn or rng.random() < 0.75):
        small, jpeg, later = saved(small, severity, video, rng)
        codec = max(codec, later)

    crisp = max(0, 1 - 2 * sqrt(variance))  # Blur hides which filter did the shrinking.
    aliasing = crisp * {"box": 80, "light": 80, ALIASED: 200}.get(filter, 0)
    light = crisp * 100 * (filter == "light")
    optics = (min(255, round(value)) for value in (128 * sqrt(variance), aliasing, lift, light))
    levels = noise_traits(outlasting(np.sum(noises, 0), max(jpeg, later))) if noises else {}
    return Worn(truth, small, Traits(*optics)._replace(jpeg=min(255, jpeg), codec=min(255, codec), **levels))
