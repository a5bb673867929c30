"""The range that deep samples use. An 8-bit model spreads its codes over it, so hot pixels must not count."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_ROWS = 128  # at a time, so that the temporary arrays stay small
_SKIM = 16  # one row in so many is read first
_SPOT = 4  # a spot that is no more than this many pixels across counts as one hot pixel
_LEAST_SIDE = 16  # in a smaller picture, every pixel matters


class _Peak:
    """The highest level that `pick` finds in more than a few rows, and in more than a few columns."""

    def __init__(self, pick: np.ufunc) -> None:
        self._pick = pick
        self._rows: list[NDArray[Any]] = []
        self._columns: NDArray[Any] | None = None

    def add(self, samples: NDArray[Any]) -> None:
        flat = samples.reshape(len(samples), -1)
        self._rows.append(self._pick.reduce(flat, axis=1))
        columns = self._pick.reduce(samples, axis=0)
        self._columns = columns if self._columns is None else self._pick(self._columns, columns)

    def level(self) -> float:
        assert self._columns is not None
        columns = self._pick.reduce(self._columns.reshape(len(self._columns), -1), axis=1)
        sign = 1 if self._pick is np.maximum else -1
        lines = np.concatenate(self._rows), columns
        return sign * min(float(np.sort(sign * line.astype(float))[-1 - _SPOT]) for line in lines)


class Span(NamedTuple):
    """`low` and `high` are the extreme samples, or NaN if one is. `dark` and `bright` leave out outliers."""

    low: float
    dark: float
    bright: float
    high: float

    @classmethod
    def of_plane(cls, plane: NDArray[Any], step: int) -> Self:
        """`of` a whole plane. A few of its rows mostly show that it has no outliers, which is quicker."""
        if min(plane.shape) >= _SKIM * _LEAST_SIDE:
            low = 0 if plane.dtype.kind == "u" else float(np.minimum(0, plane.min()))
            high, brightest = float(np.maximum(0, plane.max())), _Peak(np.maximum)
            brightest.add(np.minimum(plane[:-step:_SKIM], plane[step::_SKIM]))
            if high <= 2 * (level := brightest.level()) and -low <= level:
                return cls(low, low, high, high)
        return cls.of([plane], step)

    @classmethod
    def of(cls, bands: Iterable[NDArray[Any]], step: int = 1) -> Self:
        """Measure consecutive bands of rows, in which samples of one colour lie `step` rows apart.

        An outlier lies more than twice as far from zero as the rest, and has no such neighbour above or
        below it, or is part of a tiny spot or of one stuck line. Unsigned samples have `low` 0.
        """
        low, high, height = 0.0, 0.0, 0
        darkest, brightest = _Peak(np.minimum), _Peak(np.maximum)
        above: NDArray[Any] | None = None
        for part in (band[top : top + _ROWS] for band in bands for top in range(0, len(band), _ROWS)):
            signed, height = part.dtype.kind != "u", height + len(part)
            high = float(np.maximum(high, part.max()))
            low = float(np.minimum(low, part.min())) if signed else 0
            for rows in (part,) if above is None else (np.concatenate([above, part[:step]]), part):
                if len(rows) > step:
                    brightest.add(np.minimum(rows[:-step], rows[step:]))
                    if signed:
                        darkest.add(np.maximum(rows[:-step], rows[step:]))
            above = part[-step:] if above is None else np.concatenate([above, part[-step:]])[-step:]
        if min(height, part.shape[1]) < _LEAST_SIDE:
            return cls(low, low, high, high)
        dark, bright = min(0, darkest.level()) if signed else 0, max(0, brightest.level())
        extent = bright - dark
        if not extent:  # there is nothing else to see
            return cls(low, low, high, high)
        return cls(
            low, dark if low < dark - extent else low, bright if high > bright + extent else high, high
        )
