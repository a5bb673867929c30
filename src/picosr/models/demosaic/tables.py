"""Demosaicing with 4-D tables: MuLUT and its two baselines."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.c_form import CForm
from picosr.models.cost import Cost, Reads
from picosr.models.demosaic.bayer import Site, nearest_like, sites
from picosr.models.demosaic.model import Demosaicer
from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import levels
from picosr.models.model import Pixels, StoredModel, Tensors, checked

CELL_INTERVAL = 4
COLOURS = ("red", "green", "blue")
_ROWS = 128  # whose planes are held at once


def _run_plane(model: LutModel, plane: Pixels) -> Pixels:
    height, width = plane.shape
    out = np.empty((height * model.scale, width * model.scale, 1), np.uint8)
    model.run(np.ascontiguousarray(plane)[..., None], 0, height, out)
    return out[..., 0]


@dataclass(frozen=True, eq=False, kw_only=True)
class _TableDemosaicer(Demosaicer, StoredModel):
    @abstractmethod
    def _planes(self, cells: Pixels) -> list[Pixels]:
        """Red, green and blue for a mosaic of whole RGGB cells."""

    def fill(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        for top in range(start, stop, _ROWS):
            rows = out[top - start : top - start + _ROWS]
            self._fill_rows(mosaic, red, top, top + len(rows), rows)

    def _fill_rows(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        def whole_cells(first: int, last: int, phase: int) -> range:
            first, last = first - self.border, last + self.border
            return range(first - (first - phase) % 2, last + (last - phase) % 2)

        height, width = mosaic.shape
        rows, columns = whole_cells(start, stop, red[0]), whole_cells(0, width, red[1])
        cells = mosaic[nearest_like(rows, height)].take(nearest_like(columns, width), axis=1)
        band = np.s_[start - rows.start : stop - rows.start, -columns.start : width - columns.start]
        for colour, plane in enumerate(self._planes(cells)):
            out[..., colour] = plane[band]
        for down, across, colour in sites(((red[0] - start) % 2, red[1])):
            out[down, across, colour] = mosaic[start:stop][down, across]

    def _c_form(
        self, engine: str, arrays: Tensors, definitions: str, lag: int, memory: str, *kernels: str
    ) -> CForm:
        return CForm(
            kernels=("lut/scalar.c", *kernels),
            arrays=arrays,
            definitions=definitions,
            engine=(Path(__file__).with_name("canvas.c"), Path(__file__).with_name(engine)),
            lag=lag,
            margin=lag,
            memory=f"{6 * (2 * lag + 2)} * span + {memory}",
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PlaneTables(_TableDemosaicer):
    """Baseline-A: one x2 model enlarges each of the four planes, and the two greens are averaged."""

    family: ClassVar[str] = "lut-planes"

    enlarger: LutModel = field(repr=False)

    @property
    def border(self) -> int:
        return 2 * self.enlarger.border + 1

    def cost(self) -> Cost:
        greens = Cost(additions={"int16": 2}, multiplications={}, receptive_field=1, planes=3)
        return replace(self.enlarger.cost() + greens, receptive_field=2 * (2 * self.enlarger.border + 1))

    def _planes(self, cells: Pixels) -> list[Pixels]:
        red, upper, lower, blue = (_run_plane(self.enlarger, cells[y, x]) for y, x, _ in sites((0, 0)))
        return [red, (upper | lower) - ((upper ^ lower) >> 1), blue]  # the mean, rounded up, within 8 bits

    def c_form(self) -> CForm:
        memory = f"16 * span + 4 * {self.enlarger.c_memory('span')}"
        arrays, stages = self.enlarger.c_arrays(), self.enlarger.c_stages("stages")
        return self._c_form("plane_tables.c", arrays, stages, self.enlarger.border, memory)

    def tensors(self) -> Tensors:
        return self.enlarger.tensors()

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        enlarger = LutModel.from_tensors(tensors, name=name, scale=2, origin={})
        return cls(name=name, scale=scale, origin=origin, enlarger=enlarger)


@dataclass(frozen=True, eq=False, kw_only=True)
class CellTables(_TableDemosaicer):
    """One table maps each cell to its colours, which is Baseline-B. MuLUT then refines each colour."""

    family: ClassVar[str] = "lut-cells"

    table: NDArray[np.int8] = field(repr=False)
    """Rows x 3 x 2 x 2. `native/mosaic/cell_table.h` defines what it means."""
    refiners: tuple[LutModel, ...] = field(repr=False)
    """One for each colour, or none."""

    @property
    def border(self) -> int:
        return 1 + max((refiner.border for refiner in self.refiners), default=0)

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
        return replace(total, receptive_field=2 * self.border)

    def _planes(self, cells: Pixels) -> list[Pixels]:
        planes = np.empty((3, *cells.shape), np.uint8)
        _native.mosaic_cell_table(self.table, cells, planes)
        return list(map(_run_plane, self.refiners, planes) if self.refiners else planes)

    def c_form(self) -> CForm:
        refiners = dict(zip(COLOURS, self.refiners, strict=False))
        counts = ", ".join(str(len(refiner.stages)) for refiner in self.refiners)
        definitions = "".join(refiner.c_stages(name, f"{name}.") for name, refiner in refiners.items()) + (
            f"static const picosr_lut_stage *const refiners[3] = {{{', '.join(refiners) or 'NULL'}}};\n"
            f"static const int counts[3] = {{{counts or 0}}};\n"
        )
        memory = " + ".join(["14 * span", *(refiner.c_memory("2 * span") for refiner in self.refiners)])
        arrays = {"cells": self.table}
        for name, refiner in refiners.items():
            arrays |= refiner.c_arrays(f"{name}.")
        return self._c_form(
            "cell_tables.c", arrays, definitions, self.border // 2, memory, "mosaic/cell_table.c"
        )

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
