"""Writing a file so that its final name never holds part of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from picosr.errors import InputError


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Stop if writing `path` would replace something without leave."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path}: already exists; pass --overwrite to replace it")


@contextmanager
def atomic_path(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Give a hidden name beside `path` to write to, and rename it to `path` if the block succeeds."""
    refuse_existing(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".picosr-{os.urandom(6).hex()}{path.suffix}")
    try:
        yield temporary
        refuse_existing(path, overwrite)  # the block may have run for hours
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
