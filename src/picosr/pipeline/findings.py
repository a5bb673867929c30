"""What has been found of the source of a picture, or of many frames, in words for the user."""

from collections import Counter
from dataclasses import dataclass

from picosr.models.adapting import AdaptiveModel
from picosr.models.source import Traits


@dataclass(frozen=True)
class Finding:
    """What a model found of a picture's source. `summary` says it in one line."""

    summary: str
    traits: Traits

    def __str__(self) -> str:
        return self.summary


class Findings:
    """Counts the frames that had each finding.

    Wording a finding would slow a thumbnail, so that waits until the traits change or someone asks.
    """

    def __init__(self) -> None:
        self._frames: Counter[str] = Counter()
        self._first: dict[str, Traits] = {}
        self._latest: tuple[AdaptiveModel, Traits] | None = None
        self._uncounted = 0

    def add(self, model: AdaptiveModel, traits: Traits) -> None:
        if self._latest != (model, traits):
            self._count()
        self._latest, self._uncounted = (model, traits), self._uncounted + 1

    def _count(self) -> None:
        if self._latest:
            model, traits = self._latest
            self._first.setdefault(summary := model.describe(traits), traits)
            self._frames[summary] += self._uncounted
            self._uncounted = 0

    def commonest(self) -> Finding | None:
        self._count()
        return next((Finding(text, self._first[text]) for text, _ in self._frames.most_common(1)), None)
