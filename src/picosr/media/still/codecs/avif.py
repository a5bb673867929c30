"""Reading AVIF. imagecodecs has any depth but no metadata, and Pillow has sequences but only 8 bits."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import imagecodecs

from picosr.media.description import RGB, Crop
from picosr.media.formats import AVIF
from picosr.media.still.codecs.avif_write import write
from picosr.media.still.codecs.boxes import boxes
from picosr.media.still.codecs.heif import Heif, Properties, described
from picosr.media.still.codecs.heif_gain import read_with_gain_map
from picosr.media.still.frame import Check, Frame, Layout, Still, in_bands
from picosr.media.still.samples import widened
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Array

__all__ = ["read", "write"]

# EXIF's orientation, by the quarter turns of `irot`, and then by `imir`: none, top to bottom, left to right.
_ORIENTATIONS = ((1, 4, 2), (8, 5, 7), (3, 2, 4), (6, 7, 5))
_DEEP, _TWELVE_BITS, _GREY = 0x40, 0x20, 0x10  # flags of `av1C`


def _crop(clap: bytes, size: Size) -> Crop:
    """The box states the width and the height, then how far their centre lies from the picture's."""
    numbers = struct.unpack(">4IiIiI", clap)
    width, height, across, down = map(Fraction, numbers[::2], numbers[1::2])
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    return Crop(left, top, size[0] - left - round(width), size[1] - top - round(height))


def _read_sequence(path: Path, check: Check, found: Properties) -> Still:
    from PIL.AvifImagePlugin import AvifImageFile

    from picosr.media.still.codecs.pillow import animated_frames, metadata_of

    with AvifImageFile(path) as image:
        metadata = described(metadata_of(image), found) if found else metadata_of(image)
        if b"clap" in found:
            metadata = replace(metadata, crop=_crop(found[b"clap"], image.size))
    notes = ["its frames are read with 8 bits"] if found.get(b"pixi", b"\0")[-1] > 8 else []
    frames = animated_frames(path, AvifImageFile, check, metadata)
    return Still(AVIF, frames, plays=0, lossy=True, notes=notes)


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    if b"avis" in bytes(next(boxes(data))[1]):
        file = Heif(data)  # a sequence need not have a main picture
        return _read_sequence(path, check, file.properties(file.main) if file.main else {})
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
    coded = file.links(b"dimg").get(file.main, [file.main])[0]  # a grid's first tile states the depth
    flags = file.properties(coded)[b"av1C"][2]
    bits = 8 if not flags & _DEEP else 12 if flags & _TWELVE_BITS else 10
    has_alpha = any(file.auxiliary(item, b"alpha") for item in (file.main, coded))
    layout = Layout(size, 1 if flags & _GREY else 3, has_alpha, 16 if bits > 8 else 8)

    def bands() -> Iterator[Array]:
        return (widened(band, bits) for band in in_bands(imagecodecs.avif_decode(data)))

    # Only lossless files store RGB itself.
    lossy = metadata.colour.matrix != RGB
    return Still(AVIF, [Frame.stored(path, layout, bands, metadata)], lossy=lossy, notes=file.notes())
