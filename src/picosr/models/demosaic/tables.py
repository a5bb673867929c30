"""Demosaicing with 4-D tables: MuLUT and its two baselines."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from picosr.models.cost import Cost, Reads
from picosr.models.demosaic.model import TableDemosaicer
from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import levels
from picosr.models.model import Tensors, checked
from picosr.models.packed import EngineStage, Kind, Plane, Route

CELL_INTERVAL = 4
COLOURS = ("red", "green", "blue")
_KEEP = EngineStage(Kind.KEEP, outputs=3)


@dataclass(frozen=True, eq=False, kw_only=True)
class PlaneTables(TableDemosaicer):
    """Baseline-A: one x2 model enlarges each of the four planes, and the two greens are averaged."""

    family: ClassVar[str] = "lut-planes"

    enlarger: LutModel = field(repr=False)

    @property
    def padding(self) -> int:
        return self.enlarger.reach

    def cost(self) -> Cost:
        greens = Cost(additions={"int16": 2}, multiplications={}, receptive_field=1, planes=3)
        return replace(self.enlarger.cost() + greens, receptive_field=2 * (2 * self.enlarger.reach + 1))

    def connect(self, route: Route, planes: range) -> list[Plane]:
        return list(route.add(_KEEP, *planes, *self.enlarger.connect(route, planes)))

    def tensors(self) -> Tensors:
        return self.enlarger.tensors()

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        enlarger = LutModel.from_tensors(tensors, name=name, scale=2, origin={})
        return cls(name=name, scale=scale, origin=origin, enlarger=enlarger)


@dataclass(frozen=True, eq=False, kw_only=True)
class CellTables(TableDemosaicer):
    """One table maps each cell to its colours, which is Baseline-B. MuLUT then refines each colour."""

    family: ClassVar[str] = "lut-cells"

    table: NDArray[np.int8] = field(repr=False)
    """Rows x 3 x 2 x 2. `native/stages/cells/stage.c` defines what it means."""
    refiners: tuple[LutModel, ...] = field(repr=False)
    """A refining model for each colour in MuLUT, and none in Baseline-B."""

    @property
    def _reach(self) -> int:
        return 1 + max((refiner.reach for refiner in self.refiners), default=0)

    @property
    def padding(self) -> int:
        return self._reach // 2

    def cost(self) -> Cost:
        """A look-up is counted as in `Stage.cost`, with the cell's own sample as its bias."""
        cell = Cost(
            additions={"int8": 5 + 4, "int32": 3 * 2 + 4, "int16": (5 + 3) * 12},
            multiplications={"int8": 5 * 12},
            receptive_field=2,
            lookups=(Reads(5, 12, self.table.nbytes),),
            table_bytes=self.table.nbytes,
        )
        total = sum((refiner.cost() for refiner in self.refiners), cell.shared(4))
        return replace(total, receptive_field=2 * self._reach)

    def connect(self, route: Route, planes: range) -> list[Plane]:
        rough = route.add(EngineStage(Kind.CELLS, data=(self.table,), outputs=3), *planes)
        chains = [refiner.engine_stages(zoom=2) for refiner in self.refiners] or [[]] * 3
        red, green, blue = map(route.chain, chains, rough)
        return list(route.add(_KEEP, *planes, red, green, green, blue))

    def tensors(self) -> Tensors:
        return {"cells": self.table} | {
            f"{colour}.{key}": tensor
            for colour, refiner in zip(COLOURS, self.refiners, strict=False)
            for key, tensor in refiner.tensors().items()
        }

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        table = checked(tensors, "cells", np.int8, (levels(CELL_INTERVAL) ** 4, 3, 2, 2))
        groups: dict[str, dict[str, NDArray[np.int8]]] = {colour: {} for colour in COLOURS}
        for key in tensors.keys() - {"cells"}:
            colour, _, rest = key.partition(".")
            if colour not in groups:
                raise ValueError(f"tensor '{key}' is no part of a demosaicing model")
            groups[colour][rest] = tensors[key]
        refiners = tuple(
            LutModel.from_tensors(group, name=name, scale=1, origin={})
            for group in (groups.values() if len(tensors) > 1 else ())
        )
        return cls(name=name, scale=scale, origin=origin, table=table, refiners=refiners)
