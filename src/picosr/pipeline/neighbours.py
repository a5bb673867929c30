"""The extremes around each pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def spread(image: NDArray[Any], pick: np.ufunc) -> NDArray[Any]:
    """`np.maximum` or `np.minimum` over the 3x3 pixels around each, as far as they lie in the image."""
    down = image.copy()
    pick(down[1:], image[:-1], out=down[1:])
    pick(down[:-1], image[1:], out=down[:-1])
    out = down.copy()
    pick(out[:, 1:], down[:, :-1], out=out[:, 1:])
    pick(out[:, :-1], down[:, 1:], out=out[:, :-1])
    return out
