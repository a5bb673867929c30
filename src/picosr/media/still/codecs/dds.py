"""DDS textures. Any block compression is read, and none is written."""

import struct
from collections.abc import Iterator, Sequence
from io import BytesIO
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL.DdsImagePlugin import DdsImageFile

from picosr.errors import InputError
from picosr.media.formats import DDS
from picosr.media.still.codecs.pillow import image_of, single_frame
from picosr.media.still.frame import Check, Encoding, Frame, Layout, Page, Still, in_bands
from picosr.media.still.metadata import Metadata
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Array

_CUBE_OR_VOLUME, _GREY, _PREMULTIPLIED = 0x200200, 0x20000, 2
_HEADER = struct.Struct("<12x2I8xI48xI4sI20xI12xI8x2I")
_CODE_AT, _KIND_AT = 84, 128  # the four-letter code, and the DXGI format that follows the code "DX10"
_SAME_BLOCKS = {72: 71, 75: 74, 78: 77}  # Pillow does not know that BC1 to BC3 may be marked as sRGB
_STRAIGHT = {b"DXT2": b"DXT3", b"DXT4": b"DXT5"}  # the same blocks, but not multiplied by alpha
_PLAIN = {
    2: ("<f4", "RGBA"),
    6: ("<f4", "RGB"),
    10: ("<f2", "RGBA"),
    11: ("<u2", "RGBA"),
    41: ("<f4", "R"),
    54: ("<f2", "R"),
    56: ("<u2", "R"),
    61: ("u1", "R"),
    **dict.fromkeys((87, 90, 91), ("u1", "BGRA")),
    **dict.fromkeys((88, 92, 93), ("u1", "BGRX")),
}
"""The uncompressed DXGI formats that Pillow does not read: their samples' type and order."""
_OLD_NUMBERS = {36: 11, 111: 54, 113: 10, 114: 41, 116: 2}  # Direct3D 9 put these in place of the code


def _plain_frame(path: Path, size: Size, kind: int, start: int, metadata: Metadata) -> Frame:
    stored, names = np.dtype(_PLAIN[kind][0]), _PLAIN[kind][1]
    order = [names.index(name) for name in "RGBA" if name in names]
    layout = Layout(size, min(3, len(names)), "A" in names, 32 if stored.kind == "f" else 8 * stored.itemsize)

    def bands() -> Iterator[Array]:
        samples = np.frombuffer(path.read_bytes(), stored, prod(size) * len(names), start)
        return (band[..., order].astype(layout.dtype) for band in in_bands(samples.reshape(*size[::-1], -1)))

    return Frame.stored(path, layout, bands, metadata)


def read(path: Path, check: Check) -> Still:
    with path.open("rb") as file:
        header = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    height, width, levels, flags, code, bits, caps, kind, layers, alpha_mode = header
    if code != b"DX10":
        kind = 56 if (flags, bits) == (_GREY, 16) else _OLD_NUMBERS.get(int.from_bytes(code, "little"), 0)
        layers, alpha_mode = 1, _PREMULTIPLIED * (code in _STRAIGHT)
    if caps & _CUBE_OR_VOLUME or layers > 1:
        raise InputError(
            f"{path}: is a cube map, a volume or an array of textures; save each picture on its own"
        )

    def opened(path: Path) -> DdsImageFile:
        data = bytearray(path.read_bytes())
        data[_CODE_AT : _CODE_AT + 4] = _STRAIGHT.get(code, code)
        if kind in _SAME_BLOCKS:
            data[_KIND_AT] = _SAME_BLOCKS[kind]
        return DdsImageFile(BytesIO(data))

    metadata = Metadata(premultiplied=alpha_mode & 7 == _PREMULTIPLIED)
    start = _HEADER.size if code == b"DX10" else _KIND_AT
    try:
        if kind in _PLAIN:
            frame = _plain_frame(path, (width, height), kind, start, metadata)
        else:
            frame = single_frame(path, opened, metadata)
    except NotImplementedError as error:
        raise InputError(
            f"{path}: this kind of DDS is not read ({error}); save it as RGBA or BC1 to BC7"
        ) from None
    return Still(DDS, [frame], notes=["its smaller mipmap levels are left out"] if levels > 1 else [])


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    image_of(pages[0]).save(file, "DDS")
