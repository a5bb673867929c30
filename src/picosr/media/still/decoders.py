"""Frames from the two decoders: libvips, which streams, and Pillow, for BMP, PNM and most animations."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pyvips
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.WebPImagePlugin import WebPImageFile

from picosr.errors import InputError
from picosr.media.formats import AVIF, BMP, GIF, PNM, WEBP, Format
from picosr.media.still.exif import dpi_of, orientation_of
from picosr.media.still.frame import Frame, Layout, to_vips
from picosr.media.still.metadata import EXIF_PREFIX, Metadata
from picosr.pipeline.plan import Size
from picosr.pipeline.stages import Array

Load = Callable[[], pyvips.Image]
Check = Callable[[Size, int], None]
"""Refuses so many frames of that size, before any is decoded."""

_BITS = {"uchar": 8, "ushort": 16, "float": 32}
_PILLOW = {AVIF: AvifImageFile, BMP: BmpImageFile, GIF: GifImageFile, PNM: PpmImageFile, WEBP: WebPImageFile}


def stored_frame(
    path: Path, load: Load, layout: Layout, metadata: Metadata, multiscan: bool = False
) -> Frame:
    """From the layout and the metadata of a picture as it is stored."""
    if metadata.orientation > 4:
        layout = replace(layout, size=layout.size[::-1])
        metadata = replace(metadata, dpi=metadata.dpi and metadata.dpi[::-1])
    return Frame(path, layout, load, metadata, multiscan=multiscan)


def _field(image: pyvips.Image, name: str) -> bytes | None:
    return image.get(name) if image.get_typeof(name) else None


def metadata_of(icc: bytes | None, exif: bytes | None, xmp: bytes | None) -> Metadata:
    exif = (exif or b"").removeprefix(EXIF_PREFIX)
    return Metadata(
        icc or None, exif or None, xmp or None, dpi=dpi_of(exif), orientation=orientation_of(exif)
    )


def open_vips(path: Path, loader: str, **options: object) -> tuple[Load, Layout, Metadata]:
    def load() -> pyvips.Image:
        # Naming the loader keeps libvips from reading brackets in the path as options.
        image = pyvips.Operation.call(
            loader, os.fsencode(path), access="sequential", fail_on="error", **options
        )
        return image.colourspace("rgb16") if image.interpretation in ("lab", "labs") else image

    image = load()
    colours = 4 if image.interpretation == "cmyk" else 3 if image.bands > 2 else 1
    if image.format not in _BITS or image.bands > colours + 1:
        raise InputError(
            f"{path}: holds {image.bands} channel(s) of type {image.format}; save it as grey, RGB or CMYK "
            "with unsigned 8-bit, unsigned 16-bit or float samples"
        )
    layout = Layout((image.width, image.height), colours, image.bands > colours, _BITS[image.format])
    metadata = metadata_of(*(_field(image, name) for name in ("icc-profile-data", "exif-data", "xmp-data")))
    if loader == "jpegload" and _field(image, "resolution-unit") and min(image.xres, image.yres) > 0:
        metadata = replace(metadata, dpi=(image.xres * 25.4, image.yres * 25.4))
    return load, layout, metadata


def array_frame(path: Path, pixels: Array) -> Frame:
    return Frame(path, Layout.of(np.atleast_3d(pixels)), partial(to_vips, pixels), Metadata())


def animation(
    path: Path, pictures: Callable[[], Iterator[Array]], seconds: Sequence[Fraction], metadata: Metadata
) -> list[Frame]:
    """Frames for `pictures`, which have alpha. A first reading finds whether any of them uses it."""
    alpha = False
    for picture in pictures():
        alpha = alpha or bool(picture[..., -1].min() < np.iinfo(picture.dtype).max)
    layout = replace(Layout.of(picture), alpha=alpha)
    numbered, current = enumerate(pictures()), (0 if len(seconds) == 1 else -1, picture)

    def load(index: int) -> pyvips.Image:
        nonlocal current
        while current[0] != index:
            current = next(numbered)
        return to_vips(current[1][..., : layout.channels])

    frames = (stored_frame(path, partial(load, index), layout, metadata) for index in range(len(seconds)))
    return [replace(frame, seconds=time) for frame, time in zip(frames, seconds, strict=True)]


def pillow_animation(path: Path, format: Format, check: Check) -> tuple[list[Frame], int | None]:
    """The frames, and the loop count as the file states it."""
    with open_pillow(path, format) as image:
        count, info = getattr(image, "n_frames", 1), dict(image.info)
        check(image.size, count)
    seconds = [Fraction(0)] * count

    def pictures() -> Iterator[Array]:
        with open_pillow(path, format) as image:
            for index in range(count):
                image.seek(index)
                picture = np.asarray(image.convert("RGBA"))
                seconds[index] = Fraction(round(image.info.get("duration", 0)), 1000)
                yield picture

    metadata = metadata_of(*map(info.get, ("icc_profile", "exif", "xmp")))
    return animation(path, pictures, seconds, metadata), info.get("loop")


def open_pillow(path: Path, format: Format) -> ImageFile:
    """`Image.open` without its own pixel limit, which is lower than ours."""
    return _PILLOW[format](path)  # type: ignore[abstract]
