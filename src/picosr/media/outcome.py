"""What a file job tells of itself, while it runs and when it is done."""

from collections.abc import Callable
from dataclasses import dataclass

from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.findings import Finding
from picosr.pipeline.plan import Plan, Size

Progress = Callable[[int, int | None], None]
"""Told how much is done, and the total if that is known."""

Note = Callable[[str], None]
"""Told each thing that could not be kept as it was."""


class CutShort(str):
    """A note that part of the input is missing."""


@dataclass(frozen=True)
class Outcome:
    input_size: Size | None = None
    size: Size | None = None
    """The width and height of the result's first frame, if they are known."""
    frames: int = 1
    model: str | None = None
    """The name of the model that ran. `None` if the size needed none."""
    found: Finding | None = None
    """What the model found of the source: of several frames, the commonest. `None` if it did not look."""
    notes: tuple[str, ...] = ()
    """What the result could not hold as it was."""
    chosen: bool = False
    """Whether `auto` chose the model: of several frames, the commonest."""

    @staticmethod
    def of(enlarger: Enlarger, plan: Plan, frames: int, notes: tuple[str, ...] = ()) -> "Outcome":
        """`plan` is that of the first frame."""
        chosen, found = enlarger.findings.commonest_choice(), enlarger.findings.commonest()
        model = chosen or (plan.first.name if plan.first else None)
        return Outcome(plan.input_size, plan.size, frames, model, found, notes, chosen is not None)

    @property
    def summary(self) -> str:
        sizes = dict.fromkeys(filter(None, (self.input_size, self.size)))
        parts = [" to ".join(f"{width}x{height}" for width, height in sizes)] if sizes else []
        parts += [f"{self.frames} frames"] * (self.frames > 1)
        line = ", ".join([*parts, f"model {self.model}" if self.model else "no model needed"])
        line += " (chosen by auto; -m names another)" * self.chosen
        return f"{line}; source: {self.found}" if self.found else line
