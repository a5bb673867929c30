"""Finding the ground truth of a test set, and the shrunk images that come with it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from picosr.errors import InputError
from picosr.media import list_images
from picosr.media.folders import display_name

# The sets that papers report on, and how many images each has.
STANDARD_SETS = {"Set5": 5, "Set14": 14, "BSD100": 100, "Urban100": 100, "Manga109": 109}
MOSAIC_SETS = {"Kodak": 24, "McMaster": 18}
KNOWN_SETS = STANDARD_SETS | MOSAIC_SETS
_ALIASES = {name.lower(): name for name in KNOWN_SETS}
_ALIASES |= {"b100": "BSD100", "bsds100": "BSD100", "kodak24": "Kodak", "mcm": "McMaster"}

# HR, DIV2K_valid_HR, GTmod12. The group is the prefix that the folder of shrunk images shares.
_TRUTH_FOLDER = re.compile(r"(.+_|)(?:HR|GT|GTmod12)", re.IGNORECASE)
_SHRUNK_FOLDER = re.compile(r"(.+_)?LR(_?(bic|bicubic|unknown))?(_?[xX]\d)?")
_SCALE_FOLDER = re.compile(r"image_SRF_\d")


@dataclass(frozen=True)
class Sample:
    """A ground-truth file, and the model's input if the set supplies one."""

    truth: Path
    supplied: Path | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    samples: tuple[Sample, ...]

    @property
    def standard_name(self) -> str | None:
        """The standard set that this is, going by its name and its number of images."""
        name = _ALIASES.get(self.name.lower())
        return name if name and len(self.samples) == KNOWN_SETS[name] else None


def is_for_scoring(path: Path) -> bool:
    """Whether a file, by its path within a set, is a shrunk input or one of DIV2K's validation images."""
    shrunk = any(_SHRUNK_FOLDER.fullmatch(name) for name in path.parent.parts) or path.stem.endswith("_LR")
    return shrunk or any(name.startswith("DIV2K_valid") for name in path.parent.parts)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*/") if path.is_dir() and not path.name.startswith("."))


def _truth_folder(folder: Path, scale: int) -> Path:
    if (by_scale := folder / f"image_SRF_{scale}").is_dir():
        return by_scale
    found = [path for path in _subfolders(folder) if _TRUTH_FOLDER.fullmatch(path.name)]
    found = [path for path in found if "train" not in path.name.lower()] or found
    if len(found) > 1:
        raise InputError(f"{folder}: holds {' and '.join(path.name for path in found)}; name one of them")
    return found[0] if found else folder


def _supplied_folder(parent: Path, prefix: str, scale: int) -> Path | None:
    """LR_bicubic/X4, or one of its other spellings: LR/X4, LR_bicubic_X4, LR_x4, LRbicx4."""
    stem = re.escape(prefix) + r"LR(_?bic(ubic)?)?"
    for folder in reversed(_subfolders(parent)):  # LR_bicubic before LR
        if re.fullmatch(rf"{stem}_?x{scale}", folder.name, re.IGNORECASE):
            return folder
        if re.fullmatch(stem, folder.name, re.IGNORECASE):
            for inner in _subfolders(folder):
                if inner.name.lower() == f"x{scale}":
                    return inner
    return None


def _by_stem(paths: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if found.setdefault(path.stem, path) != path:
            raise InputError(f"{path}: cannot be told from {found[path.stem].name} when pairing; remove one")
    return found


def _pair(truths: list[Path], folder: Path, scale: int) -> tuple[Sample, ...]:
    truth_of = _by_stem(truths)
    supplied: dict[Path, Path] = {}
    for path in list_images(folder):
        stems = (*(re.sub(rf"(?i){gap}x{scale}$", "", path.stem) for gap in ("", "[_ -]")), path.stem)
        truth = next((truth_of[stem] for stem in stems if stem in truth_of), None)
        if truth is None:
            raise InputError(f"{path}: has no partner in {truths[0].parent}; add its original or remove it")
        if supplied.setdefault(truth, path) != path:
            raise InputError(
                f"{path}: {truth.name} is already paired with {supplied[truth].name}; remove one"
            )
    for truth in truths:
        if truth not in supplied:
            raise InputError(
                f"{truth}: has no partner in {folder}; add {truth.stem}x{scale}.png or remove it"
            )
    return tuple(Sample(truth, supplied[truth]) for truth in truths)


def find_dataset(folder: Path, scale: int, *, supplied: bool = True) -> Dataset:
    """Read the layout of `folder`. Without `supplied`, the set's own shrunk images are left alone."""
    truth_folder = _truth_folder(folder, scale)
    truths = list_images(truth_folder)
    if any(path.stem.endswith("_LR") for path in truths):  # Urban100's own layout mixes both in one folder
        truths = [path for path in truths if path.stem.endswith("_HR")] or truths
    if not truths:
        raise InputError(f"{truth_folder}: no images; give a folder of ground truth, or one that holds HR/")

    absolute = Path(os.path.abspath(truth_folder))  # noqa: PTH100 (a link keeps its own name)
    match = _TRUTH_FOLDER.fullmatch(absolute.name)
    prefix = match[1] if match else ""
    named = absolute.parent if match or _SCALE_FOLDER.fullmatch(absolute.name) else absolute
    name = display_name(Path(prefix[:-1]) if prefix else named)
    inputs = _supplied_folder(absolute.parent, prefix, scale) if match and supplied else None
    return Dataset(name, _pair(truths, inputs, scale) if inputs else tuple(map(Sample, truths)))
