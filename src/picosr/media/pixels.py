"""A still image as plain 8-bit pixels, for training, scoring and comparing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from picosr.media.description import Colour
from picosr.media.formats import JPEG
from picosr.models.model import Pixels

_PLAIN = JPEG._replace(cmyk=False)


def read_pixels(path: Path | str) -> Pixels:
    """The first frame, upright and laid on white, as H x W if it is grey and H x W x 3 if not."""
    from picosr.media.still.fit import fit
    from picosr.media.still.read import open_still

    frame = open_still(Path(path)).frames[0]
    # Benchmarks are defined on the stored values, so a gamma or a grey or RGB profile is not applied.
    if frame.layout.colours != 4 and not frame.metadata.colour.is_hdr:
        frame = replace(frame, metadata=replace(frame.metadata, colour=Colour()))
    frame, _ = fit(frame, _PLAIN)
    pixels: Pixels = np.concatenate(list(frame.bands()))
    return pixels if pixels.shape[2] == 3 else pixels[..., 0]
