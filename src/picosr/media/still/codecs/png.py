"""PNG and APNG. libvips reads the pixels. No library streams 16 bits or frames out on several threads."""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from picosr.media.description import LIMITED
from picosr.media.formats import PNG
from picosr.media.still.codecs import vips
from picosr.media.still.codecs.changes import changes
from picosr.media.still.codecs.chunks import PNG_SIGNATURE, Chunk, png_chunk, png_chunks
from picosr.media.still.codecs.deflate import deflate, map_strips, strip_rows
from picosr.media.still.codecs.png_metadata import metadata_chunks, read_metadata
from picosr.media.still.frame import Check, Encoding, Frame, Layout, Page, Still
from picosr.media.still.samples import full_range, full_scale
from picosr.pipeline.steps import Array

_FILTER_UP = 2
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x01", b"\x03\x00"


def read(path: Path, check: Check) -> Still:
    with path.open("rb") as file:
        chunks = list(png_chunks(file, skipped=(b"IDAT", b"fdAT")))
    named = dict(chunks)
    width, height, depth, kind, interlaced = struct.unpack(">2I2B2xB", named.get(b"IHDR", b""))
    check((width, height), max(1, int.from_bytes(named.get(b"acTL", b"")[:4])))
    notes: list[str] = []
    metadata, poster, plays = read_metadata(chunks, notes), None, None
    if b"acTL" in named:
        from picosr.media.still.codecs.animation import animation
        from picosr.media.still.codecs.apng import Apng

        apng = Apng(path)
        frames, plays = animation(path, apng.pictures, apng.seconds, metadata), apng.plays
        poster = frames.pop(0) if apng.has_poster else None
    else:
        has_alpha = kind > 3 or b"tRNS" in named
        layout = Layout((width, height), 3 if kind & 2 else 1, has_alpha, 16 if depth > 8 else 8)
        frames = [Frame.stored(path, layout, partial(_bands, path, layout), metadata, bool(interlaced))]
    if metadata.colour.range == LIMITED:
        step = partial(full_range, colours=frames[0].layout.colours, bits=frames[0].layout.bits)
        frames = [frame.mapped(step, frame.layout) for frame in frames]
    return Still(PNG, frames, plays, poster=poster, notes=notes)


def _bands(path: Path, layout: Layout) -> Iterator[Array]:
    for band in vips.decode("pngload", path):
        # The decoder passes over a tRNS chunk that is damaged or out of place.
        missing = layout.channels - band.shape[2]
        yield np.dstack([band, np.full_like(band[..., :1], full_scale(band.dtype))]) if missing == 1 else band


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
    """`seconds` as a ratio of two 16-bit numbers."""
    finest = max(1, 65535 // (int(seconds) + 1))
    return min(seconds, Fraction(65535)).limit_denominator(finest).as_integer_ratio()


def _picture_chunks(page: Page, threads: int) -> Iterator[Chunk]:
    return ((b"IDAT", data) for data in _compressed(page.bands, page.layout, threads))


def _pixel_chunks(pages: Sequence[Page], encoding: Encoding) -> Iterator[Chunk]:
    poster, threads = encoding.poster, encoding.threads
    if len(pages) == 1 and not poster:
        yield from _picture_chunks(pages[0], threads)
        return
    yield b"acTL", struct.pack(">2I", len(pages), encoding.plays)
    if poster:
        yield from _picture_chunks(poster, threads)
    numbers = count()
    for page, left, top, pixels in changes(pages):
        place = (pixels.shape[1], len(pixels), left, top)
        yield b"fcTL", struct.pack(">5I2H2x", next(numbers), *place, *_delay(page.seconds))
        for data in _compressed([pixels], page.layout, threads):
            is_first = page is (poster or pages[0])
            yield (b"IDAT", data) if is_first else (b"fdAT", next(numbers).to_bytes(4) + data)


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout = pages[0].layout
    colour_type = 2 * (layout.colours == 3) + 4 * layout.alpha
    header = b"IHDR", struct.pack(">2I2B3x", *layout.size, layout.bits, colour_type)
    pixels = _pixel_chunks(pages, encoding)
    file.write(PNG_SIGNATURE)
    for chunk in chain([header], metadata_chunks(pages[0].metadata), pixels, [(b"IEND", b"")]):
        file.write(png_chunk(*chunk))
