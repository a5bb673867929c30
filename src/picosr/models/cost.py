"""What a model does for one input pixel of one plane, counted from its structure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

DataType = Literal["int8", "int16", "int32", "float16", "float32"]


@dataclass(frozen=True)
class Reads:
    """`count` reads of `size` bytes each, from a table or a set of weights of `memory` bytes."""

    count: float
    size: int
    memory: int
    dtype: DataType = "int8"


@dataclass(frozen=True)
class Cost:
    """Additions include subtractions and comparisons. Shifts and masks are wiring, and are free."""

    additions: Mapping[DataType, float]
    multiplications: Mapping[DataType, float]
    receptive_field: int
    lookups: tuple[Reads, ...] = ()
    weight_reads: tuple[Reads, ...] = ()
    table_bytes: int = 0
