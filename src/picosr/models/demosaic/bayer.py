"""Bayer patterns, and the 2x2 cells that a mosaic is made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.errors import UsageError

Site = tuple[int, int]
"""A row and a column within a cell."""

PATTERNS: dict[str, Site] = {"RGGB": (0, 0), "GRBG": (0, 1), "GBRG": (1, 0), "BGGR": (1, 1)}
"""Where red lies, by the top-left cell's colours in reading order."""


def red_site(pattern: str) -> Site:
    if not isinstance(pattern, str) or pattern.upper() not in PATTERNS:
        raise UsageError(f"unknown Bayer pattern {pattern!r}; choose from {', '.join(PATTERNS)}")
    return PATTERNS[pattern.upper()]


def sites(red: Site) -> list[tuple[slice, slice, int]]:
    """The rows, the columns and the colour of a mosaic's red, two green and blue samples, in that order."""
    return [(slice(red[0] ^ y, None, 2), slice(red[1] ^ x, None, 2), y + x) for y in (0, 1) for x in (0, 1)]


def mosaic_of(image: NDArray[Any], pattern: str = "RGGB") -> NDArray[Any]:
    """What a sensor with that pattern would keep of an H x W x 3 image."""
    return mosaic_at(image, red_site(pattern))


def mosaic_at(image: NDArray[Any], red: Site) -> NDArray[Any]:
    mosaic = np.empty(image.shape[:2], image.dtype)
    for rows, columns, colour in sites(red):
        mosaic[rows, columns] = image[rows, columns, colour]
    return mosaic
