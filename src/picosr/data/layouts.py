"""Telling ground truth from a model's input by the names of folders and files, and pairing the two."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from picosr.errors import InputError

# A name is a prefix that both folders of a pair share, a word, and tags: DIV2K_train_LR_bicubic_X2.
_RES = r"(?:[_ -]?res(?:olution)?)?"
_SHARED_TAGS = r"train|valid|val|test|sub|images?"
_HIGH = re.compile(
    rf"(.+[_-]|)(?:HR|HQ|GT(?:mod\d+)?|ground[_ -]?truth|high{_RES})(?:[_-]?(?:x\d|{_SHARED_TAGS}))*", re.I
)
_LOW = re.compile(rf"(.+[_-]|)(?:LR|LQ|low{_RES})(?:bic|bicubic|unknown)?(?:x\d)?(?:[_-].+)?", re.I)
# Any folder may be called "input", so these words count only side by side.
_PLAIN_HIGH, _PLAIN_LOW = re.compile(r"()(?:target|label)s?", re.I), re.compile(r"()inputs?", re.I)
_SCALE_TAG = re.compile(r"(?<!\d)x(\d)(?!\d)", re.I)
_HIGH_FILE, _LOW_FILE = re.compile(r"[_-](?:HR|HQ|GT)$", re.I), re.compile(r"[_-](?:LR|LQ)(?:_?x?\d)?$", re.I)


def absolute(path: Path) -> Path:
    """With `.` and `..` spelled out. A link keeps its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*/") if path.is_dir() and not path.name.startswith("."))


def _match(
    folder: Path, usual: re.Pattern[str], plain: re.Pattern[str], other: re.Pattern[str]
) -> str | None:
    if match := usual.fullmatch(folder.name):
        return match[1]
    paired = plain.fullmatch(folder.name) and any(other.fullmatch(p.name) for p in subfolders(folder.parent))
    return "" if paired else None


def high_prefix(folder: Path) -> str | None:
    """What comes before the word that marks a folder as ground truth, or None if nothing marks it."""
    return _match(folder, _HIGH, _PLAIN_HIGH, _PLAIN_LOW)


def low_prefix(folder: Path) -> str | None:
    """The same for a folder of inputs."""
    return _match(folder, _LOW, _PLAIN_LOW, _PLAIN_HIGH)


def _set_of(folder: Path, prefix: str) -> tuple[str, list[str]]:
    """What the two folders of a pair have in common."""
    return prefix.lower(), re.findall("train|val|test|sub", folder.name[len(prefix) :].lower())


def lows_beside(high: Path) -> list[Path]:
    """The folders of inputs that belong to a folder of ground truth."""
    if (prefix := high_prefix(high)) is None:
        return []
    prefixes = {folder: low_prefix(folder) for folder in subfolders(high.parent)}
    return [f for f, own in prefixes.items() if own is not None and _set_of(f, own) == _set_of(high, prefix)]


def high_beside(folder: Path) -> Path | None:
    """The ground truth of a folder such as LR or LR/X2. None if it is not named as a folder of inputs."""
    low = folder.parent if _SCALE_TAG.fullmatch(folder.name) else folder
    if low_prefix(low) is None:
        return None
    for high in subfolders(low.parent):
        if low in lows_beside(high):
            return high
    raise InputError(
        f"{folder}: named as a folder of inputs, but no ground truth lies beside it; "
        "give that as the folder and this as --low, or rename this if it is ground truth"
    )


def tagged_scale(folder: Path) -> int | None:
    """The scale in a name such as X2 or LRbicx2."""
    tags = _SCALE_TAG.findall(folder.name)
    return int(tags[-1]) if tags else None


def by_scale(folder: Path) -> dict[int | None, Path]:
    """The folders in `folder` that are named for a scale, or else itself. None is an unnamed scale."""
    inner = {tagged_scale(path): path for path in subfolders(folder) if _SCALE_TAG.fullmatch(path.name)}
    return inner or {tagged_scale(folder): folder}


def split_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The ground truth and the inputs of a folder that mixes them, as name_HR.png and name_LR.png."""
    lows = [path for path in paths if _LOW_FILE.search(path.stem)]
    if not lows:
        return list(paths), []
    highs = [path for path in paths if _HIGH_FILE.search(path.stem)]
    return highs or [path for path in paths if not _LOW_FILE.search(path.stem)], lows


def _stems(stem: str, scale: int) -> Iterator[str]:
    """What the original of a file may be called, likeliest first: a_x2_SwinIR, a_x2 and a_LR may all be a."""
    for end in reversed([*(word.start() for word in re.finditer("[_-][A-Za-z]", stem)), len(stem)]):
        yield from (re.sub(rf"(?i){gap}x{scale}$", "", stem[:end]) for gap in ("", "[_ -]"))
        yield stem[:end]
        if re.search(r"(?i)[_-]x\d$", stem[:end]):  # it is for another scale
            return


def pair(
    truths: Sequence[Path], high: Path, others: Sequence[Path], low: Path, scale: int, *, whole: bool = True
) -> list[Path]:
    """The partner of each of `truths`, which lie in `high`, among `others`, which lie in `low`.

    Partners have the same place in their folders and the same name, but for endings such as x2 and _LR.
    With `whole`, none of `others` may be left over.
    """
    places: dict[tuple[Path, str], Path] = {}
    for path in truths:
        place = path.parent.relative_to(high), _HIGH_FILE.sub("", path.stem)
        if places.setdefault(place, path) != path:
            raise InputError(f"{path}: cannot be told from {places[place].name} when pairing; remove one")
    partners: dict[Path, Path] = {}
    for path in others:
        stems = _stems(_LOW_FILE.sub("", path.stem), scale)
        found = (places.get((path.parent.relative_to(low), stem)) for stem in stems)
        if (truth := next(filter(None, found), None)) is None:
            if not whole:
                continue
            raise InputError(f"{path}: has no partner in {high}; add its original or remove it")
        if partners.setdefault(truth, path) != path:
            raise InputError(
                f"{path}: {truth.name} is already paired with {partners[truth].name}; remove one"
            )
    for truth in truths:
        if truth not in partners:
            raise InputError(f"{truth}: has no partner in {low}; add one of the same name or remove it")
    return [partners[truth] for truth in truths]
