"""A chain of stages of 4-D tables, run on each colour channel alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from picosr import _native
from picosr.models.c_form import CForm, c_array
from picosr.models.cost import Cost
from picosr.models.lut.stage import Stage, levels, offsets
from picosr.models.model import Pixels, StoredModel, Tensors

MAX_STAGES = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class LutModel(StoredModel):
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
    def border(self) -> int:
        return sum(stage.reach for stage in self.stages)

    def cost(self) -> Cost:
        first, *rest = (stage.cost() for stage in self.stages)
        return replace(sum(rest, first), receptive_field=2 * self.border + 1)

    @cached_property
    def _engine(self) -> _native.LutEngine:
        return _native.LutEngine([(stage.patterns, stage.tables) for stage in self.stages])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_engine"}

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        self._engine.run(image, start, stop, out)

    def c_form(self) -> CForm:
        return CForm(
            kernels=("lut/scalar.c",),
            arrays=self.c_arrays(),
            definitions=self.c_stages("stages"),
            engine=(Path(__file__).with_suffix(".c"),),
            lag=self.border,
            memory=f"channels * {self.c_memory('span')} + {self.scale**2} * span",
        )

    def c_arrays(self, prefix: str = "") -> Tensors:
        stages = enumerate(self.stages)
        return {
            key: a for index, stage in stages for key, a in stage.arrays(f"{prefix}stages.{index}.").items()
        }

    def c_stages(self, name: str, prefix: str = "") -> str:
        """The stages as a C array, where the keys of their arrays have that prefix."""
        lines = [f"static const picosr_lut_stage {name}[] = {{"]
        for index, stage in enumerate(self.stages):
            numbers = (stage.interval, stage.scale, int(index == len(self.stages) - 1), len(stage.patterns))
            arrays = map(c_array, stage.arrays(f"{prefix}stages.{index}."))
            lines.append(f"    {{{', '.join([*map(str, numbers), *arrays])}}},")
        return "\n".join([*lines, "};\n"])

    def c_memory(self, width: str) -> str:
        """`picosr_lut_buffer_size`, as a constant expression."""
        rows = [2 * stage.reach + 1 for stage in self.stages]
        return f"({sum(rows)} * {width} + {sum(n * (n - 1) for n in rows)})"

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
