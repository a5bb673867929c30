"""One video stream's packets, turned into pictures with rising timestamps."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.codec.context import ThreadType
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.description import FULL, RGB, UNSPECIFIED, Colour, Crop
from picosr.media.outcome import Note
from picosr.media.video import sidedata
from picosr.media.video.conform import cropped
from picosr.media.video.frames import Deinterlacer, layout_of, siting_of, to_planes
from picosr.media.video.sound import is_lossless
from picosr.media.video.track import DEINTERLACED, Picture, Track

_IPT = 15


def _context(stream: VideoStream) -> av.VideoCodecContext:
    context = stream.codec_context
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and context.name in ("vp8", "vp9"):  # only libvpx reads WebM's alpha
        own = context
        context = av.VideoCodecContext.create("libvpx" if own.name == "vp8" else "libvpx-vp9", "r")
        context.colorspace, context.color_range = own.colorspace, own.color_range
        context.color_primaries, context.color_trc = own.color_primaries, own.color_trc
    return context


def stated_rate(stream: VideoStream) -> Fraction | None:
    """The nominal rate, or the average where the rate varies. Some files give only their clock's rate."""
    nominal, average = stream.guessed_rate, stream.average_rate
    rate = nominal if nominal and (not average or 0.99 < average / nominal < 1.01) else average
    return Fraction(rate) if rate and rate < 1000 else None


def _colour(frame: av.VideoFrame, is_rgb: bool) -> Colour:
    if is_rgb:
        return Colour(FULL, RGB, frame.color_primaries, frame.color_trc)
    matrix = UNSPECIFIED if frame.colorspace == RGB else frame.colorspace  # some write zero for "unknown"
    return Colour(frame.color_range, matrix, frame.color_primaries, frame.color_trc)


class Decoder:
    """`probe` is fed until it has seen a frame, `describe` is called, and `decode` starts from the top."""

    track: Track

    def __init__(
        self, stream: VideoStream, crop: Crop, threads: int, is_live: bool, max_pixels: int, note: Note
    ) -> None:
        self.stream, self.crop, self.note = stream, crop, note
        self.context = _context(stream)
        # Each thread that decodes whole frames holds one back.
        self.context.thread_type = ThreadType.SLICE if is_live else ThreadType.AUTO
        self.context.thread_count = min(threads, 8)
        # This guards against a larger frame midway. The decoder counts its padding too, so it gets some room.
        self.context.options["max_pixels"] = str(min(2 * max_pixels + (1 << 20), 2**31 - 1))
        self.first: list[av.VideoFrame] = []
        """The first frame, and then the same from FFmpeg's own decoder if that is not the one in use."""
        self.deinterlacer = Deinterlacer()
        self.last: int | None = None
        self.lacks_pts = stream.container.format.name in ("avi", "asf")
        self.corrupt = False
        self.shapes: dict[tuple[int, int], float] = {}

    def probe(self, packet: "av.Packet[Any] | None") -> bool:
        self.first = self.context.decode(packet)[:1]
        if self.first and self.context is not self.stream.codec_context:  # only it sees the container's tags
            self.first += self.stream.codec_context.decode(packet)[:1]
        return bool(self.first)

    def describe(self, rate: Fraction, name: str) -> Track:
        stream, first, tagged = self.stream, self.first[0], self.first[-1]
        layout, lost = layout_of(first), sidedata.lost_data(tagged)
        if "Dolby Vision" in lost and first.colorspace in (UNSPECIFIED, _IPT):
            raise InputError(
                f"{name}: is Dolby Vision profile 5, whose colours are wrong without its metadata; "
                "convert it to HDR10 first"
            )
        if lost:
            self.note(f"{', '.join(lost)} metadata cannot be carried over")
        stereo = sidedata.stereo_mode(tagged)
        if stereo and stereo.startswith(("checkerboard", "row", "col")):
            raise InputError(
                f"{name}: its two views are woven together ({stereo}), and enlarging would mix them; "
                "put them side by side with ffmpeg's stereo3d filter first"
            )
        self.stored = first.width, first.height
        if min(self.crop.shown(self.stored)) < 1:
            self.crop = Crop()
        seconds = (stream.container.duration or 0) / av.time_base  # type: ignore[attr-defined]
        display = sidedata.display_matrix(tagged)
        is_exact = is_lossless(stream) or sidedata.says_lossless(first, stream.codec_context.extradata or b"")
        self.track = Track(
            index=stream.index,
            size=self.crop.shown(self.stored),
            layout=layout,
            siting=siting_of(first),
            colour=_colour(first, layout.kind == "gbr"),
            hdr=sidedata.static_hdr(tagged),
            aspect=Fraction(stream.sample_aspect_ratio or self.context.sample_aspect_ratio or 0) or None,
            orientation=sidedata.orientation(display),
            display=display,
            stereo=stereo,
            rate=rate,
            time_base=Fraction(stream.time_base or 1 / rate),
            frames=stream.frames or round(seconds * rate) or None,
            lossless=stream.codec_context.codec.canonical_name if is_exact else None,
        )
        self.period = max(1, round(1 / (rate * self.track.time_base)))
        self.first = []
        self.context.flush_buffers()
        return self.track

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
            if size != self.stored:
                self.note("the frame size changes midway; every frame is fitted to the size of the first")
            planes = to_planes(frame, self.track)
            yield Picture(
                self.track.index,
                cropped(planes, self.crop, self.track) if any(self.crop) and size == self.stored else planes,
                frame.pts or 0,
                frame.duration,
                self.shapes[size] / next(iter(self.shapes.values())),
                frame if sidedata.has_carried_data(frame) else None,
            )
