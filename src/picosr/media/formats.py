"""The still formats: how each is recognised, and what it can hold."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from picosr.errors import InputError, UsageError

MAX_PIXELS = 2_000_000_000
"""The default limit on the pixels of one file, in all its frames."""
MAX_DPI = 65_535
"""The most that every format with a DPI can state. JPEG sets it."""


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    """The usual suffix comes first."""
    codec: str
    """Its module in `still.codecs`."""
    signature: bytes
    """A pattern for the first bytes of a file."""
    max_side: int = 1_000_000
    bits: int = 8
    """The deepest samples: 8, 16, or 32 for floats."""
    alpha: bool = False
    cmyk: bool = False
    grey: bool = True
    icc: bool = True
    cicp: bool = False
    """Whether it holds the code points of ITU-T H.273, which HDR needs."""
    gamma: bool = False
    """Whether it holds a gamma and chromaticities. Many readers of such a format know no code points."""
    metadata: bool = True
    """Whether it holds EXIF and XMP."""
    iptc: bool = False
    texts: bool = False
    """Whether it has a place of its own for comments."""
    extended_xmp: bool = False
    block_bytes: tuple[tuple[str, int], ...] = ()
    """The longest EXIF, XMP and IPTC that it holds, if it limits them."""
    dpi: bool = False
    """Whether it has a place of its own for the DPI. Others may state it in EXIF."""
    aspect: bool = False
    """Whether it holds the shape of its pixels."""
    pixel_size: bool = False
    """Whether it holds what a pixel spans of the subject."""
    measurements: bool = False
    """Whether it holds further channels, NoData, a place on the map and a microscope's scale."""
    linear: bool = False
    """Whether it holds only linear light, as floats that are multiplied by alpha."""
    frames: Literal["animation", "pages"] | None = None
    companions: Literal["gain map", "any"] | None = None
    """The further pictures that it holds beside the main one."""
    quality: int = 100
    """The default quality for writing."""
    written: bool = True
    rewritten: bool = False
    """Whether everything that is read of it can be written again."""
    streamed: bool = False
    """Whether its decoder gives a band at a time."""
    ending: bytes = b""
    """The last bytes of a whole file, if they are always the same."""
    states_length: bool = False
    """Whether opening a file shows that it is cut short, with no pixels decoded."""


_BARE: dict[str, Any] = {"icc": False, "metadata": False}
_STREAMED: dict[str, Any] = {"streamed": True, "rewritten": True}
# fmt: off
PNG = Format(
    "PNG", (".png", ".apng"), "png", rb"\x89PNG", bits=16, alpha=True, cicp=True, gamma=True, iptc=True,
    texts=True, dpi=True, aspect=True, pixel_size=True, frames="animation", ending=b"IEND\xaeB`\x82",
    **_STREAMED,
)
JPEG = Format(
    "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), "jpeg", rb"\xff\xd8\xff", 65_500, cmyk=True,
    iptc=True, texts=True, extended_xmp=True, aspect=True, companions="any", quality=95, ending=b"\xff\xd9",
    block_bytes=(("exif", 65_527), ("xmp", 65_504), ("iptc", 65_506)), dpi=True, **_STREAMED,
)
WEBP = Format(
    "WebP", (".webp",), "webp", rb"RIFF....WEBP", 16_383, alpha=True, grey=False, frames="animation",
    quality=95, rewritten=True, states_length=True,
)
TIFF = Format(
    "TIFF", (".tif", ".tiff"), "tiff", rb"II[*+]\0|MM\0[*+]", bits=32, alpha=True, cmyk=True, iptc=True,
    dpi=True, aspect=True, measurements=True, frames="pages", states_length=True, **_STREAMED,
)
AVIF = Format(
    "AVIF", (".avif", ".avifs"), "avif", rb"....ftyp(....){0,8}avi[fs]", 16_384, bits=16, alpha=True,
    cicp=True, companions="gain map", quality=90, states_length=True,
)
HEIC = Format(
    "HEIC", (".heic", ".heif", ".hif", ".heics", ".heifs"), "heic",
    rb"....ftyp(he[iv][cxms]|m[is]f[1-3]|avc[is]|vvi[cs]|j2(ki|is)|jp(eg|gs))", written=False,
)
JXL = Format("JPEG XL", (".jxl",), "jxl", rb"\xff\x0a|\0\0\0\x0cJXL ", alpha=True, icc=False, quality=95)
GIF = Format(
    "GIF", (".gif",), "gif", rb"GIF8[79]a", 65_535, alpha=True, grey=False, texts=True, frames="animation",
    rewritten=True, ending=b"\0;", **_BARE,
)
BMP = Format(
    "BMP", (".bmp",), "bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", 37_000, dpi=True, **_BARE
)
DDS = Format("DDS", (".dds",), "dds", rb"DDS \x7c\0\0\0", 32_768, alpha=True, **_BARE)
PNM = Format(
    "PNM", (".pnm", ".ppm", ".pgm", ".pbm"), "pnm", rb"P[1-6]\s+[#\d]", bits=16, rewritten=True, **_BARE
)
EXR = Format(
    "EXR", (".exr",), "exr", rb"v/1\x01", bits=32, alpha=True, texts=True, aspect=True, linear=True,
    rewritten=True, **_BARE,
)
# TGA has no signature, so this is a header whose kind, palette and depth go together.
TGA = Format(
    "TGA", (".tga",), "tga",
    rb".(\0[\x02\x03\x0a\x0b]\0{4}.|\x01[\x01\x09].{4}[\x10\x18\x20]).{8}[\x01\x08\x10\x18\x20][\0-\x3f]",
    65_535, alpha=True, rewritten=True, **_BARE,
)
# fmt: on

FORMATS = (PNG, JPEG, WEBP, TIFF, AVIF, HEIC, JXL, GIF, BMP, DDS, PNM, EXR, TGA)
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_USUAL = "png, jpg, webp, tif, avif, jxl, gif, bmp, dds, tga, exr, ppm or pgm"

UNREADABLE_SUFFIXES = (".jp2", ".j2k", ".jpf", ".jxr", ".pfm", ".psd", ".qoi", ".ktx", ".ktx2")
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
    format = BY_SUFFIX.get(suffix.lower())
    if not (format and format.written) or suffix.lower() == ".pbm":  # an enlargement has greys too
        raise UsageError(f"{subject}: an image cannot be written as '{suffix[1:]}'; use {_USUAL}")
    return format


def format_for(target: Path) -> Format:
    return format_named(target.suffix, target)
