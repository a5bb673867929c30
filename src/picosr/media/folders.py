"""Finding the pictures in a folder."""

import os
from collections.abc import Callable
from pathlib import Path

from picosr.errors import InputError
from picosr.media.formats import AVIF, BY_SUFFIX, GIF, HEIC, JPEG, PNG, WEBP, sniff


def list_files(
    folder: Path,
    wanted: Callable[[Path], bool],
    recursive: bool = False,
    unreadable: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """The `wanted` files of `folder`, sorted. Hidden names, and links to folders, are left out.

    A folder that cannot be listed is an error, unless there is an `unreadable` to tell.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found = []
    try:
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if path.is_file() and wanted(path):
                found.append(path)
            elif recursive and path.is_dir() and not path.is_symlink():
                found += list_files(path, wanted, recursive, unreadable)
    except PermissionError as error:
        if not unreadable:
            raise
        unreadable(error)
    return found


def is_image(path: Path) -> bool:
    """Whether `path` is named like an image or starts like one. Camera raw files start like a TIFF."""
    if path.suffix.lower() in BY_SUFFIX:
        return True
    return os.access(path, os.R_OK) and sniff(path) in (PNG, JPEG, WEBP, AVIF, HEIC, GIF)


def list_images(folder: Path | str, recursive: bool = False) -> list[Path]:
    """The still images of `folder`, sorted."""
    return list_files(Path(folder), is_image, recursive)


def display_name(path: Path) -> str:
    """The last part of `path`, as text that can be printed even if its bytes are not UTF-8."""
    return os.fsencode(path.name).decode(errors="replace")
