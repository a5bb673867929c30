"""What runs inside mpv: the filter that fits the screen, and steps down a tier when it falls behind."""

import sys
from collections.abc import Mapping
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import vapoursynth as vs

from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import Size
from picosr.pipeline.request import Request
from picosr.player.options import read_options
from picosr.player.pace import Governor, ladder
from picosr.player.screen import fitted_size
from picosr.vapoursynth import Filter, frame_format, whole_size

_USUAL_SCREEN = 1920, 1080  # for a display that does not tell mpv its size
_USUAL_DURATION = 1 / 30


def for_mpv(given: Mapping[str, Any], **defaults: str) -> vs.VideoNode:
    """The clip to play, from the variables that mpv gives a script. `user_data` overrides the `defaults`."""
    clip, request = given["video_in"], read_options(given.get("user_data", ""), defaults)
    whole = clip
    if clip.format.sample_type == vs.FLOAT:
        whole = clip.resize.Point(format=clip.format.replace(sample_type=vs.INTEGER, bits_per_sample=16))
    if request.scale:  # A fixed scale also fixes the model.
        return Filter(whole, request, whole_size(whole, request), 1).node()
    stored, screen = (clip.width, clip.height), given.get("display_res", ())
    shown = given.get("video_in_dw") or clip.width, given.get("video_in_dh") or clip.height
    box = request.fit or (screen if screen and all(screen) else _USUAL_SCREEN)
    size = fitted_size(stored, shown, box, frame_format(whole).step)
    return clip if size == stored else _Paced(whole, request, size).node()


@lru_cache(maxsize=1)
def _governor(request: Request, stored: Size, size: Size) -> Governor:
    """mpv runs its script again after each seek, and what was learned of the pace outlasts that."""
    return Governor(len(ladder(request)), min(vs.core.num_threads, thread_count(None)))


class _Paced:
    """Gives each frame to the model that the governor names. Below the quickest is a plain resize."""

    def __init__(self, clip: vs.VideoNode, request: Request, size: Size) -> None:
        self._clip, self._size, self._ladder = clip, size, ladder(request)
        self._governor = _governor(request, (clip.width, clip.height), size)
        self._plain = Filter(clip, request, size, 1).plain()
        self._lock, self._next = Lock(), 0
        self._spans = [self._begin()]

    def _begin(self) -> tuple[int, int, vs.VideoNode]:
        """The first frame, the rung and the clip of a span that starts after every frame asked for so far."""
        rung = self._governor.rung
        if rung == len(self._ladder):
            return self._next, rung, self._plain
        timed = partial(self._record, rung)
        return (
            self._next,
            rung,
            Filter(self._clip, self._ladder[rung], self._size, 1, self._next, timed).node(),
        )

    def _record(self, rung: int, frame: vs.VideoFrame, spent: float) -> None:
        ticks, per_second = frame.props.get("_DurationNum", 0), frame.props.get("_DurationDen", 0)
        self._governor.record(
            rung, spent, ticks / per_second if min(ticks, per_second) > 0 else _USUAL_DURATION
        )

    def _choose(self, n: int, f: vs.VideoFrame) -> vs.VideoNode:
        """FrameEval passes its arguments by these names."""
        with self._lock:
            if (old := self._spans[-1][1]) != self._governor.rung:
                self._spans = [self._spans[-1], self._begin()]
                self._tell(old, self._spans[-1][1])
            self._next = max(self._next, n + 1)
            _, rung, clip = self._spans[-1 if n >= self._spans[-1][0] else 0]
        if clip is self._plain:
            self._record(rung, f, 0)
        return clip

    def _tell(self, old: int, new: int) -> None:
        name = self._ladder[new].model or "auto" if new < len(self._ladder) else "a plain resize"
        print(f"picosr: {'down' if new > old else 'back up'} to {name}", file=sys.stderr, flush=True)

    def node(self) -> vs.VideoNode:
        return vs.core.std.FrameEval(self._plain, self._choose, self._clip)
