"""What has been found of the source of a picture, or of many frames, in words for the user."""

from dataclasses import dataclass

from picosr.models.adapting import AdaptiveModel
from picosr.models.source import Amounts, Traits


@dataclass(frozen=True)
class Finding:
    """What a model takes a picture's source to be, with any amounts that were set. `summary` is one line."""

    summary: str
    traits: Traits

    def __str__(self) -> str:
        return self.summary


class Findings:
    """Counts the frames that had each finding.

    Wording a finding would slow a thumbnail, so that waits until the traits change or someone asks.
    """

    def __init__(self, amounts: Amounts) -> None:
        self._amounts = amounts
        self._seen: dict[str, tuple[int, Finding]] = {}
        self._latest: tuple[AdaptiveModel, Traits] | None = None
        self._uncounted = 0
        self._choices: dict[str, int] = {}

    def add_choice(self, name: str) -> None:
        self._choices[name] = self._choices.get(name, 0) + 1

    def commonest_choice(self) -> str | None:
        """The model that `auto` took for the most frames, if it had to choose."""
        return max(self._choices, key=self._choices.__getitem__, default=None)

    def add(self, model: AdaptiveModel, traits: Traits) -> None:
        if self._latest != (model, traits):
            self._count()
        self._latest, self._uncounted = (model, traits), self._uncounted + 1

    def _count(self) -> None:
        if self._latest:
            model, traits = self._latest
            given = ", ".join(f"{name} {float(amount):g}" for name, amount in self._amounts.given.items())
            finding = Finding(model.describe(traits) + (f" (as set: {given})" if given else ""), traits)
            frames, first = self._seen.get(finding.summary, (0, finding))
            self._seen[finding.summary], self._uncounted = (frames + self._uncounted, first), 0

    def commonest(self) -> Finding | None:
        self._count()
        return max(self._seen.values(), key=lambda seen: seen[0])[1] if self._seen else None
