"""Filters for VapourSynth, and so for mpv. Each frame's result depends on that frame alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import vapoursynth as vs

from picosr.errors import InputError, UsageError
from picosr.media.video.chroma import Grid, resample_chroma
from picosr.media.video.correct import corrected_chroma
from picosr.media.video.track import MAX_SIDE, Layout, Plane
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import Plan, Treatment, WantedSize, make_plan
from picosr.pipeline.sample import adapted_to
from picosr.pipeline.stream import run_plan_into

__all__ = ["restore", "upscale"]

_SITINGS = ("left", "center", "topleft", "top", "bottomleft", "bottom")  # by `_ChromaLocation`


def upscale(
    clip: vs.VideoNode,
    scale: float | None = None,
    model: ModelLike | None = None,
    *,
    size: WantedSize | None = None,
    source: str = "auto",
    strength: float = 1.0,
    threads: int = 1,
) -> vs.VideoNode:
    """Enlarge a clip of grey, YUV or RGB, of 8 to 16 bits. Its format and its frames' properties stay.

    The arguments are those of `picosr.upscale`. A side is rounded to whole chroma samples.
    threads: for each frame. VapourSynth already runs frames side by side.
    """
    layout, treatment, given = _layout(clip), Treatment(source, strength), (clip.width, clip.height)
    wanted = make_plan(given, scale, size, model, treatment=treatment).size
    width, height = (-(-side // step) * step for side, step in zip(wanted, layout.step, strict=True))
    if max(width, height) > MAX_SIDE:
        raise UsageError(
            f"the result would be {width}x{height}; a video has at most {MAX_SIDE} pixels a side"
        )
    plan = make_plan(given, None, (width, height), model, treatment=treatment)
    return _filtered(clip, _Filter(plan, layout, thread_count(threads)))


def restore(
    clip: vs.VideoNode,
    model: ModelLike | None = None,
    *,
    source: str = "auto",
    strength: float = 1.0,
    threads: int = 1,
) -> vs.VideoNode:
    """Take compression, noise and blur out of a clip at its own size. The arguments are as in `upscale`."""
    layout, treatment = _layout(clip), Treatment(source, strength, restore=True)
    plan = make_plan((clip.width, clip.height), 1, None, model, treatment=treatment)
    return _filtered(clip, _Filter(plan, layout, thread_count(threads)))


def _layout(clip: vs.VideoNode) -> Layout:
    if not isinstance(clip, vs.VideoNode):
        raise InputError(f"expected a VapourSynth video clip, not {type(clip).__name__}")
    format = clip.format
    if not clip.width or format.color_family == vs.UNDEFINED:
        raise InputError("the clip's format or size varies; fix both first, as with core.resize.Bicubic")
    if format.sample_type != vs.INTEGER or format.bits_per_sample > 16:
        raise InputError(
            f"the clip is {format.name}; convert it to integers of 8 to 16 bits, as with core.resize.Point"
        )
    step = 1 << format.subsampling_w, 1 << format.subsampling_h
    family = format.color_family
    return Layout(
        "yuv" if family == vs.YUV else "gbr" if family == vs.RGB else "gray", format.bits_per_sample, step
    )


@dataclass(frozen=True)
class _Filter:
    plan: Plan
    layout: Layout
    threads: int

    def __call__(self, n: int, f: Sequence[vs.VideoFrame]) -> vs.VideoFrame:
        """ModifyFrame passes its arguments by these names. The last frame is the input."""
        frame = f[-1]
        out = vs.core.create_video_frame(frame.format, *self.plan.size)
        out.props.update(frame.props)
        planes, results = ([np.asarray(plane) for plane in each] for each in (frame, out))
        if self.layout.kind == "gbr":
            self._run_rgb(planes, results)
        else:
            self._run_yuv(planes, results, _SITINGS[frame.props.get("_ChromaLocation", 0)])
        self._keep_shape(out.props)
        return out

    def _run(self, pixels: Plane, out: Plane) -> Plan:
        plan = adapted_to(self.plan, pixels, self.layout.samples)
        run_plan_into(plan, pixels, self.layout.samples, self.threads, out)
        return plan

    def _run_rgb(self, planes: list[Plane], results: list[Plane]) -> None:
        """The engine takes channels that lie evenly apart, and a frame's planes do not, so RGB is copied."""
        out = np.empty((3, *results[0].shape), self.layout.dtype)
        self._run(np.stack(planes).transpose(1, 2, 0), out.transpose(1, 2, 0))
        for result, plane in zip(results, out, strict=True):
            result[...] = plane

    def _run_yuv(self, planes: list[Plane], results: list[Plane], siting: str) -> None:
        step, bits, chroma = self.layout.step, self.layout.bits, planes[1:]
        model = self._run(planes[0][..., None], results[0][..., None]).adapted
        if chroma and model and model.corrects_chroma:
            chroma = corrected_chroma(model, planes, step, bits, False, self.threads)
        old, new = Grid(self.plan.source, step, siting), Grid(self.plan.size, step, siting)
        for plane, result in zip(chroma, results[1:], strict=True):
            if old == new:
                result[...] = plane
            else:
                resample_chroma(plane, old, new, out=result)
            if 8 < bits < 16:
                np.minimum(result, (1 << bits) - 1, out=result)

    def _keep_shape(self, props: Any) -> None:
        """Where the two sides grow unequally, the pixels' aspect makes up for it."""
        (old_width, old_height), (width, height) = self.plan.source, self.plan.size
        change = Fraction(old_width * height, old_height * width)
        if change != 1 and props.get("_SARNum") and props.get("_SARDen"):
            aspect = change * Fraction(props["_SARNum"], props["_SARDen"])
            props["_SARNum"], props["_SARDen"] = aspect.numerator, aspect.denominator


def _filtered(clip: vs.VideoNode, work: _Filter) -> vs.VideoNode:
    core, (width, height) = vs.core, work.plan.size
    shape = core.std.BlankClip(clip, width, height, keep=True)
    # One ModifyFrame makes one frame at a time, so neighbouring frames go to different ones.
    lanes = [core.std.ModifyFrame(shape, [shape, clip], work) for _ in range(core.num_threads)]
    # A model would mix an interlaced frame's two fields. VapourSynth's own resize keeps them apart.
    by_fields = core.resize.Spline36(clip, width, height)

    def choose(n: int, f: vs.VideoFrame) -> vs.VideoNode:
        return by_fields if f.props.get("_FieldBased") else lanes[n % len(lanes)]

    return core.std.FrameEval(shape, choose, clip, [*lanes, by_fields])
