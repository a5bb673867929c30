"""What every table model shares: it is a list of stages, which the engine runs."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

from picosr import _native
from picosr.models.model import Pixels, StoredModel
from picosr.models.packed import Plane, Program, Route


@dataclass(frozen=True, eq=False, kw_only=True)
class TableModel(StoredModel):
    any_strides: ClassVar[bool] = True

    @abstractmethod
    def connect(self, route: Route, planes: range) -> list[Plane]:
        """Add the stages that take a picture's `planes` to the output's channels, and give those."""

    def route(self, count: int) -> Route:
        route = Route(count)
        route.results = self.connect(route, range(count))
        return route

    def program(self) -> Program:
        return Program([self.route(1), self.route(3)], self.scale)

    @cached_property
    def engine(self) -> _native.Engine:
        return _native.Engine(self.program().pack())

    def __getstate__(self) -> dict[str, Any]:
        """What is cached is made again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def border(self) -> int:
        return self.engine.border

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        self.engine.run(image, image.shape[2], start, stop, out)
