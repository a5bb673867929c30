"""Opening a file: its header and metadata now, its pixels when they are asked for."""

import struct
from collections.abc import Callable
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from picosr.errors import InputError
from picosr.media.formats import AVIF, BMP, GIF, JPEG, MAX_PIXELS, PNG, PNM, TIFF, WEBP, Format, format_of
from picosr.media.still import tags
from picosr.media.still.apng import Apng
from picosr.media.still.chunks import png_chunks, riff_chunks
from picosr.media.still.decoders import (
    Check,
    animation,
    array_frame,
    metadata_of,
    open_pillow,
    open_vips,
    pillow_animation,
    stored_frame,
)
from picosr.media.still.frame import Still, decoding
from picosr.media.still.metadata import Metadata
from picosr.media.still.pnm import read_pnm
from picosr.pipeline.pillow import plain_mode
from picosr.pipeline.plan import Size

_PNG_KEPT = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"tEXt", b"zTXt", b"iTXt")
_PNG_STALE = (b"XML:com.adobe.xmp\0", b"Raw profile type ")
_STANDARD_LUMA_SUM = 3688  # of the quantisation table in annex K of the JPEG standard, which is quality 50


def open_still(
    path: Path, max_pixels: int = MAX_PIXELS, enlarged: Callable[[Size], Size] = lambda size: size
) -> Still:
    """Open an image of any format that picosr reads, whatever its name says.

    Some are decoded on opening, so an `enlarged` size that would pass the limit is refused here too.
    """

    def check(size: Size, frames: int) -> None:
        refuse_oversize(f"{path}: it has", prod(size) * frames, max_pixels)
        refuse_oversize(f"{path}: enlarged, it would have", prod(enlarged(size)) * frames, max_pixels)

    reader = _READERS[format_of(path)]
    with decoding(path):
        still = reader(path, check)
    for frame in still.frames:
        check(frame.layout.size, 1)
    return still


def refuse_oversize(subject: str, pixels: int, max_pixels: int) -> None:
    if pixels > max_pixels:
        raise InputError(
            f"{subject} {pixels:,} pixels, past the limit of {max_pixels:,}; --max-pixels raises it"
        )


def _read_jpeg(path: Path, check: Check) -> Still:
    load, layout, metadata = open_vips(path, "jpegload", unlimited=True)
    with JpegImageFile(path) as header:
        percent = 100 * sum(header.quantization.get(0, ())) / _STANDARD_LUMA_SUM
        # Of Photoshop's resources, the others hold thumbnails and the old size.
        metadata = replace(metadata, iptc=header.info.get("photoshop", {}).get(tags.IPTC_RESOURCE))
    quality = 100 - percent / 2 if percent < 100 else 5000 / percent
    frame = stored_frame(path, load, layout, metadata, multiscan="progressive" in header.info)
    return Still(JPEG, [frame], lossy=True, jpeg_quality=quality)


def _read_png(path: Path, check: Check) -> Still:
    with path.open("rb") as file:
        chunks = list(png_chunks(file, skipped=(b"IDAT", b"fdAT")))
    named = dict(chunks)
    size = struct.unpack_from(">2I", named.get(b"IHDR", b""))
    check(size, max(1, int.from_bytes(named.get(b"acTL", b"")[:4])))
    load, layout, metadata = open_vips(path, "pngload", unlimited=True)
    kept = [(name, data) for name, data in chunks if name in _PNG_KEPT and not data.startswith(_PNG_STALE)]
    dpi = metadata.dpi
    if b"pHYs" in named:
        across, down, in_metres = struct.unpack(">2IB", named[b"pHYs"])
        if not in_metres:
            kept.append((b"pHYs", named[b"pHYs"]))
        dpi = (across * 0.0254, down * 0.0254) if in_metres and across and down else None
    # libvips sees only the chunks that come before the pixels.
    exif, xmp = (metadata.exif or named.get(b"eXIf"), metadata.xmp)
    for name, data in chunks:
        if name == b"iTXt" and data.startswith(_PNG_STALE[0] + bytes(4)):
            xmp = data[len(_PNG_STALE[0]) + 4 :]
    metadata = replace(metadata_of(metadata.icc, exif, xmp), dpi=dpi, png_chunks=tuple(kept))
    if b"acTL" not in named:
        return Still(PNG, [stored_frame(path, load, layout, metadata, multiscan=bool(named[b"IHDR"][12]))])
    apng = Apng(path)
    frames = animation(path, apng.pictures, apng.seconds, metadata)
    return Still(PNG, frames[apng.has_poster :], apng.plays, poster=frames[0] if apng.has_poster else None)


def _read_webp(path: Path, check: Check) -> Still:
    names = {name for name, _ in riff_chunks(path.read_bytes())}
    if b"ANIM" in names:
        frames, plays = pillow_animation(path, WEBP, check)
        return Still(WEBP, frames, plays or 0, lossy=b"VP8 " in names)
    return Still(WEBP, [stored_frame(path, *open_vips(path, "webpload"))], lossy=b"VP8 " in names)


def is_avif_sequence(path: Path) -> bool:
    with path.open("rb") as file:
        return b"avis" in file.read(48)


def _read_avif(path: Path, check: Check) -> Still:
    """Pillow reads sequences, and interpolates halved colour where libvips repeats it. But it has 8 bits."""
    if not is_avif_sequence(path):
        load, layout, metadata = open_vips(path, "heifload", unlimited=True)
        if layout.bits > 8:  # the container's own rotation is what counts, and the decoder has applied it
            frame = stored_frame(path, load, layout, replace(metadata, orientation=1))
            return Still(AVIF, [frame], lossy=True)
    return Still(AVIF, pillow_animation(path, AVIF, check)[0], plays=0, lossy=True)


def _read_gif(path: Path, check: Check) -> Still:
    frames, repeats = pillow_animation(path, GIF, check)
    return Still(GIF, frames, 1 if repeats is None else repeats and repeats + 1)


def _read_tiff(path: Path, check: Check) -> Still:
    frames, lossy = [], False
    for index, page in tags.read_pages(path):
        load, layout, metadata = open_vips(path, "tiffload", page=index, unlimited=True)
        metadata = replace(
            metadata, exif=page.exif, iptc=page.iptc, dpi=page.dpi, orientation=page.orientation
        )
        frames.append(stored_frame(path, load, layout, metadata))
        lossy |= page.lossy
    return Still(TIFF, frames, lossy=lossy)


def _read_bmp(path: Path, check: Check) -> Still:
    with open_pillow(path, BMP) as image:
        check(image.size, 1)
        frame, dpi = array_frame(path, np.asarray(plain_mode(image))), image.info.get("dpi", (0, 0))
    return Still(BMP, [replace(frame, metadata=Metadata(dpi=dpi if min(dpi) > 0 else None))])


_READERS: dict[Format, Callable[[Path, Check], Still]] = {
    JPEG: _read_jpeg,
    PNG: _read_png,
    WEBP: _read_webp,
    AVIF: _read_avif,
    GIF: _read_gif,
    TIFF: _read_tiff,
    BMP: _read_bmp,
    PNM: read_pnm,
}
