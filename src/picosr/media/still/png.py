"""Writing PNG and APNG. libvips writes no animation and drops the colour chunks; Pillow has no 16-bit RGB."""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, count
from typing import BinaryIO

import numpy as np

from picosr.media.still.changes import changes
from picosr.media.still.chunks import PNG_SIGNATURE, png_chunk
from picosr.media.still.deflate import deflate, map_strips, strip_rows
from picosr.media.still.frame import Layout, Page
from picosr.media.still.metadata import Chunk, Metadata
from picosr.pipeline.stages import Array

_FILTER_UP = 2
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x01", b"\x03\x00"


def _metadata_chunks(metadata: Metadata) -> Iterator[Chunk]:
    if metadata.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)
    if metadata.dpi:
        yield b"pHYs", struct.pack(">2IB", *(min(round(dpi / 0.0254), 2**31 - 1) for dpi in metadata.dpi), 1)
    if metadata.exif:
        yield b"eXIf", metadata.exif
    if metadata.xmp:
        yield b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + metadata.xmp
    yield from metadata.png_chunks


def _pack(strip: Array, above: Array) -> tuple[Array, bytes]:
    def stored(rows: Array) -> Array:
        return np.ascontiguousarray(rows, rows.dtype.newbyteorder(">")).view(np.uint8).reshape(len(rows), -1)

    rows = stored(strip)
    filtered = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
    filtered[:, 0] = _FILTER_UP
    np.subtract(rows[:1], stored(above[None]), out=filtered[:1, 1:])
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    return filtered, deflate(filtered, whole=False)


def _compressed(bands: Iterable[Array], layout: Layout, threads: int) -> Iterator[bytes]:
    """One zlib stream, in pieces."""
    pending, checksum = b"", 1
    for filtered, blocks in map_strips(_pack, bands, strip_rows(layout), threads):
        if pending:
            yield pending
        pending = blocks if pending else _ZLIB_HEADER + blocks
        checksum = zlib.adler32(filtered.data, checksum)
    yield pending + _LAST_BLOCK + checksum.to_bytes(4)


def _delay(seconds: Fraction) -> tuple[int, int]:
    """As a ratio of two 16-bit numbers."""
    return (
        min(seconds, Fraction(65535))
        .limit_denominator(max(1, 65535 // (int(seconds) + 1)))
        .as_integer_ratio()
    )


def _picture_chunks(page: Page, threads: int) -> Iterator[Chunk]:
    return ((b"IDAT", data) for data in _compressed(page.bands, page.layout, threads))


def _animation_chunks(
    pages: Sequence[Page], plays: int, poster: Page | None, threads: int
) -> Iterator[Chunk]:
    yield b"acTL", struct.pack(">2I", len(pages), plays)
    if poster:
        yield from _picture_chunks(poster, threads)
    numbers = count()
    for page, left, top, pixels in changes(pages):
        place = (pixels.shape[1], len(pixels), left, top)
        yield b"fcTL", struct.pack(">5I2H2x", next(numbers), *place, *_delay(page.seconds))
        for data in _compressed([pixels], page.layout, threads):
            is_first = page is (poster or pages[0])
            yield (b"IDAT", data) if is_first else (b"fdAT", next(numbers).to_bytes(4) + data)


def write_png(file: BinaryIO, pages: Sequence[Page], plays: int, poster: Page | None, threads: int) -> None:
    layout = pages[0].layout
    colour_type = 2 * (layout.colours == 3) + 4 * layout.alpha
    header = b"IHDR", struct.pack(">2I2B3x", *layout.size, layout.bits, colour_type)
    animated = len(pages) > 1 or poster
    pixels = (
        _animation_chunks(pages, plays, poster, threads) if animated else _picture_chunks(pages[0], threads)
    )
    file.write(PNG_SIGNATURE)
    for chunk in chain([header], _metadata_chunks(pages[0].metadata), pixels, [(b"IEND", b"")]):
        file.write(png_chunk(*chunk))
