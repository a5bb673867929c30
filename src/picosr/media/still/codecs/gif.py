"""GIF. Pillow reads it, and libvips, which chooses better palettes, writes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
import pyvips
from PIL.GifImagePlugin import GifImageFile

from picosr.media.description import Colour
from picosr.media.formats import GIF
from picosr.media.still.codecs import vips
from picosr.media.still.codecs.pillow import animated_frames
from picosr.media.still.frame import CUT_SHORT, Check, Encoding, Page, Still
from picosr.media.still.metadata import COMMENT, Metadata, named_text

_EXTENSION, _IMAGE, _TRAILER = b"!", b",", b";"
_COMMENT_BLOCK = b"!\xfe"
_PROFILE, _XMP = b"\x0bICCRGBG1012", b"\x0bXMP DataXMP"


def _palette_bytes(flags: bytes) -> int:
    return 6 << (flags[0] & 7) if flags and flags[0] & 0x80 else 0


def _blocks(data: bytes) -> Iterator[tuple[bytes, list[int]]]:
    """The kind of each block, and where its parts start and the last one ends. Each starts with its length.

    No library tells a cut between two frames, or gives every extension.
    """
    at = 13 + _palette_bytes(data[10:11])
    while (kind := data[at : at + 1]) not in (b"", _TRAILER):
        if kind in (_EXTENSION, _IMAGE):
            starts = [at := at + (2 if kind == _EXTENSION else 11 + _palette_bytes(data[at + 9 : at + 10]))]
            while at < len(data) and data[at]:
                starts.append(at := at + 1 + data[at])
            yield kind, starts
        at += 1
    yield kind, []


def read(path: Path, check: Check) -> Still:
    with GifImageFile(path) as image:
        comment, repeats = image.info.get("comment"), image.info.get("loop")
    data, metadata = path.read_bytes(), Metadata(texts=((COMMENT, comment),) if comment else ())
    for kind, starts in _blocks(data):
        name = data[starts[0] : starts[1]] if kind == _EXTENSION and len(starts) > 2 else b""
        if name == _PROFILE:
            icc = b"".join(data[start + 1 : end] for start, end in pairwise(starts[1:]))
            metadata = replace(metadata, colour=Colour(icc=icc))
        elif name == _XMP:  # it is not cut into parts: a ramp of bytes after it leads any reader to the end
            metadata = replace(metadata, xmp=data[starts[1] : starts[-1]].partition(b"\x01\xff")[0] or None)
    frames = animated_frames(path, GifImageFile, check, metadata)
    notes = [] if kind == _TRAILER else [CUT_SHORT]
    return Still(GIF, frames, 1 if repeats is None else repeats and repeats + 1, notes=notes)


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout = pages[0].layout
    width, height = layout.size
    # GIF counts hundredths of a second. Rounding the running total keeps the whole from drifting.
    times = [0, *(10 * round(100 * time) for time in accumulate(page.seconds for page in pages))]
    fields = {"delay": [after - before for before, after in pairwise(times)], "loop": encoding.plays}
    options = {"page_height": height, "interpalette_maxerror": 0, "effort": 4}
    if pyvips.at_least_libvips(8, 17):  # a system's older libvips joins equal frames, and adds up their times
        options["keep_duplicate_frames"] = True
    with TemporaryFile() as frames:  # libvips takes them as one tall picture, which may not fit in memory
        frames.writelines(band.tobytes() for page in pages for band in page.bands)
        pixels = np.memmap(frames, np.uint8, shape=(height * len(pages), width, layout.channels))
        data = vips.encode("gifsave", pixels, fields, options)
    # Comments go before the first frame, where readers look for them: after the header and its palette.
    start = 13 + _palette_bytes(data[10:11])
    file.write(data[:start])
    if text := b"\n".join(named_text(*pair) for pair in pages[0].metadata.texts):
        blocks = (text[at : at + 255] for at in range(0, len(text), 255))
        file.write(_COMMENT_BLOCK + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0")
    file.write(data[start:])
