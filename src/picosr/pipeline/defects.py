"""Finding a sensor's hot and dead pixels."""

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.demosaic.bayer import Site
from picosr.models.model import Pixels
from picosr.pipeline.bands import for_each_band

# A sensor has more defects than the sure ones if those are this many, this share of the pixels, and this
# share of the suspects. Glints give suspects too, but few sure ones.
_FAULTY = (3, 15e-6, 0.2)


def find_defects(
    codes: Pixels, red: Site, sigma: float, threads: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The flat index of each, and the code that belongs there. `sigma` is the noise.

    A suspect among fine detail may be a glint, so it counts only on a sensor that is known to be faulty.
    """
    bands = []

    def search(start: int, stop: int) -> None:
        bands.append(np.frombuffer(_native.mosaic_suspects(codes, red, start, stop, round(sigma)), np.int32))

    for_each_band(search, range(len(codes)), codes.shape[1], threads)
    rows, columns, mended, sure = np.concatenate(bands).astype(np.intp).reshape(-1, 4).T
    taken = sure >= (sure.sum() < np.multiply(_FAULTY, (1, codes.size, len(sure))).max())
    return (rows * codes.shape[1] + columns)[taken], mended[taken]
