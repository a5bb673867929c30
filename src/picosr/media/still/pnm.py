"""PGM and PPM. Pillow parses the header, but has no 16-bit colour, which raw developers write."""

from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np

from picosr.media.formats import PNM
from picosr.media.still.decoders import Check, array_frame, open_pillow
from picosr.media.still.frame import Page, Still
from picosr.pipeline.pillow import plain_mode


def read_pnm(path: Path, check: Check) -> Still:
    with open_pillow(path, PNM) as image:
        check(image.size, 1)
        codec, _, offset, options = image.tile[0]
        if image.mode == "1" or options in ("L", "RGB"):
            return Still(PNM, [array_frame(path, np.asarray(plain_mode(image)))])
    white = options[-1] if isinstance(options, tuple) else 65535
    shape = image.height, image.width, len(image.getbands())
    stored, data = np.dtype(">u2" if white > 255 else "u1"), path.read_bytes()[offset:]
    if codec == "ppm_plain":
        samples = np.array(data.split()[: prod(shape)]).astype(np.float32)
    else:
        samples = np.frombuffer(data, stored, prod(shape)).astype(np.float32)
    pixels = np.rint(samples.clip(0, white) * (np.iinfo(stored).max / white)).astype(stored.type)
    return Still(PNM, [array_frame(path, pixels.reshape(shape))])


def write_pnm(file: BinaryIO, page: Page) -> None:
    layout = page.layout
    file.write(b"P%d\n%d %d\n%d\n" % (6 if layout.colours == 3 else 5, *layout.size, 2**layout.bits - 1))
    file.writelines(band.astype(band.dtype.newbyteorder(">")).tobytes() for band in page.bands)
