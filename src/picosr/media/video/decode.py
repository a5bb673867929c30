"""One video stream's packets, turned into pictures with rising timestamps."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.video import sidedata
from picosr.media.video.frames import Deinterlacer, layout_of, siting_of, to_planes
from picosr.media.video.track import DEINTERLACED, FULL, RGB, UNSPECIFIED, Colour, Note, Picture, Track

_IPT = 15


def open_decoder(stream: VideoStream, threads: int) -> av.VideoCodecContext:
    context = stream.codec_context
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and context.name in ("vp8", "vp9"):  # only libvpx reads WebM's alpha
        own = context
        context = av.VideoCodecContext.create("libvpx" if own.name == "vp8" else "libvpx-vp9", "r")
        context.colorspace, context.color_range = own.colorspace, own.color_range
        context.color_primaries, context.color_trc = own.color_primaries, own.color_trc
    context.thread_type, context.thread_count = av.codec.context.ThreadType.AUTO, min(threads, 8)
    return context


def stated_rate(stream: VideoStream) -> Fraction | None:
    """The nominal rate, or the average where the rate varies. Some files give only their clock's rate."""
    nominal, average = stream.guessed_rate, stream.average_rate
    rate = nominal if nominal and (not average or abs(average / nominal - 1) < 0.01) else average
    return rate if rate and rate < 1000 else None


def describe(stream: VideoStream, first: av.VideoFrame, rate: Fraction, name: str, note: Note) -> Track:
    """The track, from its stream and its first frame."""
    layout, lost = layout_of(first), sidedata.lost_data(first)
    if "Dolby Vision" in lost and first.colorspace in (UNSPECIFIED, _IPT):
        raise InputError(
            f"{name}: is Dolby Vision profile 5, whose colours are wrong without its metadata; "
            "convert it to HDR10 first"
        )
    if lost:
        note(f"{', '.join(lost)} metadata cannot be carried over")
    colour = Colour(first.color_range, first.colorspace, first.color_primaries, first.color_trc)
    if layout.kind == "gbr":
        colour = Colour(FULL, RGB, colour.primaries, colour.transfer)
    elif colour.matrix == RGB:  # some writers put zero for "unknown"
        colour = Colour(colour.range, UNSPECIFIED, colour.primaries, colour.transfer)
    seconds = (stream.container.duration or 0) / av.time_base  # type: ignore[attr-defined]
    return Track(
        index=stream.index,
        size=(first.width, first.height),
        layout=layout,
        siting=siting_of(first),
        colour=colour,
        hdr=sidedata.static_hdr(first),
        aspect=stream.sample_aspect_ratio or None,
        display=sidedata.display_matrix(first),
        rate=rate,
        time_base=stream.time_base or 1 / rate,
        frames=stream.frames or round(seconds * rate) or None,
    )


class Decoder:
    def __init__(self, stream: VideoStream, track: Track, threads: int, note: Note) -> None:
        self.context, self.track, self.note = open_decoder(stream, threads), track, note
        self.deinterlacer = Deinterlacer()
        self.period = max(1, round(1 / (track.rate * track.time_base)))
        self.last: int | None = None
        self.lacks_pts = stream.container.format.name in ("avi", "asf")
        self.corrupt = False
        self.shapes: dict[tuple[int, int], float] = {}

    def decode(self, packet: "av.Packet[Any] | None") -> Iterator[Picture]:
        """The pictures that `packet` completes. None ends the stream."""
        for frame in self.context.decode(packet):
            self.corrupt |= frame.is_corrupt
            if frame.interlaced_frame:
                self.note(DEINTERLACED)
            self._stamp(frame)
            shape = frame.width * float(self.context.sample_aspect_ratio or 1) / frame.height
            self.shapes.setdefault((frame.width, frame.height), shape)
            yield from self._pictures(self.deinterlacer.push(frame))
        if packet is None:
            yield from self._pictures(self.deinterlacer.flush())

    def _stamp(self, frame: av.VideoFrame) -> None:
        """AVI and ASF have only decoding times, raw streams have none, and encoders refuse a repeat."""
        pts = frame.dts if self.lacks_pts else frame.best_effort_timestamp
        if pts is None:
            pts = 0 if self.last is None else self.last + self.period
        frame.pts = self.last = pts if self.last is None else max(pts, self.last + 1)
        frame.duration = frame.duration if frame.duration > 0 else self.period

    def _pictures(self, frames: Iterable[av.VideoFrame]) -> Iterator[Picture]:
        for frame in frames:
            size = frame.width, frame.height
            if size != self.track.size:
                self.note("the frame size changes midway; every frame is fitted to the size of the first")
            yield Picture(
                self.track.index,
                to_planes(frame, self.track),
                frame.pts or 0,
                frame.duration,
                self.shapes[size] / next(iter(self.shapes.values())),
                frame if sidedata.has_carried_data(frame) else None,
            )
