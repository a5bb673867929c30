"""The field suite: fixed ways to make a small picture or clip from ground truth, as users' files are made."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from picosr.data.degrade import compress, crop_to_multiple, shrink
from picosr.data.sources.codecs import Planes, through_video, to_planes
from picosr.data.sources.optics import ALIASED, filtered, from_light, rounded, sharpened, to_light
from picosr.errors import UsageError
from picosr.models.model import Pixels

_FRAMES, _CLIP_SIZE = 12, (704, 448)


def resized(filter: Image.Resampling, truth: Pixels, scale: int) -> Pixels:
    height, width = truth.shape[:2]
    return np.asarray(Image.fromarray(truth).resize((width // scale, height // scale), filter))


def seeded_by(picture: Pixels) -> np.random.Generator:
    """Noise is seeded by the picture, so that patches differ and a picture's score does not."""
    return np.random.default_rng(int(picture.sum(dtype=np.int64)))


def noisy(small: Pixels, sigma: float) -> Pixels:
    return rounded(small + seeded_by(small).normal(0, sigma, small.shape))


def _lossy(format: str, quality: int, truth: Pixels, scale: int) -> Pixels:
    return compress(shrink(truth, scale), quality, format)


LOSSY = {"jpeg-50": ("jpeg", 50), "jpeg-75": ("jpeg", 75), "jpeg-90": ("jpeg", 90), "webp-80": ("webp", 80)}

STILLS: dict[str, Callable[[Pixels, int], Pixels]] = {
    "bicubic": shrink,
    "box": partial(resized, Image.Resampling.BOX),
    "bilinear": partial(resized, Image.Resampling.BILINEAR),
    "lanczos": partial(resized, Image.Resampling.LANCZOS),
    "linear-light": lambda truth, scale: rounded(from_light(filtered(to_light(truth), scale, "box"))),
    "aliased": lambda truth, scale: rounded(filtered(truth, scale, ALIASED)),
    "sharpened": lambda truth, scale: sharpened(shrink(truth, scale), 1, 60),
    "soft": lambda truth, scale: shrink(rounded(filtered(truth, sigmas=(1.3, 1.3))), scale),
    "noise": lambda truth, scale: noisy(shrink(truth, scale), 8),
    **{name: partial(_lossy, *coding) for name, coding in LOSSY.items()},
}

CLIPS = {f"h264-{crf}": crf for crf in (18, 23, 28, 33)}
ROWS = (*STILLS, *CLIPS)


def check_row(name: str, rows: Collection[str] = ROWS) -> str:
    if name not in rows:
        raise UsageError(f"unknown degradation '{name}'; choose from {', '.join(rows)}")
    return name


def degrade_still(truth: Pixels, name: str, scale: int) -> Pixels:
    """An RGB or grey picture, cropped to a multiple of `scale` and made small by one of `STILLS`."""
    check_row(name, STILLS)
    truth = crop_to_multiple(truth, scale)
    if truth.ndim == 3:
        return STILLS[name](truth, scale)
    return STILLS[name](np.dstack([truth] * 3), scale)[..., 1].copy()


@dataclass(frozen=True)
class StillRow:
    """One of `STILLS`, as what makes a protocol's inputs."""

    label: str

    def __post_init__(self) -> None:
        check_row(self.label, STILLS)

    def degrade(self, truth: Pixels, scale: int) -> Pixels:
        return degrade_still(truth, self.label, scale)


def clip_size(picture: Pixels, scale: int) -> tuple[int, int]:
    """The width and height of a clip that fits in the picture, and that stays 4:2:0 when it is shrunk."""
    width, height = (
        min(n, most) // (2 * scale) * 2 * scale
        for n, most in zip(picture.shape[1::-1], _CLIP_SIZE, strict=True)
    )
    return width, height


def pan(picture: Pixels, size: tuple[int, int] = _CLIP_SIZE) -> list[Planes]:
    """A slow pan and zoom over an RGB or grey picture, as frames of `size`, which is a width and a height.

    The window starts at the frame's size, or as near as the picture allows, and closes in by 0.2% a frame
    while it moves 1.3 pixels across and 0.7 down.
    """
    image, (width, height) = Image.fromarray(picture).convert("RGB"), size
    first = min(1, image.width / (width + 1.3 * _FRAMES), image.height / (height + 0.7 * _FRAMES))
    frames = []
    for number in range(_FRAMES):
        left, top, zoom = 1.3 * first * number, 0.7 * first * number, first * (1 - 0.002 * number)
        window = (left, top, left + zoom * width, top + zoom * height)
        frames.append(to_planes(np.asarray(image.resize(size, Image.Resampling.LANCZOS, window))))
    return frames


def shrunk_frames(frames: list[Planes], scale: int) -> list[Planes]:
    return [Planes(*(resized(Image.Resampling.BICUBIC, p, scale) for p in planes)) for planes in frames]


def degrade_clip(frames: list[Planes], name: str, scale: int) -> list[Planes]:
    """Frames whose sides are multiples of twice the scale, made small by one of `CLIPS`."""
    return through_video(shrunk_frames(frames, scale), "h264", CLIPS[check_row(name, CLIPS)])


def training_pair(picture: Pixels, name: str, scale: int) -> tuple[Pixels, Pixels]:
    """An RGB truth and its input, by any row. A clip gives the luma of one of its frames, as grey."""
    if name not in CLIPS:
        return picture, degrade_still(picture, name, scale)
    frames = pan(picture, clip_size(picture, scale))
    shown = int(picture.sum(dtype=np.int64)) % _FRAMES  # so that a set holds every kind of frame
    return np.dstack([frames[shown].y] * 3), np.dstack([degrade_clip(frames, name, scale)[shown].y] * 3)
