"""The steps of a plan. Each makes any range of its output rows from a window of its input rows."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Model, enlarged
from picosr.models.pixel_art import PixelArt
from picosr.pipeline import depth
from picosr.pipeline.alpha import enlarge_alpha, fill_hidden, resample_weighted, with_alpha
from picosr.pipeline.bands import run_model
from picosr.pipeline.copying import nearest_places, run_copying
from picosr.pipeline.depth import Levels, run_deep
from picosr.pipeline.plan import Size
from picosr.pipeline.resample import needed_rows, resample

Array = NDArray[Any]


@dataclass(frozen=True)
class Samples:
    """What an image's numbers mean: whether the last channel is alpha, and its levels unless it is uint8."""

    alpha: bool = False
    levels: Levels | None = None
    apart: bool = False
    """Whether each channel is a picture of its own, even if there are three."""


def runs_whole(model: Model, image: Array, samples: Samples) -> bool:
    """Whether one call of the model takes all the channels of an H x W x C image as they are."""
    is_usual = image.dtype == np.uint8 and not samples.levels and image.shape[2] - samples.alpha in (1, 3)
    return is_usual and not samples.apart and (model.takes_alpha or not samples.alpha)


@dataclass(frozen=True)
class ModelPass:
    """One run of a model over an image of `height` rows."""

    model: Model
    height: int
    samples: Samples
    alpha_model: Model
    """The unadapted model. Alpha is drawn and not captured, so it has no noise or blur to undo."""

    @cached_property
    def _border(self) -> int:
        return max(self.model.border, self.alpha_model.border)

    @property
    def _reach(self) -> int:
        return max(self._border, depth.MARGIN if self.samples.levels else 0)

    @property
    def reach(self) -> int:
        """How many input pixels away a pixel can still affect the result."""
        return self._reach + (_native.fill_margin(self._reach) if self.samples.alpha else 0)

    def _inputs(self, rows: range) -> range:
        """The whole cells that make those rows. A cell is one row, unless the ratio is a fraction."""
        zoom, cell = self.model.ratio.as_integer_ratio()
        return range(rows.start // zoom * cell, -(-rows.stop // zoom) * cell)

    def needs(self, rows: range) -> range:
        inputs = self._inputs(rows)
        top, unit = max(0, inputs.start - self.reach), self.model.alignment
        bottom = inputs.stop + self.reach + -self.reach % self.model.ratio.denominator  # in whole cells
        return range(top // unit * unit, min(self.height, bottom))

    def run(self, window: Array, rows: range, threads: int | None) -> Array:
        inputs, top = self._inputs(rows), self.needs(rows).start
        local, levels = range(inputs.start - top, inputs.stop - top), self.samples.levels
        skip = rows.start - enlarged(inputs.start, self.model.ratio)
        if runs_whole(self.model, window, self.samples):
            return run_model(self.model, window, threads, local)[skip : skip + len(rows)]
        if isinstance(self.model, PixelArt):
            pictures = np.dsplit(window, window.shape[2] if self.samples.apart else 1)
            made = [run_copying(self.model, p, _in_bytes(p, self.samples), threads, local) for p in pictures]
            return _interleave(made)[skip : skip + len(rows)]

        def enlarge(planes: Array, levels: Levels | None, model: Model = self.model) -> Array:
            if levels:
                return run_deep(model, planes, threads, local, levels)
            return run_model(model, planes, threads, local)

        colour = window[..., :-1] if self.samples.alpha else window
        alpha = np.ascontiguousarray(window[..., -1]) if self.samples.alpha else None
        if alpha is not None and self._border:
            colour = fill_hidden(colour, alpha, self._reach)
        # Inks and spectral bands go one by one: a model that works on luma would put the edges of one on all.
        count = 1 if colour.shape[2] == 3 and not self.samples.apart else colour.shape[2]
        parts = [enlarge(part, levels) for part in np.dsplit(colour, count)]
        if alpha is not None and self.model.scale == 1:  # A clear pixel keeps the colour that it came with.
            given = window[local.start : local.stop]
            parts = [np.where(given[..., -1:] == 0, given[..., :-1], _interleave(parts)), given[..., -1:]]
        elif alpha is not None:
            run = partial(enlarge, levels=levels and levels.of_alpha, model=self.alpha_model)
            parts.append(enlarge_alpha(alpha, local, self.model.ratio, run))
        return _interleave([part[skip : skip + len(rows)] for part in parts])


def _in_bytes(image: Array, samples: Samples) -> Array:
    """An image as 8-bit grey or RGB, with any alpha. Of more channels than that, neighbours are averaged."""
    levels, count = samples.levels or Levels(0, 255), image.shape[2] - samples.alpha
    steps = levels.steps(image[..., :count].astype(np.float32))
    groups = np.array_split(range(count), 1 if count == 1 else 3)
    planes = [steps[..., group if len(group) else [0]].mean(axis=2) for group in groups]
    if samples.alpha:
        planes.append(levels.of_alpha.steps(image[..., -1].astype(np.float32)))
    seen: Array = np.rint(np.dstack(planes)).astype(np.uint8)
    return seen


def _interleave(parts: list[Array]) -> Array:
    if len(parts) == 1:
        return parts[0]
    if parts[0].shape[2] == 3 and parts[0].dtype == np.uint8:
        return with_alpha(*parts)
    planes = [part[..., channel] for part in parts for channel in range(part.shape[2])]
    return np.stack(planes, axis=2)  # plane by plane is several times faster than pixel by pixel


@dataclass(frozen=True)
class Resize:
    """A resample, to `size`, of an image of `height` rows."""

    size: Size
    height: int
    samples: Samples
    filter: str
    filled: bool = False
    """Whether an earlier pass gave hidden pixels a visible one's colour, so that they need no weighing."""
    quick: bool = False
    """Whether bytes may be off by a level. The model says so, by `resamples_quickly`."""

    def needs(self, rows: range) -> range:
        return needed_rows(self.height, self.size[1], rows, self.filter)

    def run(self, window: Array, rows: range, threads: int | None) -> Array:
        top, levels = self.needs(rows).start, self.samples.levels
        resize = partial(
            resample,
            size=self.size,
            filter=self.filter,
            threads=threads,
            rows=rows,
            top=top,
            input_height=self.height,
            quick=self.quick,
        )
        weighted = self.samples.alpha and not self.filled
        out = resample_weighted(window, resize) if weighted else resize(window)
        if levels or weighted:
            levels = levels or Levels(0, 255)
            out.clip(*levels.limits, out=out)
            if self.samples.alpha and levels != levels.of_alpha:
                out[..., -1].clip(0, levels.of_alpha.white, out=out[..., -1])
        return out if out.dtype == window.dtype else np.rint(out, out=out).astype(window.dtype)


@dataclass(frozen=True)
class Pick:
    """A resize, to `size`, of an image of `height` rows, that takes the nearest pixel as it is."""

    size: Size
    height: int

    @cached_property
    def _rows(self) -> Array:
        return nearest_places(self.height, self.size[1])

    def needs(self, rows: range) -> range:
        return range(self._rows[rows.start], self._rows[rows.stop - 1] + 1)

    def run(self, window: Array, rows: range, threads: int | None) -> Array:
        picked: Array = window.take(self._rows[rows.start : rows.stop] - self._rows[rows.start], axis=0)
        return picked.take(nearest_places(window.shape[1], self.size[0]), axis=1)


Step = ModelPass | Resize | Pick
