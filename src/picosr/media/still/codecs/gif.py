"""GIF. Pillow reads it, and libvips, which chooses better palettes, writes it."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from picosr.media.formats import GIF
from picosr.media.still.codecs import vips
from picosr.media.still.codecs.pillow import animated_frames
from picosr.media.still.frame import CUT_SHORT, Check, Encoding, Page, Still
from picosr.media.still.metadata import COMMENT, Metadata, named_text

_EXTENSION, _IMAGE, _TRAILER = b"!", b",", b";"
_COMMENT_BLOCK = b"!\xfe"


def _palette_bytes(flags: bytes) -> int:
    return 6 << (flags[0] & 7) if flags and flags[0] & 0x80 else 0


def _has_trailer(data: bytes) -> bool:
    """Whether the blocks lead to the byte that ends a GIF. No library tells a cut between two frames."""
    at = 13 + _palette_bytes(data[10:11])
    while (kind := data[at : at + 1]) not in (b"", _TRAILER):
        if kind in (_EXTENSION, _IMAGE):
            at += 2 if kind == _EXTENSION else 11 + _palette_bytes(data[at + 9 : at + 10])
            while at < len(data) and data[at]:
                at += 1 + data[at]
        at += 1
    return bool(kind)


def read(path: Path, check: Check) -> Still:
    with GifImageFile(path) as image:
        comment, repeats = image.info.get("comment"), image.info.get("loop")
    metadata = Metadata(texts=((COMMENT, comment),) if comment else ())
    frames = animated_frames(path, GifImageFile, check, metadata)
    notes = [] if _has_trailer(path.read_bytes()) else [CUT_SHORT]
    return Still(GIF, frames, 1 if repeats is None else repeats and repeats + 1, notes=notes)


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout = pages[0].layout
    width, height = layout.size
    # GIF counts hundredths of a second. Rounding the running total keeps the whole from drifting.
    times = [0, *(10 * round(100 * time) for time in accumulate(page.seconds for page in pages))]
    fields = {"delay": [after - before for before, after in pairwise(times)], "loop": encoding.plays}
    options = {"page_height": height, "keep_duplicate_frames": True, "interpalette_maxerror": 0, "effort": 4}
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
