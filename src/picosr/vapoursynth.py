"""Filters for VapourSynth, and so for mpv. Played from its start, a clip gets the frames that a file gets."""

import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from threading import Lock
from typing import Any

import numpy as np
import vapoursynth as vs

from picosr.errors import InputError, UsageError
from picosr.media.video.track import MAX_SIDE
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import thread_count
from picosr.pipeline.chroma import ChromaGrid
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.plan import Plan, Size
from picosr.pipeline.planes import PixelFormat, Plane
from picosr.pipeline.request import Request, WantedSize

__all__ = ["restore", "upscale"]

_SITINGS = ("left", "center", "topleft", "top", "bottomleft", "bottom")  # by `_ChromaLocation`
_LONGEST_SKIP = 32  # frames. A longer jump ahead is a seek, unless threads are so many as to explain it.


def upscale(
    clip: vs.VideoNode,
    scale: float | None = None,
    model: ModelLike | None = None,
    *,
    size: WantedSize | None = None,
    source: str = "auto",
    strength: float = 1.0,
    denoise: float | None = None,
    deblur: float | None = None,
    deblock: float | None = None,
    threads: int = 1,
) -> vs.VideoNode:
    """Enlarge a clip of grey, YUV or RGB, of 8 to 16 bits. Its format and its frames' properties stay.

    The arguments are those of `picosr.upscale`. A side is rounded to whole chroma samples.
    threads: for each frame. VapourSynth already runs frames side by side.
    """
    request = Request(
        scale=scale,
        size=size,
        model=model,
        source_kind=source,
        strength=strength,
        denoise=denoise,
        deblur=deblur,
        deblock=deblock,
    )
    return Filter(clip, request, whole_size(clip, request), threads).node()


def restore(
    clip: vs.VideoNode,
    model: ModelLike | None = None,
    *,
    source: str = "auto",
    strength: float = 1.0,
    denoise: float | None = None,
    deblur: float | None = None,
    deblock: float | None = None,
    threads: int = 1,
) -> vs.VideoNode:
    """Take compression, noise and blur out of a clip at its own size. The arguments are as in `upscale`."""
    request = Request(
        model=model,
        source_kind=source,
        strength=strength,
        denoise=denoise,
        deblur=deblur,
        deblock=deblock,
        restore=True,
    )
    return Filter(clip, request, None, threads).node()


def whole_size(clip: vs.VideoNode, request: Request) -> Size:
    """The size that `request` asks for, rounded up to whole chroma samples."""
    steps, wanted = frame_format(clip).step, request.result_size((clip.width, clip.height))
    width, height = (-(-side // step) * step for side, step in zip(wanted, steps, strict=True))
    if max(width, height) > MAX_SIDE:
        raise UsageError(
            f"the result would be {width}x{height}; a video has at most {MAX_SIDE} pixels a side"
        )
    return width, height


def frame_format(clip: vs.VideoNode) -> PixelFormat:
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
    return PixelFormat(
        "yuv" if family == vs.YUV else "gbr" if family == vs.RGB else "gray", format.bits_per_sample, step
    )


def _planes(frame: vs.VideoFrame) -> list[Plane]:
    return [np.asarray(plane) for plane in frame]


class _Timeline:
    """Shows frames to an `Enlarger` in order, though VapourSynth asks for them in parallel and in any order.

    A frame that comes early brings the frames before it that have not been seen yet. A seek starts a new
    scene a few frames back, so that the requests which arrive out of order around it all lie within it.
    """

    def __init__(self, enlarger: Enlarger, plan: Plan, format: PixelFormat, start: int) -> None:
        self._enlarger, self._plan, self._format = enlarger, plan, format
        self._lock, self._lead = Lock(), vs.core.num_threads
        self._reach = max(_LONGEST_SKIP, 4 * self._lead)
        self._plans: dict[int, tuple[Plan, list[Plane] | None]] = {}
        self._next = start

    def first_needed(self, n: int) -> int:
        """The first of the frames up to `n` that `plan_for` must be given."""
        with self._lock:
            if n in self._plans or not self._enlarger.looks(self._plan):
                return n
            return self._next if 0 <= n - self._next <= self._reach else max(0, n - self._lead)

    def plan_for(self, n: int, frames: Sequence[vs.VideoFrame]) -> tuple[Plan, list[Plane] | None]:
        """The plan for frame `n`, which is the last of these consecutive `frames`, and any merged planes."""
        first = n + 1 - len(frames)
        if not self._enlarger.looks(self._plan):
            return self._plan, None
        with self._lock:
            if n not in self._plans and not first <= self._next <= n:
                self._enlarger = Enlarger(self._enlarger.request, moving=True)
                self._plans, self._next = {}, first
            for frame in frames[self._next - first :] if self._next <= n else ():
                self._plans[self._next] = self._suited(_planes(frame))
                self._plans.pop(self._next - 4 * self._reach, None)
                if self._plans.get(old := self._next - self._reach - 1, (None, None))[1]:
                    del self._plans[old]  # Planes are large, so they are not kept as long as a plan is.
                self._next += 1
            return self._plans[n]

    def _suited(self, planes: list[Plane]) -> tuple[Plan, list[Plane] | None]:
        format, turn = self._format, int(self._format.kind == "gbr")  # The enlarger has red last.
        planes = planes[turn:] + planes[:turn]
        plan = self._enlarger.suit_planes(self._plan, planes, format)
        plan, merged = self._enlarger.merger.planes(plan, planes, format)
        return plan, None if merged[0] is planes[0] else merged[-turn:] + merged[:-turn]


class Filter:
    """Playing begins at frame `start`. `timed` is told each frame that a model takes, and its seconds."""

    def __init__(
        self,
        clip: vs.VideoNode,
        request: Request,
        size: Size | None,
        threads: int,
        start: int = 0,
        timed: Callable[[vs.VideoFrame, float], None] = lambda frame, seconds: None,
    ) -> None:
        self._clip, self._format, self._threads = clip, frame_format(clip), thread_count(threads)
        self._enlarger = Enlarger(request, moving=True)
        self._plan = self._enlarger.plan((clip.width, clip.height), size)
        self._timeline = _Timeline(self._enlarger, self._plan, self._format, start)
        self._timed = timed

    def node(self) -> vs.VideoNode:
        core, clip, size = vs.core, self._clip, self._plan.size
        shape = core.std.BlankClip(clip, *size, keep=True)
        # One ModifyFrame makes one frame at a time, so neighbouring frames go to different ones.
        lanes = [core.std.ModifyFrame(shape, [shape, clip], self._frame) for _ in range(core.num_threads)]
        by_fields = self.plain()

        def choose(n: int, f: vs.VideoFrame) -> vs.VideoNode:
            if f.props.get("_FieldBased"):
                return by_fields
            if earlier := [clip[m] for m in range(self._timeline.first_needed(n), n)]:
                return core.std.ModifyFrame(shape, [shape, *earlier, clip], self._frame)
            return lanes[n % len(lanes)]

        return core.std.FrameEval(shape, choose, clip, [*lanes, by_fields])

    def plain(self) -> vs.VideoNode:
        """VapourSynth's own resize. It keeps an interlaced frame's two fields apart, which a model would mix.

        It needs whole chroma rows in each field, so a row is added below where one lacks, and cut off again.
        """
        clip, (width, height), step = self._clip, self._plan.size, self._format.step[1]
        padded, extra = clip, height % (2 * step)
        if clip.height % (2 * step):
            row = clip.std.CropAbs(clip.width, step, 0, max(0, clip.height - 2 * step))
            padded = vs.core.std.StackVertical([clip, row])
        resized = padded.resize.Spline36(width, height + extra, src_height=clip.height * (1 + extra / height))
        resized = resized.std.Crop(bottom=extra)

        def label(n: int, f: Sequence[vs.VideoFrame]) -> vs.VideoFrame:
            out = f[0].copy()
            out.props.clear()
            out.props.update(f[1].props)
            self._keep_shape(out.props)
            return out

        return resized.std.ModifyFrame([resized, clip], label)

    def _frame(self, n: int, f: Sequence[vs.VideoFrame]) -> vs.VideoFrame:
        """ModifyFrame passes its arguments by these names. After a blank, `f` has the frames up to `n`."""
        began = time.perf_counter()
        frame, (plan, merged), format = f[-1], self._timeline.plan_for(n, f[1:]), self._format
        out = vs.core.create_video_frame(frame.format, *plan.size)
        out.props.update(frame.props)
        planes = merged or _planes(frame)
        if format.kind == "gbr":
            made = self._enlarger.run_rgb(plan, planes, format.samples, self._threads, _planes(out))
        else:
            siting = _SITINGS[frame.props.get("_ChromaLocation", 0)]
            old, new = (ChromaGrid(size, format.step, siting) for size in (plan.input_size, plan.size))
            made = self._enlarger.run_planes(plan, planes, format, (old, new), self._threads, _planes(out))
        self._timed(frame, time.perf_counter() - began)
        made.result()  # Any frame that this waits for is already being made on another thread.
        self._keep_shape(out.props)
        return out

    def _keep_shape(self, props: Any) -> None:
        """Where the two sides grow unequally, the pixels' aspect makes up for it. Unstated, it was square."""
        (old_width, old_height), (width, height) = self._plan.input_size, self._plan.size
        change = Fraction(old_width * height, old_height * width)
        if change != 1:
            is_stated = props.get("_SARNum") and props.get("_SARDen")
            aspect = change * (Fraction(props["_SARNum"], props["_SARDen"]) if is_stated else 1)
            props["_SARNum"], props["_SARDen"] = aspect.numerator, aspect.denominator
