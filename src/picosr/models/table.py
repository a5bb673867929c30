"""What every table model shares: it is a list of stages, which the engine runs."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Model, Pixels, StoredModel
from picosr.models.packed import Kind, PictureKind, Plane, Program, Route


@dataclass(frozen=True, eq=False, kw_only=True)
class EngineModel(Model):
    """A model that has a packed form, and so can be exported."""

    any_strides: ClassVar[bool] = True
    takes_alpha: ClassVar[bool] = True

    @property
    @abstractmethod
    def engine(self) -> _native.Engine: ...

    @property
    @abstractmethod
    def kinds(self) -> set[Kind]:
        """The kinds of its stages."""

    def __getstate__(self) -> dict[str, Any]:
        """Only the fields are pickled. The engine is made again when it is next needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def border(self) -> int:
        return self.engine.border

    def reach_for(self, kind: PictureKind) -> int:
        if kind not in self._reaches:
            self._reaches[kind] = self.engine.reach(kind)
        return self._reaches[kind]

    @cached_property
    def _reaches(self) -> dict[PictureKind, int]:
        return {}

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        self.engine.run(image, image.shape[2], start, stop, out)

    def run_shared(self, image: Pixels, band: NDArray[np.int32], out: Pixels) -> None:
        self.engine.run_shared(image, band, out)


@dataclass(frozen=True, eq=False, kw_only=True)
class TableModel(EngineModel, StoredModel):
    """A model that packs itself from its own tensors."""

    cell: ClassVar[int] = 1
    """The side of the square of pixels that its stages take as one step."""

    @property
    def alignment(self) -> int:
        return self.cell

    @abstractmethod
    def connect(self, route: Route, planes: range) -> list[Plane]:
        """Add the stages that take a picture's `planes` to the output's channels, and give those."""

    def route(self, takes: PictureKind) -> Route:
        route = Route(takes, self.scale * self.cell, self.cell)
        route.results = self.connect(route, route.inputs)
        return route

    def program(self) -> Program:
        return Program([self.route(PictureKind.GREY), self.route(PictureKind.RGB)])

    @cached_property
    def engine(self) -> _native.Engine:
        return _native.Engine(self.program().pack())

    @property
    def kinds(self) -> set[Kind]:
        return {stage.kind for stage in self.program().stages}
