"""What a comparison shows: one region of a picture, as each model renders it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import lcm
from pathlib import Path
from typing import NamedTuple

import numpy as np

from picosr.measure.methods import Method, answer_of
from picosr.measure.protocol import Problem, Protocol, Score
from picosr.measure.scores import luma
from picosr.models.adapting import AdaptiveModel
from picosr.models.model import Model, Pixels
from picosr.models.source import Amounts
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples

# Input pixels kept around a region beyond a model's border, for whatever else the pipeline filters.
_CONTEXT = 8


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def cut(self, image: Pixels) -> Pixels:
        return image[self.y : self.y + self.height, self.x : self.x + self.width].copy()


@dataclass(frozen=True)
class Panel:
    label: str
    pixels: Pixels
    score: Score | None = None

    @property
    def score_text(self) -> str:
        return f"{self.score.psnr:.2f} dB / {self.score.ssim:.4f}" if self.score else ""


@dataclass(frozen=True)
class Comparison:
    """`region` is the part of `picture` that the panels show. Scores are those of the whole picture."""

    title: str
    picture: Pixels
    region: Box
    given: Panel
    answers: Sequence[Panel]
    truth: Panel | None = None

    @property
    def panels(self) -> list[Panel]:
        return [*filter(None, [self.truth]), self.given, *self.answers]


def most_detailed(image: Pixels, side: int) -> Box:
    """The square, cut down to the image if need be, that holds the most gradient energy."""
    plane = luma(image)
    height, width = min(side, plane.shape[0]), min(side, plane.shape[1])
    detail = np.zeros_like(plane)
    detail[1:] += np.diff(plane, axis=0) ** 2
    detail[:, 1:] += np.diff(plane, axis=1) ** 2
    step = max(1, side // 8)
    tops, lefts = range(0, len(plane) - height + 1, step), range(0, plane.shape[1] - width + 1, step)
    strips = np.array([detail[top : top + height].sum(axis=0) for top in tops])
    sums = np.array([strips[:, left : left + width].sum(axis=1) for left in lefts])
    column, row = np.unravel_index(sums.argmax(), sums.shape)
    return Box(lefts[column], tops[row], width, height)


@dataclass
class Comparer:
    """Compares `methods` on a `region` of the picture in the file `path`, or of each frame in turn."""

    title: str
    path: Path
    region: Box
    protocol: Protocol
    methods: Sequence[Method]
    threads: int | None
    amounts: Amounts = field(default_factory=Amounts)

    def __post_init__(self) -> None:
        request = Request(source_kind=self.protocol.source, **self.amounts._asdict())
        self._enlargers = {
            index: Enlarger(replace(request, model=method), moving=True)
            for index, method in enumerate(self.methods)
            if isinstance(method, AdaptiveModel)
        }

    def _suited(self, given: Pixels) -> list[Method]:
        """The methods, with each model adapted to all that is `given`."""
        methods = list(self.methods)
        for index, enlarger in self._enlargers.items():
            plan = enlarger.plan((given.shape[1], given.shape[0]))
            methods[index] = (
                enlarger.suit_image(plan, np.atleast_3d(given), Samples()).first or methods[index]
            )
        return methods

    def _answers(self, methods: list[Method], window: Pixels) -> Iterator[tuple[str, Pixels]]:
        for method in methods:
            yield method.name, answer_of(method, self.protocol, window, self.path, self.threads)

    def with_truth(self, problem: Problem, scored: bool = True) -> Comparison:
        """Solve and score `problem` with each method. The region lies in its ground truth."""
        cut, solved = self.region.cut, self._answers(self._suited(problem.given), problem.given)
        answers = [Panel(name, cut(made), problem.score(made) if scored else None) for name, made in solved]
        given = Panel("input", cut(self.protocol.preview(problem.given)))
        truth = Panel("ground truth", cut(problem.truth))
        return Comparison(self.title, problem.truth, self.region, given, answers, truth)

    def without_truth(self, image: Pixels) -> Comparison:
        """Run models only around the region, so a huge picture costs no more. Other methods get all of it."""
        methods = self._suited(image)
        borders = (m.border if isinstance(m, Model) else max(image.shape) for m in methods)
        region, margin = self.region, max(borders) + _CONTEXT
        # An even corner keeps the phase of a colour mosaic.
        unit = lcm(2, *(m.alignment for m in methods if isinstance(m, Model)))
        left, top = (max(0, start - margin) // unit * unit for start in (region.x, region.y))
        window = image[top : region.y + region.height + margin, left : region.x + region.width + margin]
        inside = Box(*(n * self.protocol.scale for n in region._replace(x=region.x - left, y=region.y - top)))
        answers = [Panel(name, inside.cut(made)) for name, made in self._answers(methods, window)]
        given = Panel("input", inside.cut(self.protocol.preview(window)))
        return Comparison(self.title, image, region, given, answers)
