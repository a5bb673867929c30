"""Writing a video file: encoded pictures, copied packets, chapters and tags."""

import errno
import mmap
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.stream import Disposition, Stream
from av.subtitles.stream import SubtitleStream
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.outcome import Note
from picosr.media.video import matroska, sidedata
from picosr.media.video.checkpoint import Checkpoint
from picosr.media.video.clock import as_fraction, shift_times
from picosr.media.video.containers import Container
from picosr.media.video.copies import RAW_TAGS, Copy, codec_name, is_cover
from picosr.media.video.demux import Demuxer
from picosr.media.video.encode import add_encoder
from picosr.media.video.frames import to_frame
from picosr.media.video.mux_options import for_pipe, muxer_options
from picosr.media.video.pipe import Outflow
from picosr.media.video.priority import kept_priority
from picosr.media.video.settings import EncoderSettings
from picosr.media.video.sound import SoundConverter
from picosr.media.video.subtitles import SubtitleConverter
from picosr.media.video.track import SECOND_VIEW, Picture, Track

# Tags that describe the old bytes, not the film.
_STALE = re.compile(
    r"(encoder|major_brand|minor_version|compatible_brands|vendor_id|alpha_mode|duration|bps"
    r"|number_of_bytes|number_of_frames|_statistics_\w+)(-\w+)?",
    re.IGNORECASE,
)
# What muxers say of a packet that they do not take. Many give -1, which reads as a lack of permission.
_REFUSALS = (errno.EPERM, errno.ENOSYS, errno.ENOTSUP, errno.ERANGE, errno.EDOM)
# Tags that decide how a track is played, which --strip keeps.
_PLAYBACK = ("language", "stereo_mode", "filename", "mimetype")


def _fresh(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _STALE.fullmatch(key)}


class Muxer:
    """Writes to `place`, and speaks of it as `target`. With `strip`, tags and chapters are left out."""

    def __init__(
        self, place: Path | Outflow, target: str, container: Container, strip: bool, note: Note
    ) -> None:
        self.place, self.target, self.container, self.strip, self.note = place, target, container, strip, note
        file = f"file:{place.absolute()}" if isinstance(place, Path) else place
        self.output = av.open(file, "w", container.muxer, **RAW_TAGS)
        self.demuxer: Demuxer | None = None
        self.encoders: dict[int, tuple[VideoStream, EncoderSettings]] = {}
        self.copies: dict[int, Stream] = {}
        self.converters: dict[int, SoundConverter | SubtitleConverter] = {}
        self.resized: list[tuple[int, Track]] = []
        """The Matroska tracks whose display size has to be edited in, each with its place in the file."""
        self.checkpoint: Checkpoint | None = None
        self.kept: Mapping[int, int] = {}
        """How many of each track's first frames come from the checkpoint, and need no planes."""
        self.finished = False
        self.frames: Counter[int] = Counter()
        self.last_dts: dict[int, int] = {}
        self.origin = Fraction(0)
        """The time of the input, in seconds, that is zero in the result."""

    def start(
        self, encodings: Sequence[EncoderSettings], demuxer: Demuxer | None, copies: Sequence[Copy]
    ) -> None:
        """Add the streams in the input's order, and write the header."""
        self.demuxer, demuxed = demuxer, demuxer.container if demuxer else None
        if demuxed and self.container.muxer == "avi":  # Its sound starts at zero, whatever its time.
            self.origin = Fraction(max(0, demuxed.start_time or 0), av.time_base)
        streams: dict[int, EncoderSettings | Copy] = {
            encoding.track.index: encoding for encoding in encodings
        }
        streams |= {copy.stream.index: copy for copy in copies}
        attachments = []
        for index, job in sorted(streams.items()):
            if isinstance(job, EncoderSettings):
                self._add_encoder(job, demuxed.streams[index % SECOND_VIEW] if demuxed else None)
            elif self.container.is_matroska and (is_cover(job.stream) or job.stream.type == "attachment"):
                attachments.append(job.stream)
            else:
                self.copies[index] = self._add_copy(job)
        if demuxer and demuxed:
            for stream in attachments:
                self._attach(stream, demuxer.covers)
            if not self.strip:
                self.output.metadata.update(_fresh(demuxed.metadata))
                self.output.set_chapters(demuxed.chapters() if self.container.chapters else [])
        self.resized = [
            (s.index, e.track) for s, e in self.encoders.values() if self._needs_display_size(e.track)
        ]
        options = muxer_options(
            self.container, self.output, demuxed, self.copies.values(), bool(self.resized)
        )
        self.output.container_options.update(
            options if isinstance(self.place, Path) else for_pipe(options, self.container)
        )
        self._write_header()

    def keep_in(self, checkpoint: Checkpoint) -> None:
        """Go on from `checkpoint`, and add to it. The old and the new frames must share one header."""
        assert isinstance(self.place, Path)
        settings = [(e.track, stream.codec_context.extradata) for stream, e in self.encoders.values()]
        checkpoint.start(settings, self.place, sum(track.frames or 0 for track, _ in settings))
        self.checkpoint, self.kept = checkpoint, checkpoint.kept

    def _write_header(self) -> None:
        if isinstance(self.place, Outflow):
            self.place.held = bytearray()
        with self._writing():
            self.output.start_encoding()
        if isinstance(self.place, Outflow):
            self._set_display_sizes(self.place.held or bytearray())
            self.place.release()

    def _set_display_sizes(self, header: matroska.Header) -> None:
        for position, track in self.resized:
            matroska.set_display_size(header, position, track)

    def _label(self, stream: Stream, original: Stream, tags: Mapping[str, str]) -> None:
        stream.metadata.clear()
        stream.metadata.update({k: v for k, v in tags.items() if k.lower() in _PLAYBACK or not self.strip})
        if "name" in stream.metadata:  # MP4's track title is read under one key and written from another
            stream.metadata.setdefault("title", stream.metadata.pop("name"))
        stream.disposition = original.disposition

    def _add_copy(self, copy: Copy) -> Stream:
        original, encoder = copy.stream, copy.encoder
        if encoder and isinstance(original, AudioStream):
            self.converters[original.index] = SoundConverter(
                self.output, original, encoder, copy.sounds, self.note
            )
        elif encoder and isinstance(original, SubtitleStream):
            self.converters[original.index] = SubtitleConverter(self.output, original, encoder)
        converter = self.converters.get(original.index)
        stream = (
            converter.stream if converter else self.output.add_stream_from_template(original, opaque=True)
        )
        self._label(stream, original, _fresh(original.metadata) if converter else original.metadata)
        return stream

    def _add_encoder(self, encoding: EncoderSettings, original: Stream | None) -> None:
        track, codec = encoding.track, encoding.codec
        stream = add_encoder(self.output, self.container, encoding, original)
        if original:
            self._label(stream, original, _fresh(original.metadata))
            stream.disposition &= ~Disposition.multilayer
        if track.index >= SECOND_VIEW:
            stream.disposition &= ~Disposition.default
        if track.stereo and self.container.is_matroska:
            stream.metadata["stereo_mode"] = track.stereo
        if self._needs_display_size(track):
            stream.metadata["title"] = stream.metadata.get("title", "") + matroska.TITLE_PADDING
        try:
            with kept_priority():
                stream.codec_context.open()
        except av.FFmpegError:
            raise InputError(
                f"{self.target}: {codec.name} cannot encode {track.size[0]}x{track.size[1]} "
                f"{track.layout.name}; choose another size or --codec"
            ) from None
        self.encoders[track.index] = stream, encoding

    def _attach(self, stream: Stream, covers: Mapping[int, bytes]) -> None:
        """Matroska keeps fonts and cover art in its header."""
        if not is_cover(stream):
            self._add_copy(Copy(stream))
            return
        kind = {"mjpeg": "jpeg"}.get(codec_name(stream), codec_name(stream))
        name = stream.metadata.get("filename", f"cover.{kind.replace('jpeg', 'jpg')}")
        self.output.add_attachment(name, f"image/{kind}", covers.get(stream.index, b""))

    def _needs_display_size(self, track: Track) -> bool:
        return self.container.is_matroska and track.aspect not in (None, 1)

    def write(self, item: "Picture | av.Packet[Any]") -> None:
        with self._writing():
            if isinstance(item, Picture):
                self._encode(item)
            elif item.stream_index in self.converters:
                self._convert(item.stream_index, item)
            else:
                self._copy(item.stream_index, item)

    def _encode(self, picture: Picture) -> None:
        index, (stream, encoding) = picture.index, self.encoders[picture.index]
        number = self.frames[index]
        self.frames[index] += 1
        if picture.carrier and sidedata.has_captions(picture.carrier) and not encoding.codec.captions:
            self.note(f"{encoding.codec.name} cannot carry the closed captions; h264 and hevc can")
        if self.checkpoint and number < self.kept.get(index, 0):
            packets = [self.checkpoint.packet(index, number)]
        else:
            packets = stream.encode(to_frame(picture, encoding.track))
            if self.checkpoint:
                time = round(
                    picture.pts * encoding.track.time_base / as_fraction(stream.codec_context.time_base)
                )
                self.checkpoint.record(index, time, packets)
        self._mux_video(index, packets)

    def _mux_video(self, index: int, packets: Sequence["av.Packet[Any]"]) -> None:
        for packet in packets:
            if index in self.kept and packet.dts is not None:  # a new encoder starts its decoding times early
                packet.dts = self.last_dts[index] = max(packet.dts, self.last_dts.get(index, -(1 << 62)) + 1)
            self._mux(packet, self.encoders[index][0])

    def _mux(self, packet: "av.Packet[Any]", stream: Stream) -> None:
        if self.origin:
            shift_times(packet, -self.origin)
        packet.stream = stream
        self.output.mux(packet)

    def _convert(self, index: int, packet: "av.Packet[Any] | None") -> None:
        try:
            packets = list(self.converters[index].convert(packet))
        except av.FFmpegError:
            assert self.demuxer
            self.demuxer.damage.tolerate()
            return
        for converted in packets:
            self._copy(index, converted)

    def _copy(self, index: int, packet: "av.Packet[Any]") -> None:
        if packet.dts is not None:
            # Real files repeat a time now and then, which most muxers refuse. Subtitles may share one.
            gap = 0 if self.container.is_matroska else 1
            earliest = self.last_dts.get(index, packet.dts - gap) + gap
            packet.dts = self.last_dts[index] = max(packet.dts, earliest)
            packet.pts = packet.dts if packet.pts is None else max(packet.pts, packet.dts)
        self._mux(packet, self.copies[index])

    def finish(self) -> None:
        with self._writing():
            for index, (stream, _) in self.encoders.items():
                for packet in stream.encode(None):
                    # x265 leaves the decoding times unset if it has had so few frames.
                    if self.frames[index] - self.kept.get(index, 0) <= 2:
                        packet.dts = packet.pts
                    self._mux_video(index, [packet])
            for index in self.converters:
                self._convert(index, None)
            self.output.close()
        self.finished = True
        if self.resized and isinstance(self.place, Path):
            with self.place.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
                self._set_display_sizes(data)

    def close(self) -> None:
        """Let go of the file, finished or not."""
        if self.finished:
            return
        if isinstance(self.place, Outflow):
            self.place.abandon()
        else:
            with suppress(OSError):
                self.place.unlink()  # or MP4 would first move all of it to put its index in front
        with suppress(av.FFmpegError, OSError):
            self.output.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, OSError) and error.errno not in _REFUSALS:
                raise  # the disk's fault, not the format's
            cause = "" if error.errno == errno.EPERM else f" ({error.strerror})"
            raise InputError(
                f"{self.target}: {self.container.muxer} refuses a track{cause}; try .mkv or another --codec"
            ) from None
