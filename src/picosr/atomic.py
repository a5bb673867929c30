"""Writing a file so that its final name never holds part of one."""

import os
import shutil
import stat
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from picosr.errors import InputError

_temporaries: set[Path] = set()


def identity(path: Path) -> Hashable | None:
    """The same through links, and under any spelling of one file's name. `None` if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    if status.st_ino:
        return status.st_dev, status.st_ino
    return os.path.normcase(path.resolve())  # some file systems on Windows number every file 0


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Stop if writing `path` would replace something without leave."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a pipe or a device, which picosr never replaces; name a file to write")
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path}: already exists; pass --overwrite to replace it")


def check_target(target: Path, original: Path | None, overwrite: bool) -> None:
    """Stop, before any work, if `target` is the input or may not be replaced."""
    if original and (known := identity(original)) and known == identity(target):
        raise InputError(f"{target}: is the input; name another file to write")
    refuse_existing(target, overwrite)


def _permissions(*originals: Path | None) -> int:
    """Those that let nobody but the owner do more than each of the `originals` allows."""
    mode = 0o666
    for path in filter(None, originals):
        with suppress(OSError):
            status = path.stat()
            mode &= status.st_mode if stat.S_ISREG(status.st_mode) else mode
    return mode | 0o600


@contextmanager
def atomic_path(path: Path, *, overwrite: bool, original: Path | None = None) -> Iterator[Path]:
    """Give a hidden file beside `path` to write to, and rename it to `path` if the block succeeds.

    From its first byte, the file is as private as its `original`, and as the file that it replaces.
    """
    refuse_existing(path, overwrite)
    temporary = path.with_name(f".picosr-{os.urandom(6).hex()}{path.suffix}")
    try:
        _temporaries.add(temporary)
        if blocker := next((p for p in path.parents if os.path.lexists(p) and not p.is_dir()), None):
            raise InputError(f"{path}: cannot be written, as {blocker} is not a folder; name another place")
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(_permissions(original, path), exist_ok=False)
        yield temporary
        refuse_existing(path, overwrite)  # the block may have run for hours
        temporary.replace(path)
    except OSError as error:  # a full disk is told of `path`, and not of the hidden name
        if original and error.filename and Path(os.fsdecode(error.filename)) == original:
            raise
        cause = error.strerror or error
        raise InputError(f"{path}: cannot be written ({cause}); name another place with -o") from error
    finally:
        with suppress(OSError):
            temporary.unlink()
        _temporaries.discard(temporary)


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder that goes with the block. It is hidden in `parent`, or else lies in `TMPDIR`."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix=".picosr-" if parent else "picosr-", dir=parent) as name:
        _temporaries.add(Path(name))
        yield Path(name)
    _temporaries.discard(Path(name))


def remove_temporaries() -> None:
    """For a process that must end before its blocks do."""
    for path in _temporaries.copy():
        with suppress(OSError):
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
