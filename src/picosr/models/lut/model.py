"""A chain of stages of 4-D tables, run on each colour channel alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from picosr.models.cost import Cost
from picosr.models.lut.stage import Stage, levels, offsets
from picosr.models.model import Tensors
from picosr.models.packed import EngineStage, Kind, Plane, Route
from picosr.models.table import TableModel

MAX_STAGES = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class LutModel(TableModel):
    """SR-LUT is one stage with one pattern; MuLUT has more of both. Only the last stage enlarges."""

    family: ClassVar[str] = "lut"

    stages: tuple[Stage, ...] = field(repr=False)

    def __post_init__(self) -> None:
        if not 1 <= len(self.stages) <= MAX_STAGES:
            raise ValueError(f"a model has 1 to {MAX_STAGES} stages, not {len(self.stages)}")
        scales = [stage.scale for stage in self.stages]
        if scales != [1] * (len(scales) - 1) + [self.scale]:
            raise ValueError(f"the last stage must enlarge by {self.scale} and the rest by 1, not {scales}")

    @classmethod
    def blank(cls, stages: Sequence[str], scale: int) -> Self:
        """Tables of zeros for stages such as ("sdy", "sdy"), which cost what trained ones do."""
        sides = [1] * (len(stages) - 1) + [scale]
        made = (
            Stage(offsets(letters), np.zeros((len(letters), levels(4) ** 4, side, side), np.int8))
            for letters, side in zip(stages, sides, strict=True)
        )
        return cls(name="blank", scale=scale, stages=tuple(made))

    @property
    def reach(self) -> int:
        return sum(stage.reach for stage in self.stages)

    def cost(self) -> Cost:
        first, *rest = (stage.cost() for stage in self.stages)
        return replace(sum(rest, first), receptive_field=2 * self.reach + 1)

    def engine_stages(self, zoom: int) -> list[EngineStage]:
        """The stages for a plane of that zoom, as `native/stages/lut/lut.h` describes them."""
        return [
            EngineStage(
                Kind.LUT,
                (stage.interval, stage.scale, index == len(self.stages) - 1, len(stage.patterns), zoom),
                (stage.patterns, stage.tables),
            )
            for index, stage in enumerate(self.stages)
        ]

    @cached_property
    def _engine_stages(self) -> list[EngineStage]:
        return self.engine_stages(1)

    def connect(self, route: Route, planes: range) -> list[Plane]:
        return [route.chain(self._engine_stages, plane) for plane in planes]

    def tensors(self) -> Tensors:
        return {
            key: tensor
            for index, stage in enumerate(self.stages)
            for key, tensor in stage.tensors(f"stages.{index}.").items()
        }

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        # Two tensors a stage: with a stray or an absent one, some stage finds one of its own missing.
        count = (len(tensors) + 1) // 2
        stages = tuple(Stage.from_tensors(tensors, f"stages.{index}.") for index in range(count))
        return cls(name=name, scale=scale, origin=origin, stages=stages)
