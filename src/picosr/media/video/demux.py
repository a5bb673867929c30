"""Reading a video file: pictures from its video tracks, and the packets of the rest."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.video.clock import Clock
from picosr.media.video.containers import DEMUXERS
from picosr.media.video.copies import is_unknown
from picosr.media.video.decode import Decoder, describe, open_decoder, stated_rate
from picosr.media.video.log import captured_log
from picosr.media.video.track import Note, Picture, Track

# Broadcasts and discs are cut anywhere, lose packets and restart their clocks, and are still whole files.
_BROADCAST = ("mpegts", "mpeg")
# The MP4 and Matroska demuxers log these and carry on as if nothing were missing.
_DAMAGE = ("ended prematurely", "partial file", "EBML", "exceeds containing")


def _moving(container: InputContainer) -> list[VideoStream]:
    """The video streams, less cover art and the thumbnails of chapters."""
    still = Disposition.attached_pic | Disposition.timed_thumbnails
    return [stream for stream in container.streams.video if not stream.disposition & still]


def _ends_before_its_index(container: InputContainer) -> bool:
    last = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
    return any(entry.pos + entry.size > (container.size or 0) for entry in last)


class Demuxer:
    def __init__(self, path: Path, threads: int, note: Note) -> None:
        self.path, self.threads, self.note = path, threads, note
        self.seconds = 0.0
        self.options = {"protocol_whitelist": "file", "format_whitelist": DEMUXERS}
        with self._open() as container:
            if any(map(is_unknown, container.streams)):
                self.options |= {"analyzeduration": str(60 * av.time_base), "probesize": str(200 << 20)}
        with self._open() as container:
            self.is_broadcast = container.format.name in _BROADCAST
            if "mov" in container.format.name and _ends_before_its_index(container):
                raise self._damaged()
            self.tracks = self._probe(container)
        self.container = self._open()

    def close(self) -> None:
        self.container.close()

    def _open(self) -> InputContainer:
        try:
            with self._watching():
                return av.open(
                    f"file:{self.path.absolute()}",
                    container_options=self.options,
                    metadata_errors="surrogateescape",
                )
        except av.FFmpegError:
            raise InputError(
                f"{self.path}: is cut short, damaged or not a known kind of video; check that it plays"
            ) from None

    @contextmanager
    def _watching(self) -> Iterator[None]:
        with captured_log(av.logging.ERROR) as lines:
            yield
        if any(sign in message for _, _, message in lines for sign in _DAMAGE):
            raise self._damaged()

    def _damaged(self) -> InputError:
        where = f" near {self.seconds:.1f} s" if self.seconds > 0 else ""
        return InputError(
            f"{self.path}: is cut short or damaged{where}; get a whole copy, or re-encode it with ffmpeg"
        )

    def _tolerate_damage(self) -> None:
        if not self.is_broadcast:
            raise self._damaged() from None
        self.note("the broadcast stream has gaps, which are concealed as a player would")

    def _packets(self, container: InputContainer) -> Iterator["av.Packet[Any]"]:
        packets = container.demux()
        while True:
            try:
                with self._watching():
                    packet = next(packets, None)
            except av.FFmpegError:
                raise self._damaged() from None
            # PyAV ends with a blank packet for each stream, and fails on a stream that began midway.
            if packet is None or (not packet.size and packet.dts is None):
                return
            if packet.size:
                yield packet

    def _probe(self, container: InputContainer) -> list[Track]:
        """Describe each video track. Rotation, chroma siting and HDR metadata show only on its frames."""
        streams = _moving(container)
        if not streams:
            raise InputError(f"{self.path}: has no video track; there is nothing to enlarge")
        for stream in streams:
            if stream.codec_context is None:
                raise InputError(
                    f"{self.path}: PyAV has no decoder for video track {stream.index}; "
                    "re-encode it with ffmpeg first"
                )
        waiting = {stream.index: open_decoder(stream, 1) for stream in streams}
        first: dict[int, av.VideoFrame] = {}

        def feed(index: int, packet: "av.Packet[Any] | None") -> None:
            try:
                if frames := waiting[index].decode(packet):
                    first[index] = frames[0]
                    del waiting[index]
            except av.FFmpegError:
                self._tolerate_damage()

        for packet in self._packets(container):
            if packet.stream_index in waiting:
                feed(packet.stream_index, packet)
            if not waiting:
                break
        for index in list(waiting):
            feed(index, None)
        if waiting:
            raise InputError(f"{self.path}: video track {min(waiting)} has no frames; check that it plays")
        return [
            describe(
                s, first[s.index], stated_rate(s) or self._measured_rate(s.index), str(self.path), self.note
            )
            for s in streams
        ]

    def _measured_rate(self, index: int) -> Fraction:
        """The frame rate over the track's first seconds."""
        with self._open() as container:
            packets = (p for p in self._packets(container) if p.stream_index == index)
            # The last few that are read may be ahead of frames that are not.
            times = sorted(p.pts * p.time_base for p in islice(packets, 136) if p.pts is not None)[:120]
        if len(set(times)) < 2:
            return Fraction(25)
        return max(round((len(times) - 1) / (times[-1] - times[0]), 2), Fraction(1, 100))

    def read(self, indices: Collection[int]) -> Iterator["Picture | av.Packet[Any]"]:
        """The pictures and packets of the streams in `indices`, in the file's order."""
        streams = {stream.index: stream for stream in _moving(self.container)}
        decoders = {
            track.index: Decoder(streams[track.index], track, self.threads, self.note)
            for track in self.tracks
            if track.index in indices
        }
        clock = Clock()
        for packet in self._packets(self.container):
            if packet.stream_index not in indices:
                continue
            if self.is_broadcast:
                clock.join(packet)
            if packet.dts is not None:
                self.seconds = float(packet.dts * packet.time_base)
            if packet.is_corrupt:
                self._tolerate_damage()
            if packet.stream_index in decoders:
                yield from self._decode(decoders[packet.stream_index], packet)
            else:
                yield packet
        for decoder in decoders.values():
            yield from self._decode(decoder, None)
        with captured_log(av.logging.INFO):  # PyAV lists only the streams found on opening
            summary = self.container.dumps_format()  # type: ignore[attr-defined]
        if len(set(re.findall(r"^ *Stream #0:(\d+)", summary, re.MULTILINE))) > len(self.container.streams):
            self.note("a track that begins midway is left out; copy the file to .mkv with ffmpeg first")

    def _decode(self, decoder: Decoder, packet: "av.Packet[Any] | None") -> Iterator[Picture]:
        try:
            yield from decoder.decode(packet)
        except av.FFmpegError:
            self._tolerate_damage()
        if decoder.corrupt:
            self._tolerate_damage()
