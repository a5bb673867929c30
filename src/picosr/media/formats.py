"""The still formats: how each is recognised, and what it can hold."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from picosr.errors import InputError, UsageError

MAX_PIXELS = 2_000_000_000
"""The default limit on the pixels of one file, in all its frames."""


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    """The usual one first."""
    signature: bytes
    """A pattern for the first bytes of a file."""
    max_side: int = 1_000_000
    bits: int = 8
    """The deepest samples: 8, 16, or 32 for floats."""
    alpha: bool = False
    cmyk: bool = False
    grey: bool = True
    metadata: bool = True
    """Whether it holds an ICC profile, EXIF and XMP."""
    frames: Literal["animation", "pages"] | None = None
    quality: int | None = None
    """The default, if it is lossy."""


PNG = Format("PNG", (".png", ".apng"), rb"\x89PNG", bits=16, alpha=True, frames="animation")
JPEG = Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff", 65_500, cmyk=True, quality=95)
WEBP = Format(
    "WebP", (".webp",), rb"RIFF....WEBP", 16_383, alpha=True, grey=False, frames="animation", quality=95
)
TIFF = Format(
    "TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", bits=32, alpha=True, cmyk=True, frames="pages"
)
AVIF = Format(
    "AVIF", (".avif",), rb"....ftyp(....){0,8}avi[fs]", 16_384, 16, alpha=True, grey=False, quality=90
)
GIF = Format(
    "GIF", (".gif",), rb"GIF8[79]a", 65_535, alpha=True, grey=False, metadata=False, frames="animation"
)
BMP = Format("BMP", (".bmp",), rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", 37_000, metadata=False)
PNM = Format("PNM", (".pnm", ".ppm", ".pgm", ".pbm"), rb"P[1-6]\s+[#\d]", bits=16, metadata=False)

FORMATS = (PNG, JPEG, WEBP, TIFF, AVIF, GIF, BMP, PNM)
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_USUAL = "png, jpg, webp, tif, avif, gif, bmp, ppm or pgm"

UNREADABLE_SUFFIXES = (".heic", ".heif", ".jp2", ".jxl")
"""Pictures that picosr has no decoder for."""


def sniff(path: Path) -> Format | None:
    """The format that the first bytes of `path` announce, whatever it is named."""
    with path.open("rb") as file:
        head = file.read(64)
    return next((format for format in FORMATS if re.match(format.signature, head, re.DOTALL)), None)


def format_of(path: Path) -> Format:
    """The format of an input file, or an error that says why it has none."""
    if not path.exists():
        raise InputError(f"{path}: no such file; check the name")
    if not path.is_file():
        raise InputError(f"{path}: not a regular file; name an image file")
    if format := sniff(path):
        return format
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty; copy or save it again")
    raise InputError(f"{path}: not an image that picosr reads; convert it to {_USUAL}")


def format_named(suffix: str, subject: object) -> Format:
    """The format to write under `suffix`. An error starts with `subject`."""
    if suffix.lower() not in BY_SUFFIX or suffix.lower() == ".pbm":  # an enlargement has greys too
        raise UsageError(f"{subject}: an image cannot be written as '{suffix[1:]}'; use {_USUAL}")
    return BY_SUFFIX[suffix.lower()]


def format_for(target: Path) -> Format:
    return format_named(target.suffix, target)
