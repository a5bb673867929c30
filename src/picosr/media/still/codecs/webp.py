"""WebP. Pillow reads it, and libvips, which keeps colour sharp, encodes each frame.

The chunks are put together here: libwebp's assembler merges frames and alters short delays.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from picosr.media.formats import WEBP
from picosr.media.still.codecs import vips
from picosr.media.still.codecs.changes import changes
from picosr.media.still.codecs.chunks import WEBP_PIXELS, Chunk, riff_chunk, riff_chunks
from picosr.media.still.codecs.pillow import animated_frames, metadata_of, single_frame
from picosr.media.still.codecs.zeros import zeros_notes
from picosr.media.still.frame import Check, Encoding, Page, Still
from picosr.pipeline.steps import Array

_ANIMATED, _XMP, _EXIF, _ALPHA, _ICC = 2, 4, 8, 16, 32
_REPLACE = b"\x02"  # neither blend the frame nor clear it afterwards


def _numbers(*values: int) -> bytes:
    return b"".join(min(value, 2**24 - 1).to_bytes(3, "little") for value in values)


def _joined(chunks: Iterable[tuple[bytes, bytes | None]]) -> bytes:
    return b"".join(riff_chunk(name, data) for name, data in chunks if data)


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    names = {name for name, _ in riff_chunks(data)}
    lossy = b"VP8 " in names
    # A flat area is coded as zeros too, so a few mean nothing, and many prove nothing.
    notes = zeros_notes([data], harmless=0.15, fatal=1)
    with WebPImageFile(path) as image:
        metadata, plays = metadata_of(image), image.info.get("loop", 0)
    if b"ANIM" in names:
        return Still(WEBP, animated_frames(path, WebPImageFile, check, metadata), plays, lossy, notes=notes)
    return Still(WEBP, [single_frame(path, WebPImageFile, metadata)], lossy=lossy, notes=notes)


def _pixel_chunks(pixels: Array, quality: int) -> list[Chunk]:
    lossy = {"Q": quality, "smart_subsample": True, "effort": 2}
    options = {"lossless": True, "Q": 30, "effort": 1} if quality == 100 else lossy
    options |= vips.KEEP_HIDDEN
    encoded = vips.encode("webpsave", pixels, {}, options)
    return [chunk for chunk in riff_chunks(encoded) if chunk[0] in WEBP_PIXELS]


def _animation_chunks(pages: Sequence[Page], encoding: Encoding) -> Iterator[Chunk]:
    yield b"ANIM", bytes(4) + min(encoding.plays, 65535).to_bytes(2, "little")
    # Milliseconds are rounded on the running total, so that 1/30 s does not drift.
    elapsed, shown = Fraction(0), 0
    for page, left, top, pixels in changes(pages):
        elapsed += page.seconds * 1000
        delay = round(elapsed) - shown
        shown += delay
        place = _numbers(left // 2, top // 2, pixels.shape[1] - 1, len(pixels) - 1, delay) + _REPLACE
        yield b"ANMF", place + _joined(_pixel_chunks(pixels, encoding.quality))


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout, metadata, animated = pages[0].layout, pages[0].metadata, len(pages) > 1
    icc, exif, xmp = metadata.colour.icc, metadata.exif, metadata.xmp
    present = {_ANIMATED: animated, _ALPHA: layout.alpha, _ICC: icc, _EXIF: exif, _XMP: xmp}
    flags = sum(flag for flag, value in present.items() if value)
    head = bytes([flags, 0, 0, 0]) + _numbers(layout.size[0] - 1, layout.size[1] - 1) if flags else None
    quality = encoding.quality
    body = _animation_chunks(pages, encoding) if animated else _pixel_chunks(pages[0].pixels(), quality)
    chunks = [(b"VP8X", head), (b"ICCP", icc), *body, (b"EXIF", exif), (b"XMP ", xmp)]
    file.write(riff_chunk(b"RIFF", b"WEBP" + _joined(chunks)))
