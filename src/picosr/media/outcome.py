"""What a file job tells of itself, while it runs and when it is done."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from picosr.models.source import Traits
from picosr.pipeline.plan import Finding, Plan, Size

Progress = Callable[[int, int | None], None]
"""Told how much is done, and the total if that is known."""

Note = Callable[[str], None]
"""Told each thing that could not be kept as it was."""


class Findings:
    """Keeps count of what is found in the frames of a file."""

    def __init__(self) -> None:
        self._frames: Counter[str] = Counter()
        self._first: dict[str, Finding] = {}
        self._last: Finding | None = None

    def add(self, plan: Plan, traits: Traits) -> None:
        if not self._last or self._last.traits != traits:
            self._last = plan.finding(traits)
            self._first.setdefault(self._last.summary, self._last)
        self._frames[self._last.summary] += 1

    @property
    def commonest(self) -> Finding | None:
        return self._first[self._frames.most_common(1)[0][0]] if self._frames else None


@dataclass(frozen=True, kw_only=True)
class Outcome:
    source_size: Size | None = None
    size: Size | None = None
    """The width and height of the result's first frame, if they are known."""
    frames: int = 1
    model: str | None = None
    """The name of the model that ran. `None` if the size needed none."""
    found: Finding | None = None
    """What the model found of the source: of several frames, the commonest. `None` if it did not look."""
    notes: tuple[str, ...] = ()
    """What the result could not hold as it was."""

    @property
    def summary(self) -> str:
        sizes = dict.fromkeys(filter(None, (self.source_size, self.size)))
        parts = [" to ".join(f"{width}x{height}" for width, height in sizes)] if sizes else []
        parts += [f"{self.frames} frames"] * (self.frames > 1)
        line = ", ".join([*parts, f"model {self.model}" if self.model else "no model needed"])
        return f"{line}; source: {self.found}" if self.found else line
