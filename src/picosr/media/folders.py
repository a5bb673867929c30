"""Finding the pictures in a folder."""

from collections.abc import Callable
from pathlib import Path

from picosr.errors import InputError

IMAGE_SUFFIXES = frozenset(
    [
        ".apng",
        ".avif",
        ".bmp",
        ".gif",
        ".jfif",
        ".jpe",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pgm",
        ".png",
        ".pnm",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    ]
)


def list_files(folder: Path, wanted: Callable[[Path], bool], recursive: bool = False) -> list[Path]:
    """The `wanted` files of `folder`, sorted. Hidden files and folders, and links to folders, are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_file() and wanted(path):
            found.append(path)
        elif recursive and path.is_dir() and not path.is_symlink():
            found += list_files(path, wanted, recursive)
    return found


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def list_images(folder: Path | str, recursive: bool = False) -> list[Path]:
    """The still images of `folder`, sorted."""
    return list_files(Path(folder), is_image, recursive)
