"""Random mixtures of what happens to real pictures, at any strength, each with its true traits."""

from dataclasses import dataclass, replace
from math import exp, log, pi, sqrt

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.degrade import compress
from picosr.data.sources.codecs import Planes, through_video, to_planes
from picosr.data.sources.levels import Field, noise_traits, outlasting
from picosr.data.sources.optics import ALIASED, filtered, from_light, rounded, sharpened, to_light
from picosr.models.model import LUMA, Pixels, Ratio
from picosr.models.source import Traits

_FRAMES = 6

# How often each is drawn. At scale 1 nothing is shrunk, and a picture has more to lose.
_SHRINKS = {
    "bicubic": 36, "box": 9, "light": 8, "lanczos": 7, "bilinear": 6, ALIASED: 9, "sharpened": 12, "soft": 13
}  # fmt: skip
_SAME_SIZE = {"bicubic": 78, "soft": 22}
_DAMAGE = {"none": 50, "noise": 14, "jpeg": 16, "webp": 6, "video": 14}
_SAME_SIZE_DAMAGE = {"none": 18, "noise": 42, "jpeg": 25, "webp": 4, "video": 11}
_NOISES = {"white": 60, "grey": 10, "shot": 10, "grain": 20}
_CODECS = {"h264-repeatable": 60, "hevc": 11, "vp9": 11, "av1": 7, "mpeg2": 11}
_LEVELS = {"h264-repeatable": (16, 38), "hevc": (18, 38), "vp9": (22, 56), "av1": (24, 58), "mpeg2": (2, 16)}


def _trait(value: float) -> int:
    return min(255, round(value))


def jpeg_trait(quality: int) -> int:
    """In proportion to the root of the quantiser's steps: 250 at quality 10, 112 at 50 and 50 at 90."""
    return _trait(11.2 * sqrt(5000 / quality if quality < 50 else 200 - 2 * quality))


@dataclass(frozen=True)
class Mixture:
    """One picture and its truth, both in RGB or both as video."""

    truth: Pixels | Planes
    small: Pixels | Planes
    traits: Traits
    clean: Pixels
    """`small` in RGB, before noise and compression."""


def pick(odds: dict[str, int], rng: Generator) -> str:
    return list(odds)[np.searchsorted(np.cumsum(list(odds.values())), rng.random() * sum(odds.values()))]


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return exp(rng.uniform(log(low), log(high)))


@dataclass(frozen=True)
class _Optics:
    filter: str = "bicubic"
    sigmas: tuple[float, float] = (0, 0)
    light: bool = False
    mask: tuple[float, int] | None = None

    def shrink(self, frame: Pixels, scale: Ratio, offsets: tuple[float, float] = (0, 0)) -> Pixels:
        small = filtered(to_light(frame) if self.light else frame, scale, self.filter, self.sigmas, offsets)
        pixels = rounded(from_light(small) if self.light else small)
        return sharpened(pixels, *self.mask) if self.mask else pixels

    def traits(self, scale: Ratio) -> Traits:
        sigma = sqrt(np.square(self.sigmas).mean() / scale**2 + 0.35**2 * (self.filter == "bilinear"))
        radius, percent = self.mask or (0, 0)
        lift = 2.8 * percent * (1 - exp(-(pi**2) * radius**2 / 8))  # at half the highest frequency
        aliasing = {"box": 80, ALIASED: 200}.get(self.filter, 0)
        return Traits(
            _trait(128 * sigma), aliasing, _trait(lift + 35 * (self.filter == "lanczos")), 100 * self.light
        )


def _draw_optics(kind: str, scale: Ratio, rng: Generator) -> _Optics:
    if kind == "light":
        return _Optics("box" if rng.random() < 0.75 else "bicubic", light=True)
    if kind == "sharpened":
        filter = pick({"bicubic": 6, "lanczos": 2, "box": 1}, rng)
        return _Optics(filter, mask=(rng.uniform(0.6, 1.5), int(rng.integers(25, 110))))
    if kind == "soft":
        sigma, stretch = scale * rng.triangular(0.3, 0.6, 1.6 if scale == 1 else 1.15), rng.normal(1, 0.05)
        return _Optics(sigmas=(sigma * stretch, sigma / stretch), light=rng.random() < 0.1)
    return _Optics(kind)


def draw_shrink(truth: Pixels, rng: Generator) -> tuple[Pixels, Traits]:
    """An RGB picture, halved in any way, with nothing else done to it."""
    optics = _draw_optics(pick(_SHRINKS | {"bicubic": 20, ALIASED: 18}, rng), 2, rng)
    return optics.shrink(truth, 2), optics.traits(2)


def _noise(clean: Pixels, kind: str, sigma: float, rng: Generator) -> NDArray[np.float32]:
    """`sigma` is that of each channel. Grain is that of film or of a demosaiced sensor: partly grey."""
    field = rng.standard_normal(clean.shape, np.float32)
    if kind == "grey":
        field = 0.67 * field[..., :1].repeat(3, 2)
    elif kind == "shot":
        field *= np.sqrt(clean / np.float32(170) + np.float32(0.25))
    elif kind == "grain":
        fine, coarse = rng.uniform(0.45, 0.9), rng.uniform(0.6, 2)
        grey, colour = filtered(field[..., :1], sigmas=(fine, fine)), filtered(field, sigmas=(coarse, coarse))
        colour -= (colour @ LUMA)[..., None]
        field = 0.67 * grey / grey.std() + rng.uniform(0, 1) * colour / colour.std()
    return (sigma * field).astype(np.float32)


def _codec_trait(before: NDArray[np.floating], after: NDArray[np.floating]) -> int:
    """60 times the root of the error that a codec leaves in luma's busier blocks."""
    rows, columns = (side // 8 for side in before.shape)
    errors = np.square(after - before)[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).mean((1, 3))
    return _trait(60 * np.quantile(errors, 0.85) ** 0.25)


def _with_noise(traits: Traits, field: Field | None) -> Traits:
    if field is None:
        return traits
    return traits._replace(**noise_traits(outlasting(field, max(traits.jpeg, traits.codec))))


def draw_mixture(clip: Pixels, scale: Ratio, rng: Generator, *, video: bool = True) -> Mixture:
    """Degrade a frame of `clip`, which is F x H x W x 3 with sides that are multiples of twice the scale.

    A codec gets a slow pan over a clip of one frame. Without `video`, WebP stands in for the codecs.
    """
    damage = pick(_DAMAGE if scale > 1 else _SAME_SIZE_DAMAGE, rng)
    plain = rng.random() < (0 if damage == "none" else 0.78 if (damage, scale) == ("noise", 1) else 0.55)
    shrinks = _SHRINKS if scale > 1 else _SAME_SIZE
    if damage == "none" and scale == 1:
        shrinks = dict.fromkeys(shrinks, 1)
    optics = _draw_optics("bicubic" if plain else pick(shrinks, rng), scale, rng)
    traits, shown = optics.traits(scale), int(rng.integers(_FRAMES))
    truth = clip[shown % len(clip)]
    small = clean = optics.shrink(truth, scale)

    kind, sigma = pick(_NOISES, rng), 0.0
    if damage == "noise":
        strong = scale == 1 and kind == "white" and rng.random() < 0.75
        sigma = rng.uniform(8, 56) if strong else _log_uniform(2, 24 if scale == 1 else 18, rng)
    elif damage != "none" and rng.random() < 0.15:
        sigma = _log_uniform(2, 14, rng)
    field = _noise(clean, kind, sigma, rng) if sigma else None
    if field is not None:
        small = rounded(clean + field)

    if damage == "jpeg":
        steps = _log_uniform(8, 260, rng) if scale > 1 else 560 * rng.uniform(0.12, 1) ** 2
        quality = round(5000 / steps if steps > 100 else 100 - steps / 2)
        small, traits = compress(small, quality), traits._replace(jpeg=jpeg_trait(quality))
    elif damage == "webp" or (damage == "video" and not video):
        before, small = small, compress(small, int(rng.triangular(25, 80, 96)), "webp")
        traits = traits._replace(codec=_codec_trait(before @ LUMA, small @ LUMA))
    elif damage == "video":
        speed = rng.normal(0, 0.5 * scale, 2) * (len(clip) == 1)
        steady = replace(optics, filter="bicubic") if optics.filter == "box" else optics
        frames = []
        for number in range(_FRAMES):
            moved = (number - shown) * speed
            other = (optics if len(clip) > 1 else steady).shrink(
                clip[number % len(clip)], scale, tuple(moved)
            )
            noisy = rounded(other + _noise(other, kind, sigma, rng)) if sigma else other
            frames.append(to_planes(small if number == shown else noisy))
        codec = pick(_CODECS, rng)
        level = int(rng.integers(*_LEVELS[codec], endpoint=True))
        planes = through_video(frames, codec, level)[shown]
        trait = _codec_trait(frames[shown].y.astype(np.float32), planes.y.astype(np.float32))
        return Mixture(to_planes(truth), planes, _with_noise(traits._replace(codec=trait), field), clean)
    return Mixture(truth, small, _with_noise(traits, field), clean)
