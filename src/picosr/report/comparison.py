"""What a comparison shows: one region of a picture, as each model renders it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from picosr.measure.methods import Method, answer_of
from picosr.measure.protocol import Problem, Protocol, Score
from picosr.measure.scores import luma
from picosr.models.adapting import AdaptiveModel
from picosr.models.model import Model, Pixels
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


class Suited:
    """Adapts the models among `methods` to a whole input, or to each frame in turn, as `upscale` would."""

    def __init__(self, methods: Sequence[Method], protocol: Protocol) -> None:
        self._methods = methods
        self._enlargers = {
            index: Enlarger(Request(model=method, source_kind=protocol.source), moving=True)
            for index, method in enumerate(methods)
            if isinstance(method, AdaptiveModel)
        }

    def __call__(self, given: Pixels) -> list[Method]:
        methods = list(self._methods)
        for index, enlarger in self._enlargers.items():
            plan = enlarger.plan((given.shape[1], given.shape[0]))
            methods[index] = (
                enlarger.suit_image(plan, np.atleast_3d(given), Samples()).first or methods[index]
            )
        return methods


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


def compare_with_truth(
    title: str,
    path: Path,
    problem: Problem,
    region: Box,
    protocol: Protocol,
    models: Sequence[Method],
    threads: int | None,
    scored: bool = True,
) -> Comparison:
    """Solve and score `problem` with each model. `region` lies in its ground truth, the file `path`."""
    answers = []
    for model in models:
        answer = answer_of(model, protocol, problem.given, path, threads)
        answers.append(Panel(model.name, region.cut(answer), problem.score(answer) if scored else None))
    given = Panel("input", region.cut(protocol.preview(problem.given)))
    return Comparison(
        title, problem.truth, region, given, answers, Panel("ground truth", region.cut(problem.truth))
    )


def compare_without_truth(
    title: str,
    path: Path,
    image: Pixels,
    region: Box,
    protocol: Protocol,
    models: Sequence[Method],
    threads: int | None,
) -> Comparison:
    """Run each model on `region` of `image` and its surroundings alone, so a huge picture costs no more.

    Other people's methods may depend on all of it.
    """
    margin = (
        max(model.border if isinstance(model, Model) else max(image.shape) for model in models) + _CONTEXT
    )
    # An even corner keeps the phase of a colour mosaic.
    left, top = (max(0, start - margin) // 2 * 2 for start in (region.x, region.y))
    window = image[top : region.y + region.height + margin, left : region.x + region.width + margin]
    inside = Box(*(n * protocol.scale for n in region._replace(x=region.x - left, y=region.y - top)))
    answers = [Panel(m.name, inside.cut(answer_of(m, protocol, window, path, threads))) for m in models]
    return Comparison(title, image, region, Panel("input", inside.cut(protocol.preview(window))), answers)
