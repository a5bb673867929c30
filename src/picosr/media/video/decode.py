"""One video stream's packets, turned into pictures with rising timestamps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

import av
from av.codec.context import ThreadType
from av.format import Flags
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.description import UNSPECIFIED, Crop, Hdr
from picosr.media.outcome import Note
from picosr.media.video import pulldown, sidedata
from picosr.media.video.clock import as_fraction
from picosr.media.video.conform import cropped
from picosr.media.video.fields import Progressive
from picosr.media.video.frames import to_planes
from picosr.media.video.look import Look, Recolourer, covering, richness, shape
from picosr.media.video.sound import is_lossless
from picosr.media.video.track import SECOND_VIEW, Picture, Track

_IPT = 15
_NO_TIMESTAMPS = Flags.no_timestamps.value
_NTSC_ROWS = 486


def _context(stream: VideoStream, view: int | None) -> av.VideoCodecContext:
    own = stream.codec_context
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if view is not None:
        context = cast(av.VideoCodecContext, av.CodecContext.create(own.name, "r"))
        context.extradata, context.options["view_ids"] = own.extradata, str(view)
    elif tags.get("alpha_mode") == "1" and own.name in ("vp8", "vp9"):  # only libvpx reads WebM's alpha
        context = av.VideoCodecContext.create("libvpx" if own.name == "vp8" else "libvpx-vp9", "r")
    else:
        return own
    context.colorspace, context.color_range = own.colorspace, own.color_range
    context.color_primaries, context.color_trc = own.color_primaries, own.color_trc
    return context


def stated_rate(stream: VideoStream) -> Fraction | None:
    """The nominal rate, or the average where the rate varies. Some files give only their clock's rate."""
    is_bare = stream.container.format.flags & _NO_TIMESTAMPS  # a bare stream's average is a default
    nominal, average = stream.guessed_rate, None if is_bare else stream.average_rate
    rate = nominal if nominal and (not average or 0.99 < average / nominal < 1.01) else average
    return as_fraction(rate) if rate and rate < 1000 else None


class Decoder:
    """`probe` is fed until it has seen a frame, `describe` is called, and `decode` starts from the top.

    With a `view`, it decodes that one of a stream that has a view for each eye.
    """

    track: Track
    rate: Fraction
    """The rate of the stored frames. The demuxer sets it once it has probed."""

    def __init__(
        self,
        stream: VideoStream,
        crop: Crop,
        threads: int,
        is_live: bool,
        max_pixels: int,
        note: Note,
        view: int | None = None,
    ) -> None:
        self.stream, self.crop, self.is_live, self.note = stream, crop, is_live, note
        self.index = stream.index + SECOND_VIEW * (view is not None)
        self.context = _context(stream, view)
        # Each thread that decodes whole frames holds one back.
        self.context.thread_type = ThreadType.SLICE if is_live else ThreadType.AUTO
        self.context.thread_count = min(threads, 8)
        # This guards against a larger frame midway. The decoder counts its padding too, so it gets some room.
        self.most_pixels = min(2 * max_pixels + (1 << 20), 2**31 - 1)
        self.context.options["max_pixels"] = str(self.most_pixels)
        self.first: list[av.VideoFrame] = []
        """The first frame, and then the same from FFmpeg's own decoder if that is not the one in use."""
        aspect = stream.sample_aspect_ratio
        self.stated_aspect = (
            as_fraction(aspect) if aspect and aspect != stream.codec_context.sample_aspect_ratio else None
        )
        """The container's, where it overrules the frames' own."""
        self.last: int | None = None
        self.length = 0
        """How long the `last` frame is shown."""
        self.lacks_pts = stream.container.format.name in ("avi", "asf")
        self.corrupt = False
        self.tags: tuple[object, ...] = ()

    def probe(self, packet: "av.Packet[Any] | None") -> bool:
        self.first = self.context.decode(packet)[:1]
        if self.first and self.context.name != self.stream.codec_context.name:  # it sees the container's tags
            self.first += self.stream.codec_context.decode(packet)[:1]
        return bool(self.first)

    @property
    def time_base(self) -> Fraction:
        return as_fraction(self.stream.time_base or 1 / self.rate)

    @property
    def expected_frames(self) -> int | None:
        seconds = (self.stream.container.duration or 0) / av.time_base  # type: ignore[attr-defined]
        return self.stream.frames or round(seconds * self.rate) or None

    @property
    def may_be_film(self) -> bool:
        """Whether to look for pulldown, whose frames are not always flagged as interlaced."""
        first, is_broadcast = self.first[0], self.stream.container.format.name == "mpegts"
        is_likely = first.interlaced_frame or self.context.name in ("mpeg2video", "vc1")
        is_possible = not self.is_live and (first.height <= _NTSC_ROWS or is_broadcast)
        return pulldown.may_be_film(self.rate) and (is_likely or is_possible)

    def sample(self, frames: Sequence[av.VideoFrame]) -> pulldown.Kind:
        """What these frames, which follow each other, are."""
        for frame in frames:
            self._stamp(frame)
        self.last = None
        is_steady = len({(frame.width, frame.height, frame.format.name) for frame in frames}) == 1
        return pulldown.sampled(frames if is_steady else [], self.rate, self.time_base)

    def _shown(self, look: Look) -> Look:
        """A frame's look with the container's crop and aspect, which are for frames like the first."""
        size = self.crop.shown(look.size) if look.size == self.opening.size else look.size
        aspect = self.stated_aspect if look.aspect == self.opening.aspect else None
        return look._replace(size=size, aspect=aspect or look.aspect)

    def describe(self, name: str, later: Mapping[Look, Hdr], samples: Sequence[pulldown.Kind]) -> Track:
        """The track that holds the first frame, and the `later` ones that are known."""
        stream, first, tagged = self.stream, self.first[0], self.first[-1]
        lost = sidedata.lost_data(tagged)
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
        self.opening = self.look = Look.of(first)
        if min(self.crop.shown(self.opening.size)) < 1:
            self.crop = Crop()
        looks = [(self.opening, sidedata.static_hdr(tagged)), *later.items()]
        whole = covering(self._shown(look) for look, _ in looks)
        display = sidedata.display_matrix(tagged)
        is_exact = is_lossless(stream) or sidedata.says_lossless(first, stream.codec_context.extradata or b"")
        track = Track(
            index=self.index,
            **whole._asdict(),
            hdr=next(hdr for look, hdr in looks if look.colour == whole.colour),
            orientation=sidedata.orientation(display),
            display=display,
            stereo=stereo,
            rate=self.rate,
            time_base=self.time_base,
            frames=self.expected_frames,
            lossless=stream.codec_context.codec.canonical_name if is_exact else None,
        )
        self.track = pulldown.with_pulldown(track, samples, first.interlaced_frame)
        self.progressive = Progressive(self.track, self.time_base, self.note)
        self.recolourer = Recolourer(self.track)
        self.first = []
        self.context.flush_buffers()
        return self.track

    def decode(self, packet: "av.Packet[Any] | None") -> Iterator[Picture]:
        """The pictures that `packet` completes. None ends the stream."""
        for frame in self.context.decode(packet):
            self.corrupt |= frame.is_corrupt
            self._stamp(frame)
            if (look := self._look_of(frame)) != self.look:
                yield from self.flush()
                self.look = look
            yield from self._pictures(self.progressive.push(frame))

    def flush(self) -> Iterator[Picture]:
        """The pictures that wait for later frames."""
        return self._pictures(self.progressive.flush())

    def _look_of(self, frame: av.VideoFrame) -> Look:
        """A look takes a while to read, so that is done only where there is a sign of a change."""
        tags = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        is_same = tags == self.tags and (self.context.sample_aspect_ratio or None) == self.look.aspect
        self.tags = tags
        return self.look if is_same and not frame.key_frame else Look.of(frame)

    def _stamp(self, frame: av.VideoFrame) -> None:
        """AVI and ASF have only decoding times, raw streams have none, and encoders refuse a repeat."""
        period = max(1, round(1 / (self.rate * self.time_base)))
        pts = frame.dts if self.lacks_pts else frame.best_effort_timestamp
        if pts is None:
            pts = 0 if self.last is None else self.last + max(period, self.length)
        frame.pts = self.last = pts if self.last is None else max(pts, self.last + 1)
        frame.duration = self.length = frame.duration if frame.duration > 0 else period

    def _pictures(self, frames: Iterable[av.VideoFrame]) -> Iterator[Picture]:
        track, look = self.track, self._shown(self.look)
        widening = float(shape(look) / shape(track))
        for frame in frames:
            if look.size != track.size or widening != 1:
                self.note(
                    "the frames change size or shape midway; all are fitted to one size, with bars if needed"
                )
            if richness(look) > richness(track):
                self.note("the frames gain depth or colour midway, which is lost; from a file, it is kept")
            planes = to_planes(self.recolourer.convert(frame, self.look), track)
            yield Picture(
                track.index,
                planes if look.size == self.look.size else cropped(planes, self.crop, track),
                frame.pts or 0,
                frame.duration,
                widening,
                look.siting
                if look.layout.step == track.layout.step and look.siting != track.siting
                else None,
                frame if sidedata.has_carried_data(frame) else None,
            )
