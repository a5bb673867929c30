"""The images of a run: real and synthetic ones to train on, and a few set aside for validation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import Image

from picosr.data.datasets import Sample, find_dataset, find_training_set
from picosr.data.degrade import crop_to_multiple
from picosr.data.pairs import Pair, check_pair, stacked
from picosr.data.patches import Patches
from picosr.data.sources.bank import Bank
from picosr.data.sources.codecs import read_clip
from picosr.data.sources.crops import Crops
from picosr.data.sources.field import training_pair
from picosr.data.sources.looks import LOOKS, degrade_look
from picosr.data.sources.optics import sharpened
from picosr.data.sources.sheets import LARGEST_CROP, Group
from picosr.data.synthetic import synthetic_images
from picosr.errors import InputError
from picosr.media import read_pixels
from picosr.media.file import is_video
from picosr.media.folders import list_files
from picosr.models.model import Pixels
from picosr.train.checkpoint import Run
from picosr.train.recipe import Portion, Recipe

_SYNTHETIC_IMAGES = 240
_VALIDATION_IMAGES = 4
_VALIDATION_SOURCES = ("bicubic", "jpeg-50", "noise", "soft")
_VALIDATION_SIDE = 384
_LEAST_SIDE = 40  # in input pixels. The smallest crop enlarges that about as much as the largest zoom does
_LEAST_VALIDATION_SIDE = 32  # every protocol can score this


@dataclass(frozen=True)
class TrainingSet:
    patches: Any
    """`Patches`, or for a `BankTrainable` an instance of its `bank`."""
    validation: Sequence[Pair]


def find_samples(run: Run, folder: str, *, supplied: bool, note: Callable[[str], None]) -> Sequence[Sample]:
    """The files of one of the run's folders."""
    found = find_training_set(
        Path(folder), run.scale, supplied=supplied, low=Path(run.low) if run.low else None
    )
    for line in found.notes:
        note(line)
    return found.samples


def _read(samples: Iterable[Sample], scale: int, size: int, note: Callable[[str], None]) -> Iterator[Pair]:
    def rgb(path: Path) -> Pixels:
        pixels = read_pixels(path)
        return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)

    for sample in samples:
        truth, given = rgb(sample.truth), rgb(sample.supplied) if sample.supplied else None
        if given is not None:
            try:
                check_pair(truth, given, scale)
            except InputError as error:
                raise InputError(f"{sample.truth} and {sample.supplied}: {error}; check -s") from error
        if min(truth.shape[:2]) < size:
            note(f"{sample.truth}: passed over, since it needs {size}x{size} pixels")
        else:
            yield Pair(truth, given)


def _read_folder(
    folder: str, samples: Iterable[Sample], scale: int, size: int, note: Callable[[str], None]
) -> list[Pair]:
    if not (pairs := list(_read(samples, scale, size, note))):
        raise InputError(f"{folder}: holds no image of at least {size}x{size} pixels")
    return pairs


def _copies(image: Pixels, zooms: Iterable[float], sharp: float, rng: Generator) -> Iterator[Pixels]:
    """The image at each zoom. A share of `sharp` of them get an unsharp mask."""
    for zoom in zooms:
        height, width = (round(n * zoom) for n in image.shape[:2])
        copy = np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.LANCZOS))
        if rng.random() < sharp:
            copy = sharpened(copy, rng.uniform(0.5, 1.2), int(rng.integers(30, 120)))
        yield copy


def _validation(run: Run, real: list[Pair], note: Callable[[str], None]) -> list[Pair]:
    """The run's validation folder, or else a few images, which this takes out of `real`."""
    if run.validate:
        found = find_dataset(Path(run.validate), run.scale, supplied=run.scale > 1 and not run.degrade)
        for line in found.notes:
            note(line)
        return _read_folder(run.validate, found.samples, run.scale, _LEAST_VALIDATION_SIDE, note)
    count = min(_VALIDATION_IMAGES, len(real) // 10)
    held = [real.pop(len(real) * (2 * i + 1) // (2 * count)) for i in reversed(range(count))]
    if not held and run.paired and not run.degrade:
        note("with under ten images, validation is on pairs that are also learned; --validate takes others")
        held = real[:_VALIDATION_IMAGES]
    held = held or list(map(Pair, synthetic_images(_VALIDATION_IMAGES, run.seed + 1)))
    return [pair.centre(_VALIDATION_SIDE, run.scale) for pair in held]


def _synthetic(run: Run, recipe: Recipe) -> list[Pixels]:
    useful = 6 + int(run.steps / 20 if run.steps else run.minutes * 120)  # a short run need not wait for all
    return recipe.synthesis(min(_SYNTHETIC_IMAGES, useful), run.seed)


def load_dataset(run: Run, recipe: Recipe, size: int, note: Callable[[str], None]) -> TrainingSet:
    """Patches of `size` pixels from the run's folders."""
    supplied = run.paired and not run.degrade
    real: list[Pair] = []
    folders: dict[int, str] = {}
    for folder in run.data:
        samples = find_samples(run, folder, supplied=supplied, note=note)
        real += _read_folder(folder, samples, run.scale, size, note)
        folders = dict.fromkeys(map(id, real), Path(folder).name) | folders
    validation = _validation(run, real, note)
    share = 0 if supplied else recipe.synthetic if real else 1.0
    rng, rows = np.random.default_rng(run.seed), cycle(run.degrade or ["bicubic"])
    if run.degrade:
        validation = [Pair(*training_pair(pair.truth, next(rows), run.scale)) for pair in validation]

    def learned(images: Iterable[Pixels]) -> Iterator[Pixels]:
        for image in images:
            if run.paired and min(image.shape[:2]) >= size:
                image = stacked(*training_pair(image, next(rows), run.scale), run.scale)
            if min(image.shape[:2]) >= size:
                yield image

    def real_images(pairs: list[Pair], zooms: Iterable[float], sharp: float) -> Iterator[Pixels]:
        while pairs:  # each is freed once `Patches` has its copies
            truth, given = pairs.pop(0)
            yield from (
                learned(_copies(truth, zooms, sharp, rng))
                if given is None
                else [stacked(truth, given, run.scale)]
            )

    groups = [
        (real_images([pair for pair in real if folders[id(pair)] == folder], zooms, sharp), portion)
        for folder, portion, zooms, sharp in recipe.mix
    ] or [(real_images(real, recipe.zooms, recipe.sharpened), 1 - share)]
    synthetic = _synthetic(run, recipe) if share else []
    return TrainingSet(Patches([*groups, (learned(synthetic), share)], size), validation)


def _has_codecs(note: Callable[[str], None]) -> bool:
    if not (found := find_spec("av") is not None):
        note("the 'video' extra is not installed, so WebP stands in for the video codecs")
    return found


def load_worn(run: Run, recipe: Recipe, bank: Callable[..., Any], note: Callable[[str], None]) -> TrainingSet:
    """A `bank` of pictures to wear. Without a mix in the recipe, a folder has a share for each time that it
    is named. Validation is on the looks suite's sources."""
    read = {
        folder: _read_folder(
            folder, find_samples(run, folder, supplied=False, note=note), run.scale, LARGEST_CROP, note
        )
        for folder in dict.fromkeys(run.data)
    }
    learned = [pair for pairs in read.values() for pair in pairs]
    truths = [crop_to_multiple(pair.truth, run.scale) for pair in _validation(run, learned, note)]
    validation = [Pair(truth, degrade_look(truth, look, run.scale)) for truth in truths for look in LOOKS]
    kept, rng = set(map(id, learned)), np.random.default_rng(run.seed)
    groups = [Group("synthetic", _synthetic(run, recipe), recipe.synthetic)] if recipe.synthetic else []
    for folder, pairs in read.items():
        name, share = Path(folder).name, run.data.count(folder) / len(run.data)
        portions = [portion for portion in recipe.mix if portion.folder == name]
        for _, part, zooms, sharp in portions or [Portion(name, share, recipe.zooms, recipe.sharpened)]:
            copies = (
                copy for pair in pairs if id(pair) in kept for copy in _copies(pair.truth, zooms, sharp, rng)
            )
            if pictures := [copy for copy in copies if min(copy.shape[:2]) >= LARGEST_CROP]:
                groups.append(Group(name, pictures, part))
    return TrainingSet(bank(groups, run.seed, video=_has_codecs(note)), validation)


def load_bank(run: Run, recipe: Recipe, note: Callable[[str], None]) -> TrainingSet:
    """Mixtures of sources, made from the images and videos in the run's folders. A folder's share of them
    is in proportion to the number of times that it is named."""
    video = _has_codecs(note)
    stills: dict[str, list[Pair]] = {}
    clips: dict[str, list[Pixels]] = {}
    for folder in dict.fromkeys(run.data):
        samples = find_samples(run, folder, supplied=False, note=note)
        clips[folder] = (
            [read_clip(path) for path in list_files(Path(folder), is_video, True)] if video else []
        )
        wanted = samples or not clips[folder]
        stills[folder] = (
            _read_folder(folder, samples, run.scale, _LEAST_SIDE * run.scale, note) if wanted else []
        )
    learned = [pair for pairs in stills.values() for pair in pairs]
    validation = [
        Pair(*training_pair(crop_to_multiple(pair.truth, run.scale), source, run.scale))
        for pair in _validation(run, learned, note)
        for source in _VALIDATION_SOURCES
    ]
    kept = set(map(id, learned))
    groups = [
        (
            clips[folder] + [pair.truth[None] for pair in stills[folder] if id(pair) in kept],
            times / len(run.data),
        )
        for folder, times in Counter(run.data).items()
    ]
    groups.append(([image[None] for image in _synthetic(run, recipe)], recipe.synthetic))
    return TrainingSet(
        Bank(Crops([group for group in groups if group[0]]), run.seed, video=video), validation
    )
