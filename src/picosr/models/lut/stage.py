"""One stage of a 4-D table model: patterns of four pixels, and a table for each."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picosr.models.cost import Cost, DataType, Reads
from picosr.models.model import Tensors, checked

PATTERNS = {
    "s": ((0, 0), (0, 1), (1, 0), (1, 1)),
    "d": ((0, 0), (0, 2), (2, 0), (2, 2)),
    "y": ((0, 0), (1, 1), (1, 2), (2, 1)),
}
"""The papers' patterns, as (row, column) offsets."""

INTERVALS = (4, 5, 6)
# These are the limits of native/stages/lut/lut.h.
MAX_SCALE = 4
MAX_REACH = 7
MAX_PATTERNS = 16


def levels(interval: int) -> int:
    """Grid points along one axis of a table whose points lie 2**interval apart."""
    return (256 >> interval) + 1


INTERVAL_OF_ROWS = {levels(interval) ** 4: interval for interval in INTERVALS}


def offsets(letters: str) -> NDArray[np.int8]:
    """The patterns that `letters`, such as "sdy", name."""
    return np.array([PATTERNS[letter] for letter in letters], np.int8)


@dataclass(frozen=True, eq=False)
class Stage:
    """Raises `ValueError` for arrays that the kernels cannot run."""

    patterns: NDArray[np.int8]
    """patterns x 4 x 2: the row and column offset of each pixel."""
    tables: NDArray[np.int8]
    """patterns x rows x scale x scale, with the first pixel's grid point slowest in the rows."""

    def __post_init__(self) -> None:
        arrays = {"patterns": self.patterns, "tables": self.tables}
        count = len(checked(arrays, "patterns", np.int8, (None, 4, 2), (-MAX_REACH, MAX_REACH)))
        _, rows, height, width = checked(arrays, "tables", np.int8, (count, None, None, None)).shape
        if not 1 <= count <= MAX_PATTERNS:
            raise ValueError(f"a stage has 1 to {MAX_PATTERNS} patterns, not {count}")
        if rows not in INTERVAL_OF_ROWS:
            raise ValueError(f"a table has 17^4, 9^4 or 5^4 rows, not {rows}")
        if height != width or not 1 <= width <= MAX_SCALE:
            raise ValueError(f"a table's row is a square of side 1 to {MAX_SCALE}, not {height}x{width}")

    @property
    def interval(self) -> int:
        return INTERVAL_OF_ROWS[self.tables.shape[1]]

    @property
    def scale(self) -> int:
        return int(self.tables.shape[2])

    @property
    def reach(self) -> int:
        """How far from a pixel the stage reads, in any direction."""
        return int(np.abs(self.patterns).max())

    @property
    def _diagonal(self) -> int:
        """The rows from a grid point to the one whose four pixels are all a step brighter."""
        return (levels(self.interval) ** 4 - 1) // (levels(self.interval) - 1)

    def tensors(self, prefix: str) -> Tensors:
        """A file holds differences along the grid's diagonal, which zip far better than the entries."""
        steps = self.tables.copy()
        steps[:, self._diagonal :] -= self.tables[:, : -self._diagonal]
        return {f"{prefix}patterns": self.patterns, f"{prefix}steps": steps}

    @classmethod
    def from_tensors(cls, tensors: Tensors, prefix: str) -> "Stage":
        stage = cls(
            checked(tensors, f"{prefix}patterns", np.int8, (None, 4, 2), (-MAX_REACH, MAX_REACH)),
            checked(tensors, f"{prefix}steps", np.int8, (None,) * 4).copy(),
        )
        tables, lag = stage.tables, stage._diagonal
        for start in range(lag, tables.shape[1], lag):
            rows = tables[:, start : start + lag]
            rows += tables[:, start - lag : start - lag + rows.shape[1]]
        return stage

    def cost(self) -> Cost:
        """The work of the portable kernel for one pixel, with every rotation looked up on its own."""
        count, values = len(self.patterns), self.scale**2
        lookups = 4 * count
        # A look-up gives at most 128 * 2**interval.
        total: DataType = "int16" if lookups * 128 << self.interval <= 1 << 15 else "int32"
        additions: Counter[DataType] = Counter()
        multiplications: Counter[DataType] = Counter()
        additions["int8"] += lookups * (5 + 4)  # sorting four fractions; their differences are the weights
        # The base row is three Horner steps of (2**k + 1) * row + point; four more steps walk the corners.
        additions["int32"] += lookups * (3 * 2 + 4)
        multiplications["int8"] += lookups * 5 * values
        additions[total] += lookups * 5 * values  # onto a sum that starts at the bias
        additions[total] += 3 * values  # rounding, and clipping at both ends
        if count & (count - 1):  # otherwise the division is a shift
            multiplications[total] += values
        return Cost(
            additions=dict(additions),
            multiplications=dict(multiplications),
            receptive_field=2 * self.reach + 1,
            lookups=(Reads(lookups * 5, values, self.tables[0].nbytes),),
            table_bytes=self.tables.nbytes,
        )
