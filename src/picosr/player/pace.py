"""Keeping up with a video: which models to fall back on, and when to move between them."""

from dataclasses import dataclass, field, replace
from threading import Lock

from picosr.models.catalogue import CATALOGUE
from picosr.pipeline.request import Request

_AFTER_A_FILE = "fast"

# A load is the share of the cores' time that enlarging takes. Decoding and showing need the rest.
_HEAVY, _LIGHT = 0.8, 0.25
_MOST_DEBT = 3.0  # frames. One frame adds at most 1, so that a single stall changes nothing.
_PATIENCE = 20.0  # seconds of video at a light load, before the first step back up


def ladder(request: Request) -> list[Request]:
    """`request`, and then the same with ever quicker models."""
    models = request.models
    if not (quicker := _AFTER_A_FILE if models.loaded else CATALOGUE[models.name].quicker):
        return [request]
    source = models.pin if models.pin and request.source_kind == "auto" else request.source_kind
    return [request, *ladder(replace(request, model=quicker, source_kind=source))]


@dataclass
class Governor:
    """Holds the rung of a ladder to use, from 0 for the slowest to `lowest` for the quickest.

    It steps down while frames are still on time. Each step up waits twice as long as the one before, so the
    picture does not go back and forth between two looks.
    """

    lowest: int
    cores: int
    rung: int = 0
    _debt: float = 0.0
    _light_seconds: float = 0.0
    _patience: float = _PATIENCE
    _lock: Lock = field(default_factory=Lock)

    def record(self, rung: int, spent: float, duration: float) -> None:
        """A frame that is shown for `duration` took `spent` seconds of one thread at that rung."""
        load = spent / (self.cores * duration)
        with self._lock:
            if rung != self.rung:  # The frame was under way before the last step.
                return
            self._debt = max(0.0, self._debt + min(1.0, load - _HEAVY))
            self._light_seconds = max(0.0, self._light_seconds + duration * (1 if load < _LIGHT else -4))
            if self._debt >= _MOST_DEBT and rung < self.lowest:
                self.rung += 1
            elif self._light_seconds >= self._patience and rung > 0:
                self.rung, self._patience = rung - 1, 2 * self._patience
            else:
                return
            self._debt = self._light_seconds = 0.0
