"""The model for pixel art. `native/stages/corners/` has its rules."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from picosr import _native
from picosr.models.cost import Cost
from picosr.models.packed import EngineStage, Kind, PictureKind, Program, Route
from picosr.models.table import EngineModel

MOVES = ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0))
"""The rows and the columns from a pixel to the one that is copied, by the number of the move."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PixelArt(EngineModel):
    """Smooths diagonals. Every pixel of the result, with its alpha, is a copy of one of the input."""

    copies_pixels: ClassVar[bool] = True

    gives_moves: bool = False
    """Whether each channel of the result holds a number from `MOVES` in place of a colour."""

    @cached_property
    def mover(self) -> "PixelArt":
        return replace(self, gives_moves=True)

    @cached_property
    def engine(self) -> _native.Engine:
        pictures = PictureKind.GREY, PictureKind.GREY_ALPHA, PictureKind.RGB, PictureKind.RGBA
        routes = [Route(takes, self.scale) for takes in pictures]
        for route in routes:
            count = len(route.inputs)
            stage = EngineStage(Kind.CORNERS, (self.scale, count, self.gives_moves), outputs=count)
            route.results = route.add(stage, *route.inputs)
        return _native.Engine(Program(routes).pack())

    @property
    def kinds(self) -> set[Kind]:
        return {Kind.CORNERS}

    def cost(self) -> Cost:
        """Four differences, a lean and twelve comparisons. The few corners that are cut are left out."""
        return Cost(additions={"int16": 4 * 2 + 9 + 12}, multiplications={}, receptive_field=5)
