"""Undoing 3:2 pulldown, by which NTSC video shows four pictures of film in five frames.

Soft pulldown stores each picture once, and shows them for three fields and two in turn. Hard pulldown stores
the fields: pictures A to D become the frames AA, BB, BC, CD and DD, so that two fields in ten are repeats.
FFmpeg's `fieldmatch` and `decimate` must be told that a stream is film, and drop a fifth of any other. Here
a field is dropped only where it repeats, in the rhythm of pulldown, so true video keeps every frame.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple

import av
import numpy as np

from picosr.media.video.frames import filter_graph, pulled, views
from picosr.media.video.sidedata import has_captions
from picosr.media.video.track import Track
from picosr.pipeline.planes import PixelFormat, Plane

SAMPLE_FRAMES = 20
"""How many frames in a row `sampled` needs."""
RESTORED = "3:2 pulldown is undone, so each picture of the film is shown once"

_AHEAD = 13  # frames, which hold five or six repeats
_LEAST_REPEATS = 3
_SOFT_RHYTHM = [2, 3] * 4  # fields from each frame to the next
_BLOCK = 8  # cells a side
# Mean squared changes in 8-bit levels: the least that shows motion, and the most that coding noise explains.
_MOTION, _NOISE = 6, 16
_BC, _CD, _DD, _AA, _BB = range(5)  # places in the cycle
_PICTURE = Fraction(5, 2)  # fields
_LEEWAY = Fraction(7, 4)  # fields by which a picture may move, to come at an even pace

Kind = Literal["film", "video", "still"]


class _Cadence(NamedTuple):
    phase: int
    """The number of each frame BC, modulo 5."""
    field: int
    """The field that BC repeats, 0 for the top one. DD repeats the other."""


@dataclass
class _Held:
    frame: av.VideoFrame
    changes: tuple[float, float]
    """How much its top and bottom fields differ from those of the frame before."""
    after: int | None
    """How many fields after the frame before it comes: 0 if no whole number, and None for the first."""


def _cells(luma: Plane, bits: int) -> Plane:
    """Each field's means over cells of 2 rows and 4 samples, in which most coding noise cancels out."""
    luma = luma[:, :: max(1, luma.shape[1] // 720)]
    down, across = luma.shape[0] // 4, luma.shape[1] // 4
    rows = luma[: 4 * down, : 4 * across].reshape(down, 2, 2, across, 4).transpose(1, 2, 0, 3, 4)
    cells: Plane = np.add(*rows, dtype=np.float32) @ np.full(4, 2 ** (5 - bits), np.float32)
    return cells


def _change(difference: Plane) -> float:
    """That of the block which changes most, so that a small moving thing counts as much as a large one."""
    squares = np.square(difference)
    for axis in 0, 1:
        squares = np.add.reduceat(squares, range(0, squares.shape[axis], _BLOCK), axis)
    return float(squares.max()) / _BLOCK**2


def _field_seconds(rate: Fraction) -> Fraction:
    return Fraction(1, 60) if rate.denominator == 1 else Fraction(1001, 60000)


def may_be_film(rate: Fraction) -> bool:
    """Whether a track of this frame rate can be NTSC video. Soft pulldown is stated as 24, 30 or 60."""
    return (23 < rate < 31 and abs(rate - 25) > 0.1) or 59 < rate < 61


class Pulldown:
    """Gives each frame with whether it is a whole picture of film. It runs `_AHEAD` frames behind.

    A still scene shows no repeats. In a track that `is_film`, it is taken as film too.
    """

    def __init__(self, rate: Fraction, time_base: Fraction, is_film: bool) -> None:
        self._field, self._is_film = _field_seconds(rate) / time_base, is_film
        self._held: deque[_Held] = deque()
        self._number = 0
        """That of the first held frame."""
        self._cadence: _Cadence | None = None
        self._cells: Plane | None = None
        self._last_in: int | None = None
        self._last_out: tuple[int, Fraction] | None = None
        """The time of the last frame given, in the input and in the result."""
        self._was_soft = self.is_proven = False
        """Whether any pulldown has shown."""

    def push(self, frame: av.VideoFrame) -> Iterator[tuple[av.VideoFrame, bool]]:
        layout, changes, after = PixelFormat.parse(frame.format.name), (0.0, 0.0), None
        if layout and min(frame.width, frame.height) >= 4:
            cells = _cells(views(frame, layout)[0], layout.bits)
            if self._cells is not None and self._cells.shape == cells.shape:
                top, bottom = cells - self._cells
                changes = _change(top), _change(bottom)
            self._cells = cells
        if self._last_in is not None:
            fields = ((frame.pts or 0) - self._last_in) / self._field
            after = round(fields) if abs(fields - round(fields)) < 0.15 else 0
        self._last_in = frame.pts or 0
        self._held.append(_Held(frame, changes, after))
        while len(self._held) > _AHEAD:
            yield from self._release()

    def flush(self) -> Iterator[tuple[av.VideoFrame, bool]]:
        while self._held:
            yield from self._release()

    def _release(self) -> Iterator[tuple[av.VideoFrame, bool]]:
        steps = {held.after for held in list(self._held)[: 3 if self._held[0].after is None else 2]} - {None}
        is_soft = steps <= {2, 3} and (3 in steps or (len(self._held) <= 2 and self._was_soft))
        cadence = self._cadence = self._choose() if steps <= {2} and not is_soft else None
        self.is_proven = self.is_proven or (
            self._repeats(cadence) >= _LEAST_REPEATS if cadence else self._alternates()
        )
        place, frame = self._place(cadence) if cadence else None, self._pop()
        if cadence and place == _BC:
            if not self._held:
                return
            frame = self._woven(frame, self._pop(), cadence.field)
        is_film = is_soft or place not in (None, _CD)
        self._retime(frame, is_film)
        self._was_soft = is_soft
        yield frame, is_film

    def _alternates(self) -> bool:
        """Whether the next frames have the rhythm of soft pulldown. A late frame alone proves nothing."""
        return [held.after for held in self._held][: len(_SOFT_RHYTHM)] == _SOFT_RHYTHM

    def _pop(self) -> av.VideoFrame:
        self._number += 1
        return self._held.popleft().frame

    def _place(self, cadence: _Cadence, ahead: int = 0) -> int:
        return (self._number + ahead - cadence.phase) % 5

    def _repeats(self, cadence: _Cadence, frames: int = _AHEAD) -> int:
        """How many of the cadence's repeats show in the next `frames`, or -1 if the frames belie it."""
        count, field, before = 0, cadence.field, None
        for ahead, held in enumerate(list(self._held)[:frames]):
            place, changes = self._place(cadence, ahead), held.changes
            if place in (_BC, _DD):
                own, other = changes[field ^ (place == _DD)], changes[field ^ (place == _BC)]
                if own > max(other * 0.4, _NOISE):
                    return -1
                count += other > max(4 * own, _MOTION)
            # A new picture changes both of its fields, which for C and D lie in two frames.
            if place != _BC and (earlier := before if place in (_CD, _DD) else held) and earlier.after:
                least, most = sorted((earlier.changes[1 - field], changes[field]))
                if most > 4 * max(least, _NOISE):
                    return -1
            before = held
        return count

    def _choose(self) -> _Cadence | None:
        """The cadence of the first held frame. An edit may break the cadence anywhere."""
        if (old := self._cadence) and self._repeats(old) >= 0:
            return old
        # A cadence starts at a repeat, or where nothing moves. Elsewhere the frame may lie before the edit.
        is_still = max(self._held[0].changes) < _NOISE
        places = [_AA, _BB] * is_still + [_BC, _DD] + [_CD] * (self._number == 0)
        fresh = [_Cadence((self._number - place) % 5, field) for place in places for field in (0, 1)]
        best = max(fresh, key=self._repeats)
        if self._repeats(best) >= (int(not is_still) if self._is_film else _LEAST_REPEATS):
            return best
        own_cycle = {_BC: 3, _DD: 1}.get(self._place(old), 5) if old else 0
        return old if old and self._repeats(old, own_cycle) >= 0 else None

    def _woven(self, first: av.VideoFrame, second: av.VideoFrame, field: int) -> av.VideoFrame:
        """Picture C, from the frames BC and CD, with their closed captions."""
        time = second.pts
        if has_captions(first) and has_captions(second) and self._held:
            second, self._held[0].frame = _with_captions_of(first, second, self._held[0].frame)
        elif has_captions(first):
            first, second, field = second, first, 1 - field
        second.make_writable()
        if layout := PixelFormat.parse(second.format.name):
            for kept, other in zip(views(second, layout), views(first, layout), strict=True):
                kept[1 - field :: 2] = other[1 - field :: 2]
        second.pts = time
        return second

    def _retime(self, frame: av.VideoFrame, is_film: bool) -> None:
        """Film comes at an even pace, but never strays from the input's times, and so from the sound."""
        pts = frame.pts or 0
        time, length = Fraction(pts), _PICTURE * self._field
        if self._last_out:
            (was, shown), leeway = self._last_out, _LEEWAY * self._field
            paced = min(max(shown + length, pts - leeway), pts + leeway)
            time = paced if is_film else max(time, shown + Fraction(3, 4) * (pts - was))
        self._last_out = pts, time
        frame.pts, frame.duration = round(time), round(length) if is_film else frame.duration


def _with_captions_of(dropped: av.VideoFrame, *kept: av.VideoFrame) -> list[av.VideoFrame]:
    """The two `kept` frames, among which FFmpeg's `fps` filter shares out the captions of all three."""
    graph, times = filter_graph(dropped, "fps=24"), [(frame.pts, frame.duration) for frame in kept]
    for frame, milliseconds in zip((dropped, *kept), (0, 1, 42), strict=True):
        frame.pts, frame.duration = milliseconds, 42
        graph.vpush(frame)
    graph.vpush(None)
    frames = list(pulled(graph))
    for frame, time in zip(frames, times, strict=True):
        frame.pts, frame.duration = time
    return frames


def sampled(frames: Sequence[av.VideoFrame], rate: Fraction, time_base: Fraction) -> Kind:
    """What some frames in a row are. This changes their times and their pixels."""
    pulldown = Pulldown(rate, time_base, True)
    given = [pair for frame in frames for pair in pulldown.push(frame)] + list(pulldown.flush())
    if sum(is_film for _, is_film in given) <= max(len(given) * 2 / 3, 5):
        return "video"
    return "film" if pulldown.is_proven else "still"


def with_pulldown(track: Track, samples: Sequence[Kind], is_interlaced: bool) -> Track:
    """`track` with the rate of film, if most of its `samples` are. Any interlaced track may hold some."""
    if samples.count("film") > samples.count("video"):
        return replace(
            track,
            pulldown="mostly",
            rate=(rate := 1 / (_PICTURE * _field_seconds(track.rate))),
            frames=track.frames and round(track.frames * rate / track.rate),
            # AVI and Y4M count whole frames, and the pictures come at quarters of one.
            time_base=track.time_base / 4 if track.time_base > Fraction(1, 1000) else track.time_base,
        )
    may_hold_film = "film" in samples or (is_interlaced and may_be_film(track.rate))
    return replace(track, pulldown="in parts") if may_hold_film else track
