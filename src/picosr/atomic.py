"""Writing a file so that its final name never holds part of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from picosr.errors import InputError


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Stop if writing `path` would replace something without leave."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path}: already exists; pass --overwrite to replace it")


def check_target(target: Path, source: Path | None, overwrite: bool) -> None:
    """Stop, before any work, if `target` is the input or may not be replaced."""
    if source and source.exists() and target.exists() and target.samefile(source):
        raise InputError(f"{target}: is the input; name another file to write")
    refuse_existing(target, overwrite)


@contextmanager
def atomic_path(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Give a hidden name beside `path` to write to, and rename it to `path` if the block succeeds."""
    refuse_existing(path, overwrite)
    temporary = path.with_name(f".picosr-{os.urandom(6).hex()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        refuse_existing(path, overwrite)  # the block may have run for hours
        temporary.replace(path)
    except OSError as error:  # a full disk is told of `path`, and not of the hidden name
        cause = error.strerror or error
        raise InputError(f"{path}: cannot be written ({cause}); name another place with -o") from error
    finally:
        with suppress(OSError):
            temporary.unlink()
