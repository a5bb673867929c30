"""The one object that every picture goes through: arrays, files, video, the players and `compare`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from math import prod

import numpy as np

from picosr import _native
from picosr.errors import UsageError
from picosr.models.adapting import AdaptedModel, AdaptiveModel, denoises
from picosr.models.catalogue import DEFAULT_MODEL, ModelSet
from picosr.models.model import Pixels
from picosr.models.packed import PictureKind
from picosr.models.source import Traits
from picosr.pipeline.choice import Chooser
from picosr.pipeline.chroma import (
    ChromaGrid,
    chroma_reach,
    corrected_chroma,
    denoised,
    enlarge_chroma,
    enlarge_with_chroma,
    fit_chroma,
)
from picosr.pipeline.findings import Findings
from picosr.pipeline.merging import Merger
from picosr.pipeline.plan import Plan, Size, pass_ratios
from picosr.pipeline.planes import PixelFormat, Plane
from picosr.pipeline.request import Request
from picosr.pipeline.reuse import Reuse, Targets, Work, copied
from picosr.pipeline.sample import as_seen, sample_of, yuv_sample
from picosr.pipeline.scene import Scene
from picosr.pipeline.steps import Array, Samples, runs_whole
from picosr.pipeline.stream import reach_of, run_plan, stream_plan

# Up to this scale, the resample after the pass takes off nearly all that a larger model would add.
SLIGHT_SCALE, SLIGHT_MODEL = 1.05, "fast"
_MOST_HELD_PIXELS = 1 << 24  # An animation's larger frames are streamed in bands, and nothing is reused.


class Enlarger:
    """Takes pictures through three steps.

    1. `plan` says, from a picture's size alone, which passes reach the size that is asked for.
    2. `suit` looks at the picture, and gives the plan for its kind and its source. The frames of a `moving`
       picture must be suited one at a time and in order, since both are held steady through a scene.
       The `merger` then averages a noisy frame with those before it.
    3. `run`, `stream` or `run_planes` makes the pixels. Any number of threads may be in these at once.
       The last two reuse the previous frame's result wherever a frame repeats it.
    """

    def __init__(self, request: Request, *, moving: bool = False) -> None:
        self.request, self.findings = request, Findings(request.amounts)
        self._moving = moving
        self._chooser = Chooser(request, moving=moving) if request.chooses else None
        self._scene: tuple[AdaptiveModel, Scene] | None = None
        self.merger = Merger(request)
        self._reuse = Reuse()

    def plan(self, input_size: Size, size: Size | None = None) -> Plan:
        """How a picture is taken to `size`, or else to the size that the request asks for."""
        request = self.request
        size = size or request.result_size(input_size)
        growth = max(size[0] / input_size[0], size[1] / input_size[1])
        is_slight = request.chooses and 1 < growth <= SLIGHT_SCALE and not request.restore
        return self._plan_with(ModelSet.of(SLIGHT_MODEL) if is_slight else request.models, input_size, size)

    def _plan_with(self, models: ModelSet, input_size: Size, size: Size) -> Plan:
        request, grows = self.request, size[0] > input_size[0] or size[1] > input_size[1]
        restores = request.restore or (not grows and (request.pinned or models.pin or models.only_restores))
        if restores:  # `auto` leaves pixel art as it is.
            passes = [] if request.chooses and not models.has_restorer else [models.restorer()]
        elif models.only_restores:
            raise UsageError(f"model {models.name} restores a picture at its own size, and cannot enlarge it")
        else:
            passes = [models.at(ratio) for ratio in pass_ratios(models.ratios, input_size, size)]
        if request.pinned and not isinstance(passes[0], AdaptiveModel):
            raise UsageError(
                f"model {models.name} does not adapt to a source, so '{request.pinned}' would have no "
                f"effect; leave that out, or use a model such as {DEFAULT_MODEL}"
            )
        run = () if restores and not request.undoes else tuple(passes)
        return Plan(input_size, size, run, request.wrap, models.copies_pixels).allowing_shortcut()

    def looks(self, plan: Plan) -> bool:
        """Whether `suit` has any use for the picture's sample."""
        return isinstance(plan.first, AdaptiveModel) and (self.request.undoes or self.request.chooses)

    def suit(self, plan: Plan, tiles: Array, samples: Samples, jpeg_quality: int = 0) -> Plan:
        """`plan`, for the picture whose `sample_of` is `tiles`. Whatever pixels decide is decided here."""
        may_be_pixel_art = not samples.levels and tiles.shape[2] - samples.alpha in (1, 3)
        return self._suit(plan, as_seen(tiles, samples), tiles if may_be_pixel_art else None, jpeg_quality)

    def _suit(
        self,
        plan: Plan,
        sample: Pixels,
        tiles: Pixels | None = None,
        jpeg_quality: int = 0,
        in_colour: Callable[[], Pixels] | None = None,
    ) -> Plan:
        if self._chooser and self.looks(plan):
            name = self._chooser.choose(sample, tiles, plan.input_size)
            if name != DEFAULT_MODEL:
                plan = self._plan_with(ModelSet.of(name), plan.input_size, plan.size)
            self.findings.add_choice(plan.first.name if plan.first else name)
        model, kind = plan.first, self.request.source_kind
        if not (isinstance(model, AdaptiveModel) and self.request.undoes):
            return plan
        if not self.request.measures:
            traits = Traits()
        elif self._moving:
            if not self._scene or self._scene[0].name != model.name:
                self._scene = model, Scene(partial(_estimate, model, kind))
            traits = self._scene[1].follow(sample, in_colour)
        else:
            traits = _estimate(model, kind, in_colour() if in_colour else sample, jpeg_quality)
        if self.request.amounts.given:
            traits = model.with_amounts(traits, self.request.amounts)
        self.findings.add(model, traits)
        return plan.starting_with(model.adapted(traits, float(self.request.strength)))

    def suit_image(self, plan: Plan, image: Array, samples: Samples) -> Plan:
        """`suit`, for a whole H x W x C picture."""
        if not self.looks(plan):
            return plan
        # A model can take its own tiles from plain bytes, which saves a copy. Others need the sample.
        if self._moving or not runs_whole(plan.passes[0], image, samples):
            return self.suit(plan, sample_of(image), samples)
        return self._suit(plan, image, image)

    def suit_planes(self, plan: Plan, planes: Sequence[Plane], format: PixelFormat) -> Plan:
        """`suit`, for a frame of video. The scenes of YUV, and the model for it, are told from luma."""
        if not self.looks(plan):
            return plan
        shown = ([2, 0, 1] if format.kind == "gbr" else [0]) + [3] * format.alpha
        sample = as_seen(np.dstack([sample_of(planes[n]) for n in shown]), format.samples)
        in_colour = partial(yuv_sample, planes, format.samples) if format.kind == "yuv" else None
        return self._suit(plan, sample, in_colour=in_colour)

    run = staticmethod(run_plan)  # A whole picture needs nothing besides its plan.

    def stream(
        self, plan: Plan, bands: Iterable[Array], samples: Samples, threads: int | None
    ) -> Iterator[Array]:
        """Turn consecutive bands of a picture, each rows x W x C, into consecutive bands of the result.

        An animation's frames must come in order, since they are merged here too.
        """
        if not self._moving or prod(plan.size) > _MOST_HELD_PIXELS:
            yield from stream_plan(plan, bands, samples, threads)
            return

        def make(plan: Plan, images: Sequence[Array], rows: range | None, out: Targets) -> list[Array]:
            return [run_plan(plan, images[0], samples, threads, rows=rows)]

        plan, image = self.merger.image(plan, np.concatenate(list(bands)), samples)
        kind = PictureKind.RGB if image.shape[2] >= 3 else PictureKind.GREY
        work = Work(plan, reach_of(plan, samples, kind), others=(samples, image.shape, image.dtype))
        yield self._reuse.begin(work, [image], make).result()[0].copy()  # A writer may change its bands.

    def run_rgb(
        self, plan: Plan, planes: Sequence[Plane], samples: Samples, threads: int, out: Targets
    ) -> Future[list[Plane]]:
        """As `run_planes`, for planes of R, G and B that any model is to take as it takes a still."""

        def make(plan: Plan, planes: Sequence[Plane], rows: range | None, out: Targets) -> list[Plane]:
            # The engine takes channels that lie evenly apart, which a frame's planes do not, hence the copy.
            given, made = np.stack(planes), np.empty((3, *plan.size[::-1]), planes[0].dtype)
            run_plan(plan, given.transpose(1, 2, 0), samples, threads, made.transpose(1, 2, 0), rows=rows)
            return copied(list(made), out) if out else list(made)

        work = Work(plan, reach_of(plan, samples, PictureKind.RGB), ((1, 1),) * 3, ((1, 1),) * 3, samples)
        return self._reuse.begin(work, planes, make, out)

    def run_planes(
        self,
        plan: Plan,
        planes: Sequence[Plane],
        format: PixelFormat,
        grids: tuple[ChromaGrid, ChromaGrid],
        threads: int,
        out: Targets = (),
    ) -> Future[list[Plane]]:
        """Enlarge a frame of video. `grids` say where its chroma samples lie, before and after.

        With alpha, the given chroma must be at full size. Grey and YUV without alpha may be given an `out`.
        What repeats the previous frame is taken from that frame's result, which another thread may still be
        making. So the result is a future, and neither it nor `planes` may be changed afterwards.
        """

        def make(plan: Plan, planes: Sequence[Plane], rows: range | None, out: Targets) -> list[Plane]:
            own = replace(grids[0], size=plan.input_size), replace(grids[1], size=plan.size)
            return self._make_planes(plan, planes, format, own, threads, out or (None, None, None), rows)

        steps, new_steps = (((1, 1), grid.step, grid.step, (1, 1))[: len(planes)] for grid in grids)
        work = Work(plan, _planes_reach(plan, format, grids), steps, new_steps, (format, grids))
        return self._reuse.begin(work, planes, make, out)

    def _make_planes(
        self,
        plan: Plan,
        planes: Sequence[Plane],
        format: PixelFormat,
        grids: tuple[ChromaGrid, ChromaGrid],
        threads: int,
        out: Sequence[Plane | None],
        rows: range | None,
    ) -> list[Plane]:
        """Only the `rows` of the result are needed. `_planes_reach` must cover all that this reads."""
        if format.kind == "yuv" and denoises(model := plan.first):
            planes = denoised(model, planes, grids[0], format.bits, plan.wrap, threads)
            plan, grids = _after_denoising(plan, model), (ChromaGrid(plan.input_size), grids[1])
        # With alpha, the chroma that is made here is resampled again, which reads more rows.
        run = partial(self.run, samples=format.samples, threads=threads, rows=None if format.alpha else rows)
        in_colour = plan.first is not None and plan.first.enlarges_colour
        if format.kind == "yuv" and in_colour:
            return enlarge_with_chroma(plan, planes, format, grids, threads, out)
        # An adapted model's estimate was of all three colours, and pixels are copied with all three.
        if format.kind == "gbr" and (in_colour or isinstance(plan.first, AdaptedModel) or plan.copies_pixels):
            green, blue, red, *alpha = planes
            pixels = run(plan, np.stack((red, green, blue, *alpha), axis=2))
            return [pixels[..., channel] for channel in (1, 2, 0, 3)[: len(planes)]]
        if format.alpha:  # Each plane goes with the alpha, so that hidden colour cannot bleed.
            chroma = corrected_chroma(plan, planes, (1, 1), format.bits, threads)
            pairs = [run(plan, np.dstack((planes[0], planes[3])))]
            pairs += [run(plan.unadapted(), np.dstack((plane, planes[3]))) for plane in chroma]
            made = [pair[..., 0] for pair in pairs]
            if format.step != (1, 1):
                made[1:] = [
                    fit_chroma(plane, ChromaGrid(plan.size), grids[1], format.bits, plan.wrap)
                    for plane in made[1:]
                ]
            return [*made, pairs[0][..., 1]]
        if format.kind == "gbr":
            return [run(plan, plane[..., None])[..., 0] for plane in planes]
        luma = run(plan, planes[0][..., None], out=None if out[0] is None else out[0][..., None])[..., 0]
        if format.kind == "gray":
            return [luma]
        return [luma, *enlarge_chroma(plan, planes, grids, format.bits, threads, out[1:])]


def _after_denoising(plan: Plan, first: AdaptedModel) -> Plan:
    rest = first.after_denoising()
    return plan.starting_with(rest) if rest else replace(plan, passes=plan.passes[1:])


def _planes_reach(plan: Plan, format: PixelFormat, grids: tuple[ChromaGrid, ChromaGrid]) -> int:
    """How many input pixels away a pixel can still affect the result of a frame."""
    model, resampling = plan.first, chroma_reach(plan, grids)
    if format.kind == "yuv" and denoises(model):
        reach = model.reach_for(PictureKind.YCBCR) + (
            _native.fill_margin(model.border) if format.alpha else 0
        )
        return resampling + reach + _planes_reach(_after_denoising(plan, model), format, grids)
    in_colour = model is not None and model.enlarges_colour
    takes_three = format.kind == "gbr" or (format.kind == "yuv" and in_colour)
    reach = reach_of(plan, format.samples, PictureKind.RGB if takes_three else PictureKind.GREY)
    if format.kind != "yuv":
        return reach
    if in_colour:  # Chroma is resampled before the model and after it.
        return reach + 2 * resampling
    correcting = 0
    if isinstance(model, AdaptedModel) and model.corrects_chroma:
        correcting = model.reach_for(PictureKind.YCBCR) * max(grids[0].step)
        correcting += _native.fill_margin(model.border) if format.alpha else 0
    return reach + correcting + resampling if format.alpha else max(reach, correcting + resampling)


def _estimate(model: AdaptiveModel, source: str, sample: Pixels, jpeg_quality: int = 0) -> Traits:
    """An empty sample, which is all that a wholly clear picture has, shows no traits."""
    return model.estimate(sample, source, jpeg_quality) if sample.size else Traits()
