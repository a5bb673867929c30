"""The looks suite's four sources, from clean to ruined. They score models, and are too few to train on."""

from collections.abc import Callable

from PIL import Image

from picosr.data.degrade import compress, crop_to_multiple
from picosr.data.sources.field import check_row, noisy, resized, seeded_by
from picosr.data.sources.optics import filtered, rounded
from picosr.models.model import Pixels


def _softly_shrunk(truth: Pixels, scale: int, blur: float) -> Pixels:
    """`blur` is the sigma of a Gaussian, in pixels of the small picture."""
    return resized(Image.Resampling.BICUBIC, rounded(filtered(truth, sigmas=(blur * scale,) * 2)), scale)


def _grainy(small: Pixels) -> Pixels:
    """The grain is white noise in each channel plus as much common to all, blurred and scaled to sigma 9."""
    rng = seeded_by(small)
    white = rng.normal(size=small.shape) + rng.normal(size=(*small.shape[:2], 1))
    grain = filtered(white, sigmas=(0.8, 0.8))
    return rounded(small + grain * (9 / grain.std()))


LOOKS: dict[str, Callable[[Pixels, int], Pixels]] = {
    "clean": lambda truth, scale: resized(Image.Resampling.BOX, truth, scale),
    "web": lambda truth, scale: compress(resized(Image.Resampling.BICUBIC, truth, scale), 80),
    "worn": lambda truth, scale: compress(noisy(_softly_shrunk(truth, scale, 0.4), 4), 60),
    "old": lambda truth, scale: compress(_grainy(_softly_shrunk(truth, scale, 0.6)), 75),
}


def degrade_look(truth: Pixels, name: str, scale: int) -> Pixels:
    """An RGB picture, cropped to a multiple of `scale` and made small by one of `LOOKS`."""
    return LOOKS[check_row(name, LOOKS)](crop_to_multiple(truth, scale), scale)
