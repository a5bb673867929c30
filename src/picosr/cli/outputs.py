"""Which files a command converts, and where each result goes: never onto an input or another result."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from picosr.atomic import identity
from picosr.cli.sizes import ANY_TAG, RESTORED_TAG, fits_tag
from picosr.errors import InputError, PicosrError, UsageError
from picosr.media import video
from picosr.media.file import is_unfinished, is_video
from picosr.media.folders import list_files
from picosr.media.formats import BY_SUFFIX
from picosr.pipeline.plan import Size


class Naming(NamedTuple):
    """What a command takes from a folder, and how it names its results: `<stem><tag><suffix>`."""

    wanted: Callable[[Path], bool]
    suffix: Callable[[Path], str]
    """Gives the suffix of an input's result."""
    tag: str
    any_tag: str | None = None
    """A pattern for the command's tags, besides those of enlarging and restoring, which always count."""
    made_from: Callable[[Path, Path, str], bool] = lambda result, given, tag: False
    """Whether a file with such a tag really was made from that input."""


class FileJob(NamedTuple):
    input: Path
    target: Path


@dataclass
class Batch:
    single: bool
    """One named file, which is an error to skip."""
    jobs: list[FileJob] = field(default_factory=list)
    refused: list[Exception] = field(default_factory=list)
    earlier_results: int = 0
    other_files: int = 0


def names_a_folder(output: str) -> bool:
    """Whether it is one, ends with a slash, or has no suffix but a number, as `v1.2` has."""
    suffix = Path(output).suffix[1:]
    return output.endswith(("/", os.sep)) or Path(output).is_dir() or not suffix or suffix.isdigit()


def format_suffix(format: str | None) -> str | None:
    """What `-f` names, as a suffix."""
    return None if format is None else "." + format.lower().removeprefix(".")


def check_same_format(suffix: str | None, output: str | None) -> None:
    """Refuse a `-f` that the name of the output file contradicts."""
    if suffix and output is not None and not names_a_folder(output):
        formats = {BY_SUFFIX.get(each, each) for each in (suffix, Path(output).suffix.lower())}
        if len(formats) > 1:
            raise UsageError(f"-f {suffix[1:]} does not match the suffix of {output}; leave one out")


def plan_batch(
    inputs: Sequence[str], output: str | None, naming: Naming, *, recursive: bool, overwrite: bool
) -> Batch:
    """Plan the jobs for files and folders. With no `output` file or folder, results go beside them."""
    paths = [Path(name) for name in inputs]
    batch = Batch(single=len(paths) == 1 and not paths[0].is_dir())
    out = None if output is None else Path(output)
    if output is not None and not names_a_folder(output) and (batch.single or naming.wanted(Path(output))):
        if not batch.single:
            raise UsageError(f"{output}: names one file, but there are several inputs; end a folder with '/'")
        jobs, originals = [FileJob(paths[0], Path(output))], paths
    else:
        if out and out.exists() and not out.is_dir():
            raise UsageError(f"{out}: is not a folder; name a folder, or a file with its suffix")
        folders = _gather(paths, out, naming, recursive, batch)
        results = _earlier_results(folders, out, naming)
        batch.earlier_results = len(results)
        jobs = _name({s: folder for s, folder in folders.items() if s not in results}, naming)
        # A shell's `*` names earlier results too. They count as done, but are never replaced.
        originals = [*(paths if overwrite else ()), *(job.input for job in jobs)]
    protected = set(map(identity, originals)) - {None}
    for job in jobs:
        if identity(job.target) in protected:
            batch.refused.append(
                InputError(f"{job.input}: its output {job.target} is an input; name another with -o")
            )
        else:
            batch.jobs.append(job)
    return batch


def _place(path: Path) -> Path:
    """`path` in full, keeping its own name even if it is a link."""
    return path.parent.resolve() / path.name


def _gather(
    paths: list[Path], out: Path | None, naming: Naming, recursive: bool, batch: Batch
) -> dict[Path, Path]:
    """Each input file once, with the folder for its result."""

    def wanted(path: Path) -> bool:
        is_wanted = naming.wanted(path)
        batch.other_files += not is_wanted
        return is_wanted

    found: dict[Path, tuple[Path, Path]] = {}
    for path in paths:
        root = path if path.is_dir() else path.parent
        for file in list_files(path, wanted, recursive, batch.refused.append) if path.is_dir() else [path]:
            found.setdefault(
                _place(file), (file, out / file.parent.relative_to(root) if out else file.parent)
            )
    if not found and not batch.refused:
        advice = "" if recursive else "; -r looks in the folders below"
        raise InputError(f"{', '.join(map(str, paths))}: holds nothing to convert{advice}")
    return dict(found.values())


def _stems(original: Path) -> tuple[str, str, str, str]:
    """The stems that a result may have: plain, then told apart by suffix, by folder, and by path."""
    place, stem = _place(original), original.stem
    return (
        stem,
        f"{stem}_{original.suffix[1:]}",
        f"{place.parent.name}_{stem}",
        f"{stem}_{zlib.crc32(bytes(place)):08x}",
    )


def _size(path: Path) -> Size:
    if is_video(path):
        return video.frame_size(path)
    from picosr.media.still.read import open_still

    return open_still(path).frames[0].layout.size


def _earlier_results(folders: dict[Path, Path], out: Path | None, naming: Naming) -> set[Path]:
    """The files with a result's name that lie beside their input, or in the output folder.

    Other commands' results count too. Otherwise two commands would feed each other, run after run.
    """
    size = cache(_size)
    sizing = f"{ANY_TAG}|{RESTORED_TAG}"

    def is_made_from(file: Path, original: Path, tag: str) -> bool:
        if re.fullmatch(sizing, tag):
            return fits_tag(size(file), size(original), tag)
        return naming.made_from(file, original, tag)

    def is_result(file: Path, originals: Iterable[Path], tag: str) -> bool:
        for original in originals:
            try:
                if is_made_from(file, original, tag):
                    return True
            except (PicosrError, OSError):  # an input was readable, and so is its result if it is finished
                with suppress(PicosrError, OSError):
                    if is_unfinished(file):
                        return True
        return False

    # Inputs are looked up by stem and folder, as a thousand folders may each hold a `cover.png`.
    beside, bound_for, anywhere = defaultdict(list), defaultdict(list), defaultdict(list)
    for file, folder in folders.items():
        own, planned = _place(file).parent, folder.resolve()
        for stem in _stems(file):
            beside[stem, own].append(file)
            bound_for[stem, planned].append(file)
            anywhere[stem].append(file)
    results = set()
    for file in folders:
        matches = (re.fullmatch(f"(.+)({tags})", file.stem) for tags in (naming.any_tag, sizing) if tags)
        for found in filter(None, matches):
            stem, folder = found[1], _place(file).parent
            in_out = out is not None and folder.is_relative_to(out.resolve())
            originals = chain(beside[stem, folder], bound_for[stem, folder], anywhere[stem] if in_out else ())
            if is_result(file, originals, found[2]):
                results.add(file)
    return results


def _name(folders: dict[Path, Path], naming: Naming) -> list[FileJob]:
    """Name the results. If inputs would share a name, none gets it, so it cannot change hands later."""
    suffixes = {original: naming.suffix(original) for original in folders}
    choices = dict.fromkeys(folders, 0)
    while True:
        targets = {s: folders[s] / f"{_stems(s)[choices[s]]}{naming.tag}{suffixes[s]}" for s in folders}
        sharing = defaultdict(list)
        for original, target in targets.items():
            sharing[str(_place(target)).casefold()].append(original)  # many file systems ignore case
        clashes = [originals for originals in sharing.values() if len(originals) > 1]
        if not clashes:
            return [FileJob(*pair) for pair in targets.items()]
        for originals in clashes:
            if all(choices[original] == 3 for original in originals):
                raise InputError(f"{originals[0]}: its output would be that of {originals[1]}; rename one")
            choice = 1 if len({_place(original).parent for original in originals}) == 1 else 2
            choices.update({original: 3 if choices[original] else choice for original in originals})
