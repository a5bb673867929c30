"""A table network's tensors. `native/stages/net/net.h` defines what they mean."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picosr.models.cost import Cost, Reads
from picosr.models.model import Tensors, checked
from picosr.models.packed import EngineStage, Kind

LEVELS = 16
MAX_CHANNELS = MAX_LAYERS = MAX_WEIGHT = 64
NO_EXITS = np.zeros(0, np.uint8)


class Network(NamedTuple):
    """Turns 8-bit planes into planes of detail."""

    head: NDArray[np.int8]  # channels x planes x 3 x 3
    shifts: NDArray[np.int8]  # layers x channels x 2
    tables: NDArray[np.int8]  # layers x channels in x channels out x levels
    tail: NDArray[np.int8]  # outputs x channels
    skip: NDArray[np.int8]  # outputs x planes x 5 x 5
    gains: NDArray[np.uint8]  # levels
    losses: NDArray[np.uint8]  # levels; the inverses of `gains`, under the name that model files use
    exits: NDArray[np.uint8] = NO_EXITS  # layers, or none

    @classmethod
    def from_tensors(cls, tensors: Tensors, planes: int, outputs: int) -> Self:
        """Raises `ValueError` for any wrong name, shape, type or range."""
        if stray := set(tensors) - set(cls._fields):
            raise ValueError(f"tensor '{min(stray)}' is no part of a table network")
        shifts = checked(tensors, "shifts", np.int8, (None, None, 2), (-1, 1))
        layers, channels, _ = shifts.shape
        if not 1 <= layers <= MAX_LAYERS or channels not in range(8, MAX_CHANNELS + 1, 8):
            raise ValueError(
                f"a network has 1 to {MAX_LAYERS} layers of 8, 16, ... {MAX_CHANNELS} channels, "
                f"not {layers} of {channels}"
            )
        weights = (-MAX_WEIGHT, MAX_WEIGHT)
        return cls(
            head=checked(tensors, "head", np.int8, (channels, planes, 3, 3), weights),
            shifts=shifts,
            tables=checked(tensors, "tables", np.int8, (layers, channels, channels, LEVELS)),
            tail=checked(tensors, "tail", np.int8, (outputs, channels), weights),
            skip=checked(tensors, "skip", np.int8, (outputs, planes, 5, 5), weights),
            gains=checked(tensors, "gains", np.uint8, (LEVELS,), (0, 127)),
            losses=checked(tensors, "losses", np.uint8, (LEVELS,), (0, 127)),
            exits=checked(tensors, "exits", np.uint8, (layers,), (0, 127))
            if "exits" in tensors
            else NO_EXITS,
        )

    def tensors(self) -> Tensors:
        return {key: tensor for key, tensor in self._asdict().items() if tensor.size}

    def reach(self, axis: int) -> int:
        """A bound on how far it sees along an axis: 2 for the skip, and 1 for each layer that shifts."""
        return 2 + int(self.shifts[..., axis].any(axis=1).sum())

    def cost(self) -> Cost:
        """The portable kernel's work on a pixel that takes no exit. docs/energy.md derives it."""
        layers, channels, _ = self.shifts.shape
        outputs, planes = self.skip.shape[:2]
        products = self.head.size + self.tail.size + self.skip.size
        scalings = channels * shift_additions(self.gains) + outputs * (shift_additions(self.losses) + 2)
        return Cost(
            additions={
                "int8": layers * channels * (channels + 5) + 18 * planes + (45 if self.exits.size else 0),
                "int16": 2 * products,
                "int32": scalings,
            },
            multiplications={},
            receptive_field=2 * max(self.reach(0), self.reach(1)) - 1,
            lookups=(
                Reads(layers * channels, channels, channels * channels * LEVELS),
                Reads(2 * products, 2, 4 * LEVELS, "int16"),
                Reads(2, 1, LEVELS),
            ),
            table_bytes=sum(tensor.nbytes for tensor in self),
        )

    def stage(self) -> EngineStage:
        layers, channels, _ = self.shifts.shape
        outputs, planes = self.skip.shape[:2]
        data = (
            self.tables,
            self.head,
            self.tail,
            self.skip,
            self.shifts,
            self.gains,
            self.losses,
            self.exits,
        )
        return EngineStage(Kind.NET, (planes, channels, layers, outputs, self.exits.size > 0), data)


def shift_additions(factors: NDArray[np.integer]) -> float:
    """The mean number of additions that scale a value by one of `factors`: one for each set bit."""
    return float(np.mean([int(factor).bit_count() for factor in factors.flat]))
