"""What a model does for one input pixel of one plane, counted from its structure."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Protocol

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
    planes: int = 1
    """How many colours of the output this work makes."""

    def __add__(self, other: "Cost") -> "Cost":
        """The work of both. The field is the wider one's."""
        return Cost(
            additions=dict(Counter(self.additions) + Counter(other.additions)),
            multiplications=dict(Counter(self.multiplications) + Counter(other.multiplications)),
            receptive_field=max(self.receptive_field, other.receptive_field),
            lookups=self.lookups + other.lookups,
            weight_reads=self.weight_reads + other.weight_reads,
            table_bytes=self.table_bytes + other.table_bytes,
            planes=max(self.planes, other.planes),
        )

    def shared(self, pixels: int) -> "Cost":
        """One pixel's part, where this work makes all three colours of so many."""
        return replace(
            self,
            planes=3,
            additions={kind: count / pixels for kind, count in self.additions.items()},
            multiplications={kind: count / pixels for kind, count in self.multiplications.items()},
            lookups=tuple(replace(reads, count=reads.count / pixels) for reads in self.lookups),
            weight_reads=tuple(replace(reads, count=reads.count / pixels) for reads in self.weight_reads),
        )


class Counted(Protocol):
    """A model, or the bare architecture of one."""

    @property
    def name(self) -> str: ...

    @property
    def scale(self) -> int: ...

    def cost(self) -> Cost: ...
