"""960x540 pictures of each kind, since a table network's time depends on how much detail they hold."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from timing import mirrored

from picosr.media import list_images, read_pixels
from picosr.models.model import Pixels

WIDTH, HEIGHT = 960, 540
_TILE = 240


def fitted(pixels: Pixels, size: tuple[int, int] = (WIDTH, HEIGHT)) -> Pixels:
    return np.asarray(ImageOps.fit(Image.fromarray(pixels).convert("RGB"), size, Image.Resampling.LANCZOS))


def kodak(test: Path, numbers: tuple[int, ...] = (2, 8, 14, 20)) -> list[Pixels]:
    """These of Kodak's pictures, resized by Lanczos."""
    paths = list_images(test / "Kodak")
    pictures = (Image.fromarray(read_pixels(paths[number - 1])) for number in numbers)
    return [np.asarray(picture.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)) for picture in pictures]


def clips(test: Path) -> list[Pixels]:
    """The first frame of each clip, mirrored out to size."""
    folders = sorted(path for path in (test / "Clips").iterdir() if path.is_dir())
    return [mirrored(read_pixels(list_images(folder)[0]), WIDTH, HEIGHT) for folder in folders]


def smooth_photos(train: Path) -> list[Pixels]:
    """Every other wide photo of `open`, at about its own size."""
    read = map(read_pixels, list_images(train / "open"))
    return [fitted(pixels) for pixels in read if pixels.shape[1] >= WIDTH][::2]


def line_art(train: Path, count: int = 4) -> list[Pixels]:
    """Sheets of twelve drawings each."""
    paths = list_images(train / "art")
    tiles = np.array([fitted(read_pixels(path), (_TILE, _TILE)) for path in paths[::4][: 12 * count]])
    sheets = tiles.reshape(3, 4, count, _TILE, _TILE, 3).transpose(2, 0, 3, 1, 4, 5)
    return [mirrored(sheet.reshape(3 * _TILE, WIDTH, 3), WIDTH, HEIGHT) for sheet in sheets]


def noise() -> list[Pixels]:
    """The worst case: the denoiser runs too, and few pixels take an exit."""
    return [np.random.default_rng(0).integers(256, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)]
