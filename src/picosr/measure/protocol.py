"""How a task is posed to a model and how its answer is scored. A new task is one more `Protocol`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from picosr.data.degradation import Degrader
from picosr.data.degrade import crop_to_multiple
from picosr.data.mosaicking import Mosaicking
from picosr.data.pairs import check_pair
from picosr.data.shrinking import Shrinking
from picosr.errors import InputError, UsageError
from picosr.measure.scores import MOSAIC_SHAVE, SSIM_WINDOW, Plane, colour_psnr, luma, plane_psnr, plane_ssim
from picosr.models.adapting import AdaptiveModel
from picosr.models.demosaic.bayer import red_site, sites
from picosr.models.model import Model, Pixels, Task
from picosr.pipeline.demosaic import demosaic
from picosr.pipeline.request import Request
from picosr.pipeline.upscale import upscale


@dataclass(frozen=True)
class Score:
    psnr: float
    ssim: float


@dataclass(frozen=True)
class Problem:
    """A model's input, the right answer, and a function that scores an answer against it."""

    given: Pixels
    truth: Pixels
    score: Callable[[Pixels], Score]


@dataclass(frozen=True)
class Protocol(ABC):
    scale: int
    degradation: Degrader
    source: str = field(default="pristine", kw_only=True)
    """What a model that adapts is told its input is. The papers' methods all take it as pristine."""

    def source_for(self, method: object) -> str | None:
        """`source`, if that method adapts."""
        return self.source if isinstance(method, AdaptiveModel) else None

    @property
    def setting(self) -> int | str:
        """What a function is told besides its input."""
        return self.scale

    @abstractmethod
    def title(self, subject: str) -> str:
        """A heading for scores on `subject`."""

    @property
    @abstractmethod
    def standard(self) -> bool:
        """Whether scores can be set beside published ones."""

    @property
    @abstractmethod
    def takes_supplied(self) -> bool:
        """Whether the shrunk images that come with a set are the right input."""

    @abstractmethod
    def pose(self, truth: Pixels, supplied: Pixels | None = None) -> Problem:
        """Make the problem whose answer is `truth`. Raises `InputError` if it cannot be scored."""

    @abstractmethod
    def solve(self, model: Model, given: Pixels, threads: int | None) -> Pixels:
        """Run `model` as users do."""

    @abstractmethod
    def preview(self, given: Pixels) -> Pixels:
        """The input, unimproved, as a picture of the answer's size."""


@dataclass(frozen=True)
class Upscaling(Protocol):
    """Degrade, enlarge, and score on luma.

    As in MuLUT's code, `scale` pixels are shaved for PSNR. SSIM loses only the border that its window needs.
    """

    degradation: Degrader = Shrinking()  # noqa: RUF009 (frozen)

    def title(self, subject: str) -> str:
        return f"{subject} at x{self.scale}" + ("" if self.standard else f" ({self.degradation.label})")

    @property
    def standard(self) -> bool:
        return self.degradation == Shrinking()

    @property
    def takes_supplied(self) -> bool:
        return isinstance(self.degradation, Shrinking) and self.degradation.filters == ("bicubic",)

    def pose(self, truth: Pixels, supplied: Pixels | None = None) -> Problem:
        scale, (height, width) = self.scale, truth.shape[:2]
        least = max(math.ceil(SSIM_WINDOW / scale), 3) * scale
        if min(height, width) < least:
            raise InputError(
                f"{width}x{height} is too small to score at x{scale}, which needs {least}x{least}"
            )
        if supplied is not None:
            check_pair(truth, supplied, scale)
        given = self.degradation.degrade(truth, scale) if supplied is None else supplied
        if supplied is not None and not self.standard:
            given = self.degradation.degrade(supplied, 1)  # what is left to do once the picture is shrunk
        truth = crop_to_multiple(truth, scale)
        reference, shaved = luma(truth), (slice(scale, -scale),) * 2

        def score(answer: Pixels) -> Score:
            plane = luma(answer)
            return Score(plane_psnr(reference[shaved], plane[shaved]), plane_ssim(reference, plane))

        return Problem(given, truth, score)

    def solve(self, model: Model, given: Pixels, threads: int | None) -> Pixels:
        return upscale(given, self.scale, model, threads, source=self.source_for(model) or "auto")

    def preview(self, given: Pixels) -> Pixels:
        return upscale(given, self.scale, "nearest")


@dataclass(frozen=True)
class Demosaicing(Protocol):
    """Keep one colour of each pixel, demosaic, and score all three channels within a shaved border."""

    scale: int = 1
    degradation: Mosaicking = Mosaicking()  # noqa: RUF009 (frozen)

    @property
    def pattern(self) -> str:
        return self.degradation.pattern

    @property
    def setting(self) -> str:
        return self.pattern

    def title(self, subject: str) -> str:
        return f"{subject} ({self.degradation.label})"

    @property
    def standard(self) -> bool:
        return self.pattern == "RGGB"

    @property
    def takes_supplied(self) -> bool:
        return False

    def pose(self, truth: Pixels, supplied: Pixels | None = None) -> Problem:
        height, width = truth.shape[:2]
        if min(height, width) < (least := 2 * MOSAIC_SHAVE + SSIM_WINDOW):
            raise InputError(
                f"{width}x{height} is too small to score demosaicing, which needs {least}x{least}"
            )
        colours = truth if truth.ndim == 3 else np.dstack([truth] * 3)

        def planes(image: Pixels) -> list[Plane]:
            kept = slice(MOSAIC_SHAVE, -MOSAIC_SHAVE)
            return [image[kept, kept, colour].astype(np.float32) for colour in range(3)]

        def score(answer: Pixels) -> Score:
            answer = answer if answer.ndim == 3 else np.dstack([answer] * 3)
            return Score(
                colour_psnr(colours, answer), fmean(map(plane_ssim, planes(colours), planes(answer)))
            )

        return Problem(self.degradation.degrade(colours, 1), colours, score)

    def solve(self, model: Model, given: Pixels, threads: int | None) -> Pixels:
        return demosaic(given, self.pattern, model, threads)

    def preview(self, given: Pixels) -> Pixels:
        """Each sample in its own colour."""
        picture = np.zeros((*given.shape, 3), np.uint8)
        for rows, columns, colour in sites(red_site(self.pattern)):
            picture[rows, columns, colour] = given[rows, columns]
        return picture


def protocol_for(degradation: Degrader, scale: int) -> Protocol:
    """How a model that undoes `degradation` is scored."""
    if isinstance(degradation, Mosaicking):
        return Demosaicing(degradation=degradation)
    return Upscaling(scale, degradation, source="auto")


def choose_protocol(
    task: Task,
    scale: int,
    shrink: str = "bicubic",
    jpeg: int | None = None,
    pattern: str | None = None,
    degrade: str | None = None,
    source: str = "auto",
) -> Protocol:
    """The protocol that the options of `picosr eval` name. Those of the other task are refused."""
    Request(source_kind=source)  # refuses an unknown one
    shrinking = Shrinking((shrink,), (jpeg, jpeg) if jpeg else None)
    if task == "demosaic":
        if shrinking != Shrinking() or degrade:
            raise UsageError(
                "--shrink and --jpeg are for upscaling, as is --degrade; leave them out of demosaicing"
            )
        return Demosaicing(degradation=Mosaicking("RGGB" if pattern is None else pattern.upper()))
    if pattern is not None:
        raise UsageError("--pattern is for demosaicing; add --task demosaic, or leave it out")
    if degrade is None:
        return Upscaling(scale, shrinking, source=source)
    if shrinking != Shrinking():
        raise UsageError("--degrade says all of how the input is made; leave out --shrink and --jpeg")
    from picosr.data.sources.field import StillRow

    return Upscaling(scale, StillRow(degrade), source=source)
