"""Reading a video file or stream in one pass: pictures from its video tracks, and the packets of the rest."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.description import UNSPECIFIED, Crop
from picosr.media.outcome import Note
from picosr.media.video.clock import Clock
from picosr.media.video.copies import RAW_TAGS, is_cover, is_unknown, label
from picosr.media.video.damage import Damage
from picosr.media.video.decode import Decoder, stated_rate
from picosr.media.video.log import captured_log, stream_summaries
from picosr.media.video.pipe import Inflow, Interruptible
from picosr.media.video.plan import refuse_large_frame
from picosr.media.video.pulldown import SAMPLE_FRAMES, Kind
from picosr.media.video.sidedata import view_id
from picosr.media.video.signatures import DEMUXERS
from picosr.media.video.survey import Survey
from picosr.media.video.track import Picture, Track

_MOST_HELD_BYTES = 256 << 20  # of packets, while some track has yet to show a frame
# FFmpeg keeps no packets as it probes so, and goes back to the start afterwards.
_IN_FULL = {
    "analyzeduration": str(1 << 50),
    "probesize": str(1 << 50),
    "fflags": "nobuffer",
    "scan_all_pmts": "1",
}
_SEEK_MARGIN = 10  # seconds. A broadcast has no index, so a seek may land after its key frame


def _moving(container: InputContainer) -> list[VideoStream]:
    """The video streams, less cover art and the thumbnails of chapters."""
    still = Disposition.attached_pic | Disposition.timed_thumbnails
    return [stream for stream in container.streams.video if not stream.disposition & still]


def _crop(summary: str) -> Crop:
    found = re.search(r"^ {6}Frame Cropping: (\d+)/(\d+)/(\d+)/(\d+)$", summary, re.MULTILINE)
    left, right, top, bottom = map(int, found.groups()) if found else (0, 0, 0, 0)
    return Crop(left, top, right, bottom)


class Demuxer:
    """Opens `place` as `format`, or as FFmpeg sees fit. `probe` describes its tracks for `read`.

    FFmpeg looks for tracks in the first seconds, or with `in_full` in the whole of a broadcast or a disc.
    """

    def __init__(
        self, place: Path | Inflow, format: str | None, name: str, note: Note, in_full: bool = False
    ) -> None:
        self.place, self.format, self.name, self.note = place, format, name, note
        self.pipe = Interruptible(place) if isinstance(place, Inflow) else None
        self.damage = Damage(name, note)
        # A pipe's frame rate is not worth the wait that measuring it takes.
        self.container = self._open({"fpsprobesize": "0"} if self.pipe else _IN_FULL if in_full else {})
        self.in_full, self.has_late_tracks = in_full, False
        # A broadcast has no tags but those of its frames. Probing leaves a later programme's in the decoder.
        for stream in self.container.streams.video if self.damage.is_broadcast else ():
            if context := stream.codec_context:
                context.color_range = 0
                context.colorspace = context.color_primaries = context.color_trc = UNSPECIFIED
        self.packets = self._packets()
        self.held: deque[av.Packet[Any]] = deque()
        self.decoders: dict[int, Decoder] = {}
        """By the index of the track that each gives."""
        self.unusable: dict[int, str] = {}
        """The video streams that give no pictures, each with the reason."""
        self.survey: Survey | None = None
        self.covers: dict[int, bytes] = {}

    def close(self) -> None:
        self.container.close()

    def _open(self, options: dict[str, str]) -> InputContainer:
        options = options | {
            "protocol_whitelist": "none" if self.pipe else "file",
            "format_whitelist": DEMUXERS,
        }
        file = self.pipe or f"file:{cast(Path, self.place).absolute()}"
        try:
            with self._watching():
                container: InputContainer = av.open(
                    file, "r", self.format, container_options=options, **RAW_TAGS
                )
                self.damage.format = container.format.name
        except av.FFmpegError:
            raise InputError(
                f"{self.name}: is cut short, damaged or not a known kind of video; check that it plays"
            ) from None
        return container

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            with captured_log(av.logging.WARNING) as lines:
                yield
        finally:
            if self.pipe:
                self.pipe.check()
        self.damage.check_log(message for _, _, message in lines)

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        self.damage.check_index(self.container)
        packets, clock = self.container.demux(), Clock()
        while True:
            try:
                with self._watching():
                    packet = next(packets, None)
            except av.FFmpegError:
                raise self.damage.error() from None
            # PyAV ends with a blank packet for each stream, and fails on a stream that began midway.
            if packet is None or (not packet.size and packet.dts is None):
                break
            if packet.size and self.damage.is_broadcast:
                clock.join(packet)
            self.damage.see(packet)
            if packet.size:
                yield packet
        self.damage.check_end(self.container, self.place)

    def _ahead(self) -> Iterator["av.Packet[Any]"]:
        """The packets from the start, each kept so that `read` gives it again."""
        yield from list(self.held)
        held_bytes = sum(packet.size for packet in self.held)
        while held_bytes < _MOST_HELD_BYTES and (packet := next(self.packets, None)) is not None:
            held_bytes += packet.size + 512
            self.held.append(packet)
            yield packet

    def probe(self, threads: int, max_pixels: int, surveyed: bool) -> list[Track]:
        """Describe each video track. Rotation, chroma siting and HDR metadata show only on its frames."""
        streams, summaries = _moving(self.container), stream_summaries(self.container)
        if not streams:
            raise InputError(f"{self.name}: has no video track; there is nothing to enlarge")

        def decoder(stream: VideoStream, view: int | None = None) -> Decoder:
            crop, is_live = _crop(summaries[stream.index]), self.pipe is not None
            return Decoder(stream, crop, threads, is_live, max_pixels, self.note, view)

        for stream in streams:
            if (context := stream.codec_context) is None:
                self.unusable[stream.index] = "has no decoder in PyAV"
            else:
                refuse_large_frame(f"{self.name}: has", (context.width, context.height), max_pixels)
        self._start([decoder(stream) for stream in streams if stream.index not in self.unusable])
        for index, reason in self.unusable.items():
            if not self.decoders:
                advice = "check that it plays, and re-encode it with ffmpeg"
                raise InputError(f"{self.name}: video track {index} {reason}; {advice}")
            self.note(f"{label(self.container.streams[index])} {reason}, and is left out")
        views = [(first.stream, view_id(first.first[0])) for first in self.decoders.values()]
        self._start([decoder(stream, int(not view)) for stream, view in views if view is not None])
        if surveyed and not self.pipe:
            with closing(Demuxer(self.place, self.format, self.name, lambda _: None, self.in_full)) as twin:
                self.survey = Survey(twin.packets, self.decoders)
                self.has_late_tracks = self.damage.is_broadcast and (
                    len(stream_summaries(twin.container)) > len(self.container.streams)
                    or any(is_unknown(self.container.streams[index]) for index in self.survey.specimens)
                )
        tracks = [self._describe(decoder) for decoder in self.decoders.values()]
        for track in tracks:
            refuse_large_frame(f"{self.name}: has", track.size, max_pixels)
        return tracks

    def _start(self, decoders: list[Decoder]) -> None:
        """Feed each decoder until it has a frame, and keep those that get one."""
        waiting = {decoder.stream.index: decoder for decoder in decoders}

        def feed(index: int, packet: "av.Packet[Any] | None") -> None:
            try:
                if waiting[index].probe(packet):
                    del waiting[index]
            except av.FFmpegError:
                self.damage.tolerate()

        for packet in self._ahead() if waiting else ():
            if packet.stream and is_cover(packet.stream):  # covers are the first packets of a file
                self.covers[packet.stream_index] = bytes(packet)
            elif packet.stream_index in waiting:
                feed(packet.stream_index, packet)
            if not waiting:
                break
        for index in list(waiting):
            feed(index, None)
        for decoder in decoders:
            if decoder.first:
                decoder.rate = stated_rate(decoder.stream) or self._measured_rate(decoder.stream.index)
                self.decoders[decoder.index] = decoder
            else:
                self.unusable[decoder.index] = "has no frames"

    def _describe(self, decoder: Decoder) -> Track:
        if self.survey and (found := self.survey.pictures.get(decoder.stream.index)):
            return decoder.describe(self.name, found.looks, found.samples)
        return decoder.describe(self.name, {}, [self._first_sample(decoder)] if decoder.may_be_film else [])

    def _first_sample(self, decoder: Decoder) -> Kind:
        decoder.context.flush_buffers()
        frames = []
        for packet in islice((p for p in self._ahead() if p.stream is decoder.stream), SAMPLE_FRAMES):
            with suppress(av.FFmpegError):
                frames += decoder.context.decode(packet)
        return decoder.sample(frames)

    def _measured_rate(self, index: int) -> Fraction:
        """The frame rate over the track's first seconds, or over the first few frames of a pipe."""
        count = 4 if self.pipe else 120
        packets = (packet for packet in self._ahead() if packet.stream_index == index)
        # The last few that are read may be ahead of frames that are not.
        read = islice(packets, count + min(count, 16))
        times = sorted(p.pts * p.time_base for p in read if p.pts is not None)[:count]
        if len(set(times)) < 2:
            return Fraction(25)
        return max(round((len(times) - 1) / (times[-1] - times[0]), 2), Fraction(1, 100))

    def seek(self, index: int, seconds: Fraction) -> int | None:
        """Go to a key frame before that time of a track, and give the track's start, unless that is near."""
        stream = self.container.streams[index]
        if seconds <= _SEEK_MARGIN or stream.start_time is None or not stream.time_base:
            return None
        try:
            self.container.seek(
                stream.start_time + int((seconds - _SEEK_MARGIN) / stream.time_base), stream=stream
            )
        except av.FFmpegError:
            return None
        self.held.clear()
        self.packets = self._packets()
        return stream.start_time

    def read(self, indices: Collection[int]) -> Iterator["Picture | av.Packet[Any]"]:
        """The pictures and packets of the streams in `indices`, in the file's order."""
        decoders = [decoder for index, decoder in self.decoders.items() if index in indices]
        for packet in chain((self.held.popleft() for _ in range(len(self.held))), self.packets):
            if packet.stream_index not in indices:
                continue
            if packet.is_corrupt:
                self.damage.tolerate()
            if packet.stream_index not in self.decoders:
                yield packet
            for decoder in decoders:
                if decoder.stream.index == packet.stream_index:
                    yield from self._decode(decoder, packet)
        for decoder in decoders:
            yield from self._decode(decoder, None)
            yield from decoder.flush()
        if len(stream_summaries(self.container)) > len(self.container.streams):
            self.note("a track that begins midway is left out; from a .ts or .mpg file, it is kept")

    def _decode(self, decoder: Decoder, packet: "av.Packet[Any] | None") -> Iterator[Picture]:
        try:
            yield from decoder.decode(packet)
        except av.FFmpegError:
            self.damage.tolerate()
        if decoder.corrupt:
            self.damage.tolerate()
