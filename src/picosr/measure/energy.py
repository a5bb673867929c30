"""Estimates of the energy that a model takes, from its counts. docs/energy.md derives them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from picosr.errors import UsageError
from picosr.measure.published import Published, published_prices
from picosr.models.cost import Counted, DataType, Reads

PAPER_SIZE = (1280, 720)

# (bytes of memory, picojoules of a 64-bit read from it) at 45 nm: Horowitz, ISSCC 2014.
_READS = ((8 << 10, 10.0), (32 << 10, 20.0), (1 << 20, 100.0))
_WORD_BYTES = 8


@dataclass(frozen=True)
class Energy:
    """What one plane of an output of `width` x `height` takes. `picojoules` prices arithmetic alone."""

    model: str
    scale: int
    width: int
    height: int
    planes: int
    multiplications: int
    additions: int
    lookups: int
    weight_reads: int
    table_bytes: int
    receptive_field: int
    picojoules: float
    picojoules_with_reads: float
    multiplications_by_type: Mapping[DataType, int]
    additions_by_type: Mapping[DataType, int]
    lookups_by_type: Mapping[DataType, int]

    @property
    def main_type(self) -> DataType | None:
        """The type of most of its additions."""
        return max(self.additions_by_type, key=self.additions_by_type.__getitem__, default=None)


def operation_picojoules(operation: str, dtype: DataType) -> float:
    """The price of an "addition" or a "multiplication". The papers give none for int16."""
    prices = published_prices(operation)
    return math.sqrt(prices["int8"] * prices["int32"]) if dtype == "int16" else prices[dtype]


def word_picojoules(memory: float) -> float:
    """The price of a 64-bit read: a power law between the quoted sizes and above them, and level below."""
    (small, low), (large, high) = _READS[:2] if memory <= _READS[1][0] else _READS[1:]
    return low * math.pow(high / low, math.log(max(memory, small) / small, large / small))


def _retyped(reads: Reads, dtype: DataType) -> Reads:
    old, new = np.dtype(reads.dtype).itemsize, np.dtype(dtype).itemsize
    return replace(reads, size=reads.size * new // old, memory=reads.memory * new // old, dtype=dtype)


def estimate(model: Counted, size: tuple[int, int] = PAPER_SIZE, dtype: DataType | None = None) -> Energy:
    """Count and price one plane of an output of `size`. With `dtype`, all arithmetic and weights take it."""
    if dtype not in (None, *get_args(DataType)):
        raise UsageError(f"unknown data type {dtype!r}; choose from {', '.join(get_args(DataType))}")
    cost = model.cost()
    pixels = size[0] * size[1] / model.scale**2

    def totals(counts: list[tuple[DataType, float]]) -> dict[DataType, int]:
        kinds = dict.fromkeys(kind for kind, count in counts if count)
        return {kind: round(pixels * sum(n for other, n in counts if other == kind)) for kind in kinds}

    additions = totals([(dtype or kind, count) for kind, count in cost.additions.items()])
    multiplications = totals([(dtype or kind, count) for kind, count in cost.multiplications.items()])
    lookups = totals([(reads.dtype, reads.count) for reads in cost.lookups])
    weights = [_retyped(reads, dtype or reads.dtype) for reads in cost.weight_reads]

    arithmetic = sum(n * operation_picojoules("addition", kind) for kind, n in additions.items())
    arithmetic += sum(n * operation_picojoules("multiplication", kind) for kind, n in multiplications.items())
    # A look-up lands anywhere and pays for whole words. Weights stream, so neighbours share a word.
    reading = sum(r.count * math.ceil(r.size / _WORD_BYTES) * word_picojoules(r.memory) for r in cost.lookups)
    reading += sum(r.count * r.size / _WORD_BYTES * word_picojoules(r.memory) for r in weights)
    return Energy(
        model=model.name,
        scale=model.scale,
        width=size[0],
        height=size[1],
        planes=cost.planes,
        multiplications=sum(multiplications.values()),
        additions=sum(additions.values()),
        lookups=sum(lookups.values()),
        weight_reads=round(pixels * sum(reads.count for reads in weights)),
        table_bytes=cost.table_bytes,
        receptive_field=cost.receptive_field,
        picojoules=float(arithmetic),
        picojoules_with_reads=arithmetic + pixels * reading,
        multiplications_by_type=multiplications,
        additions_by_type=additions,
        lookups_by_type=lookups,
    )


def tables_as_published(model: Counted) -> float:
    """The picojoules of 4-D tables as MuLUT's authors run them, which differs from our count in two ways.

    All arithmetic is wide, and each value is divided as soon as it is interpolated from its five rows.
    """
    values = sum(reads.count / 5 * reads.size for reads in model.cost().lookups)
    divisions = values * math.prod(PAPER_SIZE) / model.scale**2
    return estimate(model, dtype="int32").picojoules + divisions * operation_picojoules(
        "multiplication", "int32"
    )


def published_picojoules(row: Published) -> float | None:
    """A paper's energy for a row; where it gives only counts, those at its own float32 prices."""
    if row.picojoules or not (row.additions and row.multiplications):
        return row.picojoules
    additions = row.additions * operation_picojoules("addition", "float32")
    return additions + row.multiplications * operation_picojoules("multiplication", "float32")
