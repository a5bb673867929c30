"""Opening a file: its header and metadata now, its pixels when they are asked for."""

import os
from collections import deque
from collections.abc import Callable
from math import prod
from pathlib import Path

from picosr.errors import InputError
from picosr.media.formats import MAX_PIXELS, format_of
from picosr.media.outcome import CutShort
from picosr.media.still.codecs import codec_for
from picosr.media.still.frame import Still, decoding
from picosr.pipeline.plan import Size

_TAIL_BYTES = 64


def open_still(
    path: Path, max_pixels: int = MAX_PIXELS, enlarged: Callable[[Size], Size] = lambda size: size
) -> Still:
    """Open an image of any format that picosr reads, whatever its name says.

    Some formats are decoded on opening, so a file whose `enlarged` size passes the limit is refused here too.
    """

    def check(size: Size, frames: int) -> None:
        if min(size) < 1:
            raise ValueError("it has no pixels")
        refuse_oversize(f"{path}: it has", prod(size) * frames, max_pixels)
        refuse_oversize(f"{path}: enlarged, it would have", prod(enlarged(size)) * frames, max_pixels)

    codec = codec_for(format_of(path))
    with decoding(path):
        still: Still = codec.read(path, check)
        for frame in (*still.frames, *still.companions):
            check(frame.layout.size, 1)
    return still


def refuse_oversize(subject: str, pixels: int, max_pixels: int) -> None:
    if pixels > max_pixels:
        raise InputError(
            f"{subject} {pixels:,} pixels, past the limit of {max_pixels:,}; --max-pixels raises it"
        )


def is_whole(path: Path) -> bool:
    """Whether an image was written to its end. Most whole files are known without decoding them."""
    format = format_of(path)
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    if format.ending and tail.endswith(format.ending):
        return True
    try:
        still = open_still(path)
        # A broken copy may have the right length but end in zeros, which only decoding shows.
        if not format.states_length or not any(tail):
            deque((band for frame in still.frames for band in frame.stored_bands()), 0)
    except InputError as error:
        return error.__cause__ is None  # only a decoder's failure has a cause, and shows a cut
    return not any(isinstance(note, CutShort) for note in still.notes)
