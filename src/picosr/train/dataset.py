"""The images of a run: real and synthetic ones to train on, and a few set aside for validation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from picosr.data.datasets import is_for_scoring
from picosr.data.patches import Patches
from picosr.data.synthetic import synthetic_images
from picosr.errors import InputError
from picosr.media import list_images, read_pixels
from picosr.models.model import Pixels
from picosr.train.checkpoint import Run
from picosr.train.recipe import Recipe

_SYNTHETIC_IMAGES = 240
_VALIDATION_IMAGES = 4
_VALIDATION_SIDE = 384


@dataclass(frozen=True)
class TrainingSet:
    patches: Patches
    validation: Sequence[Pixels]


def _read_folder(folder: Path, size: int, note: Callable[[str], None]) -> list[Pixels]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; --data takes a folder of images")
    images = []
    paths = list_images(folder, recursive=True)
    truths = [path for path in paths if not is_for_scoring(path.relative_to(folder))]
    if len(truths) < len(paths):
        note(f"{folder}: passed over {len(paths) - len(truths)} shrunk (LR) or validation images")
    for path in truths:
        pixels = read_pixels(path)
        if min(pixels.shape[:2]) < size:
            note(f"{path}: passed over, since a patch needs {size}x{size} pixels")
        else:
            images.append(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))
    if not images:
        raise InputError(f"{folder}: holds no image of at least {size}x{size} pixels")
    return images


def _copies(image: Pixels, recipe: Recipe, rng: Generator) -> Iterator[Pixels]:
    for zoom in recipe.zooms:
        height, width = (round(n * zoom) for n in image.shape[:2])
        copy = Image.fromarray(image).resize((width, height), Image.Resampling.LANCZOS)
        if rng.random() < recipe.sharpened:
            copy = copy.filter(ImageFilter.UnsharpMask(rng.uniform(0.5, 1.2), int(rng.integers(30, 120)), 0))
        yield np.asarray(copy)


def _centre(image: Pixels) -> Pixels:
    top, left = (max(0, (n - _VALIDATION_SIDE) // 2) for n in image.shape[:2])
    return image[top : top + _VALIDATION_SIDE, left : left + _VALIDATION_SIDE].copy()


def load_dataset(run: Run, recipe: Recipe, size: int, note: Callable[[str], None]) -> TrainingSet:
    """Patches of `size` pixels from the run's folders. Under ten real images, validation is synthetic."""
    real = [image for folder in run.data for image in _read_folder(Path(folder), size, note)]
    held = min(_VALIDATION_IMAGES, len(real) // 10)
    validation = [_centre(real.pop(len(real) * (2 * i + 1) // (2 * held))) for i in reversed(range(held))]
    share = recipe.synthetic if real else 1.0
    originals = (real.pop(0) for _ in range(len(real)))  # each is freed once `Patches` has its copies
    rng = np.random.default_rng(run.seed)
    copies = (copy for image in originals for copy in _copies(image, recipe, rng))
    fitting = (image for image in copies if min(image.shape[:2]) >= size)
    useful = 6 + int(run.steps / 20 if run.steps else run.minutes * 120)  # a short run need not wait for all
    synthetic = synthetic_images(min(_SYNTHETIC_IMAGES, useful) if share else 0, run.seed)
    return TrainingSet(
        Patches([(fitting, 1 - share), (synthetic, share)], size),
        validation or synthetic_images(_VALIDATION_IMAGES, run.seed + 1),
    )
