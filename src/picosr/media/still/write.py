"""Writing pictures to a file, in the format that its suffix names."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import BinaryIO

import pyvips
from PIL import Image

from picosr.atomic import atomic_path
from picosr.errors import InputError
from picosr.media.formats import AVIF, BMP, GIF, JPEG, PNG, TIFF, WEBP, Format, format_for
from picosr.media.still.feed import encode
from picosr.media.still.frame import Page, cause_of
from picosr.media.still.metadata import EXIF_PREFIX, Metadata
from picosr.media.still.png import write_png
from picosr.media.still.pnm import write_pnm
from picosr.media.still.tags import CLASSIC, IPTC_RESOURCE
from picosr.media.still.tiff import write_tiff
from picosr.media.still.webp import write_animation
from picosr.pipeline.bands import thread_count

_MOST_BMP_DPI = 50_000_000  # pixels a metre fill 31 bits


def write_still(
    path: Path,
    pages: Sequence[Page],
    *,
    plays: int = 0,
    poster: Page | None = None,
    quality: int | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    source: Path | None = None,
) -> None:
    """Write `pages`, which the format must be able to hold (see `fit`), with no partial file on failure.

    plays: how often an animation plays, 0 being for ever.
    poster: what an APNG shows where it is not played. Other formats have no place for it.
    quality: from 1 to 100, for JPEG, WebP and AVIF. For WebP, 100 is lossless.
    """
    format = format_for(path)
    width, height = max((page.layout.size for page in pages), key=max)
    if max(width, height) > format.max_side:
        advice = ", or write png or tif" if max(width, height) <= PNG.max_side else ""
        raise InputError(
            f"{path}: {width}x{height} is too large for {format.name}, which holds "
            f"{format.max_side:,} pixels a side; choose a smaller size{advice}"
        )
    try:
        with atomic_path(path, overwrite=overwrite, source=source) as temporary, temporary.open("wb") as file:
            if format is PNG:
                write_png(file, pages, plays, poster, thread_count(threads))
            elif format is TIFF:
                write_tiff(file, pages, thread_count(threads))
            else:
                _write_other(file, format, pages, plays, quality or format.quality)
    except pyvips.Error as error:
        raise InputError(
            f"{path}: cannot be written as {format.name} ({cause_of(error)}); try png or tif"
        ) from error


def _write_other(
    file: BinaryIO, format: Format, pages: Sequence[Page], plays: int, quality: int | None
) -> None:
    first = pages[0]
    if format is JPEG:
        _write_jpeg(file, first, quality)
    elif format is AVIF:
        av1 = {"Q": quality, "compression": "av1", "subsample_mode": "off", "effort": 1}
        _save(file, first, "heifsave_target", bitdepth=12 if first.layout.bits > 8 else 8, **av1)
    elif format is WEBP:
        lossy = {"Q": quality, "smart_subsample": True, "effort": 2}
        options = {"lossless": True, "Q": 30, "effort": 1} if quality == 100 else lossy
        if len(pages) > 1:
            write_animation(file, pages, plays, options)
        else:
            _save(file, first, "webpsave_target", **options)
    elif format is GIF:
        _write_gif(file, pages, plays)
    elif format is BMP:
        pixels = first.pixels()
        image = Image.fromarray(pixels if first.layout.colours == 3 else pixels[..., 0])
        image.save(file, "BMP", dpi=[min(dpi, _MOST_BMP_DPI) for dpi in first.metadata.dpi or (0, 0)])
    else:
        write_pnm(file, first)


def _photoshop_block(iptc: bytes) -> bytes:
    return (
        b"Photoshop 3.0\0"
        + struct.pack(">4sH2xI", b"8BIM", IPTC_RESOURCE, len(iptc))
        + iptc
        + bytes(len(iptc) % 2)
    )


def _attach(image: pyvips.Image, metadata: Metadata) -> tuple[pyvips.Image, int]:
    """`image` with `metadata`, and the `keep` flags that save no more than that."""
    fields = {
        "exif-data": (1, metadata.exif and EXIF_PREFIX + metadata.exif),
        "xmp-data": (2, metadata.xmp),
        "iptc-data": (4, metadata.iptc and _photoshop_block(metadata.iptc)),
        "icc-profile-data": (8, metadata.icc),
    }
    image, keep = image.copy(), 0
    for name, (flag, block) in fields.items():
        if block:
            image.set_type(pyvips.GValue.blob_type, name, block)
            keep |= flag
    across, down = metadata.dpi or (72, 72)  # what readers assume of a file that does not say
    image = image.copy(xres=across / 25.4, yres=down / 25.4)
    image.set_type(pyvips.GValue.gstr_type, "resolution-unit", "in")
    return image, keep


def _save(file: BinaryIO, page: Page, saver: str, **options: object) -> None:
    def save(image: pyvips.Image, target: pyvips.Target) -> None:
        image, keep = _attach(image, page.metadata)
        pyvips.Operation.call(saver, image, target, keep=keep, **options)

    encode(file, page.layout, page.bands, save)


def _write_jpeg(file: BinaryIO, page: Page, quality: int | None) -> None:
    """libvips leaves out the JFIF segment, which holds the DPI, so room is left for it at the start."""
    dpi = page.metadata.dpi
    density = (1, *(min(max(1, round(value)), 65535) for value in dpi)) if dpi else (0, 1, 1)
    jfif = struct.pack(">2H5s3B2H2x", 0xFFE0, 16, b"JFIF", 1, 1, *density)
    if page.layout.colours == 4:  # JFIF has no CMYK. An EXIF block, even an empty one, gets the DPI instead.
        exif = page.metadata.exif or (CLASSIC + bytes(6) if dpi else None)
        jfif, page = b"", replace(page, metadata=replace(page.metadata, exif=exif))
    file.write(jfif)
    # Colour stays at full resolution: halving it would undo its enlargement.
    _save(file, page, "jpegsave_target", Q=quality, subsample_mode="off")
    file.seek(0)
    file.write(b"\xff\xd8" + jfif)


def _write_gif(file: BinaryIO, pages: Sequence[Page], plays: int) -> None:
    width, height = pages[0].layout.size
    # GIF counts hundredths of a second. Rounding the running total keeps the whole from drifting.
    times = [0, *(10 * round(100 * time) for time in accumulate(page.seconds for page in pages))]

    def save(image: pyvips.Image, target: pyvips.Target) -> None:
        image = image.copy()
        image.set_type(pyvips.GValue.array_int_type, "delay", [b - a for a, b in pairwise(times)])
        image.set_type(pyvips.GValue.gint_type, "loop", plays)
        image.gifsave_target(
            target, page_height=height, keep_duplicate_frames=True, interpalette_maxerror=0, effort=4
        )

    strip = replace(pages[0].layout, size=(width, height * len(pages)))
    encode(file, strip, chain.from_iterable(page.bands for page in pages), save)
