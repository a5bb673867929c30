"""The traits that a field of noise amounts to."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from picosr.data.degrade import compress
from picosr.data.sources.optics import filtered, rounded
from picosr.models.model import LUMA

Field = NDArray[np.float32]

_BLOCK = 4
# The share of grain's variance that is left in the means of blocks, in luma and in chroma. White noise
# keeps a sixteenth.
_GRAIN_IN_BLOCKS = (0.4, 0.7)
# These two axes of colour are scaled so that white noise has the sigma that it has in luma.
_COLOURS = np.array([[1, 0, -1] / np.sqrt(2), [1, -2, 1] / np.sqrt(6)], np.float32) * np.linalg.norm(LUMA)


def noise_traits(field: Field) -> dict[str, int]:
    """The mixture of white noise and grain that has the variance of an H x W x 3 field of noise, both in its
    pixels and in the means of its blocks."""
    rows, columns = (side // _BLOCK * _BLOCK for side in field.shape[:2])
    planes = (field[:rows, :columns].reshape(-1, 3) @ np.vstack([LUMA, _COLOURS]).T).reshape(rows, columns, 3)
    means = filtered(planes, _BLOCK, "box")
    traits = {}
    for prefix, part, kept in zip(("", "colour_"), (np.s_[:1], np.s_[1:]), _GRAIN_IN_BLOCKS, strict=True):
        whole, coarse = float(planes[..., part].var()), float(means[..., part].var())
        grain = (coarse - whole / _BLOCK**2) / (kept - 1 / _BLOCK**2)
        grain *= grain > 0.04 * whole  # Less than that is chance.
        for name, variance in ("noise", max(0, whole - grain)), ("grain", max(0, grain)):
            traits[prefix + name] = min(255, round(36 * sqrt(sqrt(variance))))
    return traits


def outlasting(field: Field, marks: int) -> Field:
    """The noise that is left in a file whose `jpeg` or `codec` trait is `marks`. JPEG stands in for both."""
    if not marks:
        return field
    steps = max(2, (marks / 11.2) ** 2)
    return compress(
        rounded(field + 128), round(5000 / steps if steps > 100 else 100 - steps / 2)
    ) - np.float32(128)
