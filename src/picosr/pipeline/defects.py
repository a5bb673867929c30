"""Finding a sensor's hot and dead pixels."""

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.demosaic.bayer import Site
from picosr.models.model import Pixels
from picosr.pipeline.bands import for_each_band

# A suspect is "sure" if it stands far out from the detail around it. A sensor is faulty if its sure suspects
# reach this count, this share of all pixels and this share of all suspects. Glints are seldom sure.
_FAULTY = (3, 15e-6, 0.2)


def find_defects(
    codes: Pixels, red: Site, sigma: float, threads: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each defect's flat index, and the code that belongs there. `sigma` is that of the noise.

    A suspect among fine detail may be a glint, so it counts only on a sensor that is known to be faulty.
    """
    bands = []

    def search(start: int, stop: int) -> None:
        bands.append(np.frombuffer(_native.mosaic_suspects(codes, red, start, stop, round(sigma)), np.int32))

    for_each_band(search, range(len(codes)), codes.shape[1], threads)
    rows, columns, mended, sure = np.concatenate(bands).astype(np.intp).reshape(-1, 4).T
    taken = sure >= (sure.sum() < np.multiply(_FAULTY, (1, codes.size, len(sure))).max())
    return (rows * codes.shape[1] + columns)[taken], mended[taken]
