"""What a file job tells of itself, while it runs and when it is done."""

from collections.abc import Callable
from dataclasses import dataclass

from picosr.pipeline.plan import Size

Progress = Callable[[int, int | None], None]
"""Told how much is done, and the total if that is known."""

Note = Callable[[str], None]
"""Told each thing that could not be kept as it was."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    source_size: Size | None = None
    size: Size | None = None
    """The width and height of the result's first frame, if they are known."""
    frames: int = 1
    model: str | None = None
    """The name of the model that ran. `None` if the size needed none."""
    notes: tuple[str, ...] = ()
    """What the result could not hold as it was."""

    @property
    def summary(self) -> str:
        parts = (
            ["{}x{} to {}x{}".format(*self.source_size, *self.size)] if self.source_size and self.size else []
        )
        parts += [f"{self.frames} frames"] * (self.frames > 1)
        return ", ".join([*parts, f"model {self.model}" if self.model else "no model needed"])
