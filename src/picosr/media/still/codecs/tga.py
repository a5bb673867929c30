"""TGA, as games store textures."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL.TgaImagePlugin import TgaImageFile

from picosr.media.formats import TGA
from picosr.media.still.codecs.pillow import image_of
from picosr.media.still.frame import Check, Encoding, Frame, Page, Still
from picosr.media.still.metadata import Metadata
from picosr.pipeline.pillow import plain_mode

_DESCRIPTOR, _ALPHA_BITS = 17, 0x0F


def read(path: Path, check: Check) -> Still:
    with path.open("rb") as file:
        states_alpha = file.read(_DESCRIPTOR + 1)[_DESCRIPTOR] & _ALPHA_BITS
    with TgaImageFile(path) as image:
        check(image.size, 1)
        plain = plain_mode(image)
        pixels = np.asarray(plain)
    if plain.mode.endswith("A") and not states_alpha and np.ptp(pixels[..., -1]) == 0:  # the bits are spare
        pixels = pixels[..., :-1]
    return Still(TGA, [Frame.of(path, pixels, Metadata())])


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    image_of(pages[0]).save(file, "TGA")
