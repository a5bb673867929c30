"""BMP."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from picosr.media.description import Colour
from picosr.media.formats import BMP
from picosr.media.still.codecs.pillow import image_of, single_frame
from picosr.media.still.frame import Check, Encoding, Frame, Page, Still
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import rescaled
from picosr.pipeline.steps import Array

_FILE_HEADER, _CORE_HEADER, _V5_HEADER = 14, 12, 124  # their lengths
_MASKED, _MASKED_WITH_ALPHA = 3, 6
_MOST_DPI = 50_000_000  # pixels a metre fill 31 bits


def _unmasked(words: Array, mask: int) -> Array:
    lowest = mask & -mask or 1
    return rescaled((words & mask) // lowest, 0, mask // lowest or 1, np.dtype("u1"))


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    start, length = struct.unpack_from("<2I", data, 10)
    if length == _CORE_HEADER:
        return Still(BMP, [single_frame(path, BmpImageFile, Metadata())])
    width, height, bits, compression, across, down = struct.unpack_from("<2i2xHI4x2i", data, 18)
    check((width, abs(height)), 1)
    metadata = Metadata(dpi=(across * 0.0254, down * 0.0254) if min(across, down) > 0 else None)
    if length == _V5_HEADER and data[70:74] == b"DEBM":  # an embedded profile
        offset, count = struct.unpack_from("<2I", data, 126)
        metadata = replace(metadata, colour=Colour(icc=data[_FILE_HEADER + offset :][:count] or None))
    if compression not in (_MASKED, _MASKED_WITH_ALPHA) or bits not in (16, 32):
        return Still(BMP, [single_frame(path, BmpImageFile, metadata)])
    # Any masks are allowed. Pillow knows a few, and imagecodecs takes the spare bits for alpha.
    *masks, alpha = struct.unpack_from("<4I", data.ljust(70), 54)
    masks += [alpha] if alpha and (length >= 56 or compression == _MASKED_WITH_ALPHA) else []
    stride = -(-width * bits // 32) * (32 // bits)
    words = np.frombuffer(data, f"<u{bits // 8}", stride * abs(height), start).reshape(-1, stride)
    words = words[:: -1 if height > 0 else 1, :width].astype(np.uint32)
    if len(masks) == 4 and not (words & alpha).any():  # its writer left alpha unused, and browsers show it
        masks.pop()
    return Still(BMP, [Frame.of(path, np.dstack([_unmasked(words, mask) for mask in masks]), metadata)])


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    image_of(pages[0]).save(file, "BMP", dpi=[min(dpi, _MOST_DPI) for dpi in pages[0].metadata.dpi or (0, 0)])
