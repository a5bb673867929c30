"""A still image as plain 8-bit pixels, for training, scoring and comparing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from picosr.media.formats import JPEG
from picosr.models.model import Pixels

# Benchmarks are defined on the stored values, so a grey or RGB profile is not applied.
_PLAIN = replace(JPEG, cmyk=False)


def read_pixels(path: Path | str) -> Pixels:
    """The first frame, upright and laid on white, as H x W if it is grey and H x W x 3 if not."""
    from picosr.media.still.fit import fit
    from picosr.media.still.read import open_still

    frame, _ = fit(open_still(Path(path)).frames[0], _PLAIN)
    pixels: Pixels = np.concatenate(list(frame.bands()))
    return pixels if pixels.shape[2] == 3 else pixels[..., 0]
