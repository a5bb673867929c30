"""DDS textures. Any block compression is read, and none is written."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from PIL.DdsImagePlugin import DdsImageFile

from picosr.errors import InputError
from picosr.media.formats import DDS
from picosr.media.still.codecs.pillow import image_of, single_frame
from picosr.media.still.frame import Check, Encoding, Page, Still
from picosr.media.still.metadata import Metadata

_CUBE_OR_VOLUME = 0x200200


def read(path: Path, check: Check) -> Still:
    with path.open("rb") as file:
        levels, code, caps, layers = struct.unpack("<28xI52x4s24xI24xI", file.read(144).ljust(144, b"\0"))
    if caps & _CUBE_OR_VOLUME or (code == b"DX10" and layers > 1):
        raise InputError(
            f"{path}: is a cube map, a volume or an array of textures; save each picture on its own"
        )
    try:
        frame = single_frame(path, DdsImageFile, Metadata())
    except NotImplementedError as error:
        raise InputError(
            f"{path}: this kind of DDS is not read ({error}); save it as RGBA or BC1 to BC7"
        ) from None
    return Still(DDS, [frame], notes=["its smaller mipmap levels are left out"] if levels > 1 else [])


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    image_of(pages[0]).save(file, "DDS")
