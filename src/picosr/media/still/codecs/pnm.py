"""PGM and PPM. Pillow parses the header, but has no 16-bit colour, which raw developers write."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from picosr.media.formats import PNM
from picosr.media.still.frame import Check, Encoding, Frame, Page, Still
from picosr.media.still.metadata import Metadata
from picosr.pipeline.pillow import plain_mode


def read(path: Path, check: Check) -> Still:
    with PpmImageFile(path) as image:
        check(image.size, 1)
        codec, _, offset, options = image.tile[0]
        if image.mode == "1" or options in ("L", "RGB"):
            return Still(PNM, [Frame.of(path, np.asarray(plain_mode(image)), Metadata())])
    white = options[-1] if isinstance(options, tuple) else 65535
    shape = image.height, image.width, len(image.getbands())
    stored, data = np.dtype(">u2" if white > 255 else "u1"), path.read_bytes()[offset:]
    if codec == "ppm_plain":
        samples = np.array(data.split()[: prod(shape)]).astype(np.float32)
    else:
        samples = np.frombuffer(data, stored, prod(shape)).astype(np.float32)
    pixels = np.rint(samples.clip(0, white) * (np.iinfo(stored).max / white)).astype(stored.type)
    return Still(PNM, [Frame.of(path, pixels.reshape(shape), Metadata())])


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout = pages[0].layout
    file.write(b"P%d\n%d %d\n%d\n" % (6 if layout.colours == 3 else 5, *layout.size, 2**layout.bits - 1))
    file.writelines(band.astype(band.dtype.newbyteorder(">")).tobytes() for band in pages[0].bands)
