"""Reading AVIF. imagecodecs has any depth but no metadata, and Pillow has the timing but only 8 bits."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np

from picosr.media.description import RGB, Crop
from picosr.media.formats import AVIF
from picosr.media.still.codecs.avif_write import write
from picosr.media.still.codecs.boxes import boxes
from picosr.media.still.codecs.heif import Heif, Properties, described
from picosr.media.still.codecs.heif_gain import read_with_gain_map
from picosr.media.still.codecs.zeros import zeros_notes
from picosr.media.still.frame import Check, Frame, Layout, Still, in_bands
from picosr.media.still.samples import widened
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Array

__all__ = ["read", "write"]

# EXIF's orientation, by the quarter turns of `irot`, and then by `imir`: none, top to bottom, left to right.
_ORIENTATIONS = ((1, 4, 2), (8, 5, 7), (3, 2, 4), (6, 7, 5))
_DEEP, _TWELVE_BITS, _GREY = 0x40, 0x20, 0x10  # flags of `av1C`
_MOST_PLAYS = 65_535  # as many as GIF and WebP count


def _crop(clap: bytes, size: Size) -> Crop:
    """The box states the width and the height, then how far their centre lies from the picture's."""
    numbers = struct.unpack(">4IiIiI", clap)
    width, height, across, down = map(Fraction, numbers[::2], numbers[1::2])
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    return Crop(left, top, size[0] - left - round(width), size[1] - top - round(height))


def _bits(flags: int) -> int:
    return 8 if not flags & _DEEP else 12 if flags & _TWELVE_BITS else 10


def _widened_bands(pixels: Array, bits: int) -> Iterator[Array]:
    return (widened(band, bits) for band in in_bands(pixels))


def _plays(movie: memoryview) -> int:
    """A track's edit list may repeat until the track's duration is filled. With no list, it plays once."""
    track = dict(boxes(next(content for name, content in boxes(movie) if name == b"trak")))
    edits, header = dict(boxes(track.get(b"edts", b""))).get(b"elst"), track[b"tkhd"]
    if not edits or not edits[3] & 1:
        return 1
    (whole,) = struct.unpack_from(">28xq" if header[0] else ">20xi", header)  # all ones means for ever
    (each,) = struct.unpack_from(">8xQ" if edits[0] else ">8xI", edits)
    return -(-whole // each) if 0 < whole <= each * _MOST_PLAYS else 0


def _read_sequence(path: Path, check: Check, data: bytes, movie: memoryview, found: Properties) -> Still:
    from PIL.AvifImagePlugin import AvifImageFile

    from picosr.media.still.codecs.pillow import animated_frames, metadata_of

    notes = zeros_notes([bytes(content) for name, content in boxes(data) if name == b"mdat"])
    with AvifImageFile(path) as image:
        metadata = described(metadata_of(image), found) if found else metadata_of(image)
        if b"clap" in found:
            metadata = replace(metadata, crop=_crop(found[b"clap"], image.size))
    frames = animated_frames(path, AvifImageFile, check, metadata)
    if (bits := _bits(bytes(movie).partition(b"av1C")[2][2])) > 8:
        decoded = imagecodecs.avif_decode(data)
        for index, pixels in enumerate(decoded if len(frames) > 1 else [decoded]):
            deep = Frame.stored(
                path, Layout.of(np.atleast_3d(pixels)), partial(_widened_bands, pixels, bits), metadata
            )
            frames[index] = replace(deep, seconds=frames[index].seconds)
    return Still(AVIF, frames, plays=_plays(movie), lossy=True, notes=notes)


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    if b"avis" in bytes(next(boxes(data))[1]):
        file, movie = Heif(data), dict(boxes(data))[b"moov"]  # a sequence need not have a main picture
        return _read_sequence(path, check, data, movie, file.properties(file.main) if file.main else {})
    return read_with_gain_map(path, data, partial(_read_picture, path, check))


def _read_picture(path: Path, check: Check, data: bytes) -> Still:
    file = Heif(data)
    found = file.properties(file.main)
    size = struct.unpack(">4x2I", found[b"ispe"])
    check(size, 1)
    mirror = 1 + (found[b"imir"][0] & 1) if b"imir" in found else 0
    metadata = replace(
        file.metadata(),
        orientation=_ORIENTATIONS[found.get(b"irot", b"\0")[0] & 3][mirror],
        crop=_crop(found[b"clap"], size) if b"clap" in found else Crop(),
    )
    coded = file.first_tile()
    flags = file.properties(coded)[b"av1C"][2]
    bits = _bits(flags)
    has_alpha = any(file.auxiliary(item, b"alpha") for item in (file.main, coded))
    layout = Layout(size, 1 if flags & _GREY else 3, has_alpha, 16 if bits > 8 else 8)

    def bands() -> Iterator[Array]:
        return _widened_bands(imagecodecs.avif_decode(data), bits)

    # Only lossless files store RGB itself.
    lossy = metadata.colour.matrix != RGB
    return Still(AVIF, [Frame.stored(path, layout, bands, metadata)], lossy=lossy, notes=file.notes())
