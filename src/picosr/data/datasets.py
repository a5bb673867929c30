"""Finding the ground truth of a set to score or to train on, and the inputs that come with it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from picosr.data import layouts
from picosr.errors import InputError
from picosr.media import list_images, read_pixels
from picosr.media.folders import display_name

# The sets that papers report on, and how many images each has.
STANDARD_SETS = {"Set5": 5, "Set14": 14, "BSD100": 100, "Urban100": 100, "Manga109": 109}
MOSAIC_SETS = {"Kodak": 24, "McMaster": 18}
KNOWN_SETS = STANDARD_SETS | MOSAIC_SETS
_ALIASES = {name.lower(): name for name in KNOWN_SETS}
_ALIASES |= {"b100": "BSD100", "bsds100": "BSD100", "kodak24": "Kodak", "mcm": "McMaster"}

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
    inputs: str | None = None
    """The name of the folder that supplies the inputs, unless they are the papers' bicubic ones."""
    notes: tuple[str, ...] = ()
    """A line for each folder of inputs that is there but is not used."""

    @property
    def standard_name(self) -> str | None:
        """The standard set that this is, going by its name and its number of images."""
        name = _ALIASES.get(self.name.lower())
        return name if name and len(self.samples) == KNOWN_SETS[name] else None


def _truth_folder(folder: Path, scale: int) -> Path:
    if (by_scale := folder / f"image_SRF_{scale}").is_dir():
        return by_scale
    found = [path for path in layouts.subfolders(folder) if layouts.high_prefix(path) is not None]
    found = [path for path in found if "train" not in path.name.lower()] or found
    found = [path for path in found if layouts.tagged_scale(path) in (None, scale)] or found
    if len(found) > 1:
        raise InputError(f"{folder}: holds {' and '.join(path.name for path in found)}; name one of them")
    return found[0] if found else folder


def _folders(folder: Path, low: Path | None, scale: int) -> tuple[Path, list[Path]]:
    """The folder of ground truth that `folder` stands for, and the folders of its inputs."""
    if low:
        scales = _scales(_truth_folder(folder, scale), low, scale)
        if scale not in scales:
            raise InputError(f"{low}: its images are for x{min(scales)}, not x{scale}; check -s")
        return _truth_folder(folder, scale), [low]
    high = _truth_folder(folder, scale)
    if high == folder and (beside := layouts.high_beside(layouts.absolute(folder))):
        return beside, [layouts.absolute(folder)]
    return high, layouts.lows_beside(layouts.absolute(high))


def _measured_scale(high: Path, low: Path) -> int | None:
    """The scale of the first pair, if it is one that models have. If not, using the pair reports why."""
    try:
        large, small = (len(read_pixels(list_images(folder, recursive=True)[0])) for folder in (high, low))
    except (InputError, OSError, IndexError):
        return None
    return large // small if large // small in (2, 3, 4) else None


def _scales(high: Path, low: Path, otherwise: int) -> dict[int, Path]:
    return {
        own or _measured_scale(high, path) or otherwise: path for own, path in layouts.by_scale(low).items()
    }


def _choose_inputs(high: Path, lows: list[Path], scale: int) -> tuple[Path | None, list[str]]:
    """The folder that holds the inputs at `scale`, and a note on each of `lows` that is passed over."""
    fitting, notes = {}, []
    for low in lows:
        scales = _scales(high, low, scale)
        if scale in scales:
            fitting[low] = scales[scale]
        else:
            notes.append(f"{low}: not used at x{scale}, since its images are for x{min(scales)}")
    if not fitting:
        return None, notes
    chosen = [low for low in fitting if "bic" in low.name.lower()] or list(fitting)
    if len(chosen) > 1:
        raise InputError(
            f"{high}: has inputs in {' and '.join(low.name for low in chosen)}; name one of them"
        )
    others = (low for low in fitting if low != chosen[0])
    return fitting[chosen[0]], [
        f"{low}: not used, since {chosen[0].name} is; name it to use it" for low in others
    ]


def _samples(
    high: Path, lows: list[Path], scale: int, *, supplied: bool, recursive: bool = False
) -> tuple[list[Sample], Path | None, list[str]]:
    """The samples in a folder of ground truth, the folder that their inputs come from, and notes."""
    scales = layouts.by_scale(high) if layouts.high_prefix(high) is not None else {}
    high = scales.get(scale, high)
    truths, mixed_in = layouts.split_files(list_images(high, recursive))
    low, notes = _choose_inputs(high, lows, scale) if supplied else (None, [])
    inputs = list_images(low, recursive) if low else mixed_in
    if truths and low is None and mixed_in and supplied and "_SRF_" not in mixed_in[0].name:
        low = high  # SelfExSR's files are left out, since papers shrink that set again
    unused = [*([] if supplied else lows), *([] if low == high else mixed_in[:1])]
    notes += [f"{path}: an input, but not used: picosr makes these from the ground truth" for path in unused]
    if not (truths and low):
        return list(map(Sample, truths)), None, notes
    return list(map(Sample, truths, layouts.pair(truths, high, inputs, low, scale))), low, notes


def untagged_scale(folder: Path, low: Path | None = None) -> int | None:
    """The scale of a set's pairs, if it has one folder of inputs whose name does not say it."""
    high, lows = (_truth_folder(folder, 2), [low]) if low else _folders(folder, None, 2)
    untagged = len(lows) == 1 and None in layouts.by_scale(lows[0])
    return _measured_scale(high, lows[0]) if untagged else None


def find_dataset(folder: Path, scale: int, *, supplied: bool = True, low: Path | None = None) -> Dataset:
    """Read the layout of a set to score. Without `supplied`, the set's own inputs are left alone.

    `low` is the folder of inputs, where the names do not tell.
    """
    high, lows = _folders(folder, low, scale)
    samples, used, notes = _samples(high, lows, scale, supplied=supplied)
    if not samples:
        raise InputError(f"{high}: no images; give a folder of ground truth, or one that holds HR/")
    strays = (f for f in layouts.subfolders(high) if layouts.low_prefix(f) is not None and f != used)
    notes += [
        f"{stray}: not used, since it is not beside its ground truth; pass it as --low" for stray in strays
    ]

    high = layouts.absolute(high)
    prefix = layouts.high_prefix(high)
    named = high.parent if prefix is not None or _SCALE_FOLDER.fullmatch(high.name) else high
    dataset = Dataset(
        display_name(Path(prefix[:-1]) if prefix else named), tuple(samples), None, tuple(notes)
    )
    if used is None:
        return dataset
    name = display_name(next((f for f in lows if f in (used, used.parent)), used))
    usual = dataset.standard_name and re.fullmatch(r"(?i)(.+_)?LR(_?x\d)?|x\d", name)
    return dataset if usual or "bic" in name.lower() else replace(dataset, inputs=name)


def find_training_set(folder: Path, scale: int, *, supplied: bool, low: Path | None = None) -> Dataset:
    """Everything below `folder` that may be learned: pairs, and ground truth that has no inputs."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; --data takes a folder of images")
    samples: list[Sample] = []
    notes: list[str] = []

    def take(high: Path, lows: list[Path], recursive: bool) -> None:
        found, _, more = _samples(high, lows, scale, supplied=supplied, recursive=recursive)
        samples.extend(found)
        notes.extend(more)

    def walk(parent: Path) -> None:
        take(parent, [], recursive=False)
        inner = [path for path in layouts.subfolders(parent) if not path.is_symlink() or _has_role(path)]
        scored = [path for path in inner if path.name.startswith("DIV2K_valid")]
        pairs = {path: lows for path in inner if path not in scored and (lows := layouts.lows_beside(path))}
        for path in inner:
            if path in pairs:
                take(path, pairs[path], recursive=True)
            elif path in scored:
                notes.append(f"{path}: passed over, since models are scored on it")
            elif layouts.low_prefix(path) is None:
                walk(path)
            elif not any(path in lows for lows in pairs.values()):
                notes.append(f"{path}: passed over, since it holds inputs with no ground truth beside it")

    folder = layouts.absolute(folder)
    if low or (not any(map(_has_role, layouts.subfolders(folder))) and layouts.high_beside(folder)):
        take(*_folders(folder, low, scale), recursive=True)
    else:
        walk(folder)
        notes += [
            f"{f}: not used; name {folder.parent} to learn the pairs" for f in layouts.lows_beside(folder)
        ]
    return Dataset(display_name(folder), tuple(samples), notes=tuple(notes))


def _has_role(folder: Path) -> bool:
    return layouts.high_prefix(folder) is not None or layouts.low_prefix(folder) is not None
