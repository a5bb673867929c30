"""Writing a video file: encoded pictures, copied packets, chapters and tags."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from math import lcm
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from picosr.errors import InputError
from picosr.media.video import matroska, sidedata
from picosr.media.video.containers import DISC_CODECS, Container
from picosr.media.video.copies import add_copy, codec_name, copy_labels, is_cover
from picosr.media.video.encode import Encoding, add_encoder
from picosr.media.video.frames import to_frame
from picosr.media.video.track import Note, Picture, Track

# Tags that describe the old bytes, not the film.
_STALE = re.compile(
    r"(encoder|major_brand|minor_version|compatible_brands|vendor_id|alpha_mode|duration|bps"
    r"|number_of_bytes|number_of_frames|_statistics_\w+)(-\w+)?",
    re.IGNORECASE,
)


def _fresh(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _STALE.fullmatch(key)}


def _timescale(source: InputContainer) -> int:
    """MP4's ticks a second: enough to state each track's start exactly, while its length fits 31 bits."""
    timescale, seconds = 1000, ((source.start_time or 0) + (source.duration or 0)) / av.time_base + 1
    for stream in (*source.streams.video, *source.streams.audio):
        finer = lcm(timescale, ((stream.start_time or 0) * (stream.time_base or 1)).denominator)
        if finer * seconds < 1 << 31:
            timescale = finer
    return timescale


class Muxer:
    """Writes to `path`, and speaks of it as `target`."""

    def __init__(self, path: Path, target: Path, container: Container, note: Note) -> None:
        self.path, self.target, self.container, self.note = path, target, container, note
        self.output = av.open(
            f"file:{path.absolute()}", "w", container.muxer, metadata_errors="surrogateescape"
        )
        self.encoders: dict[int, tuple[VideoStream, Encoding]] = {}
        self.copies: dict[int, Stream] = {}
        self.finished = False
        self.frames: Counter[int] = Counter()
        self.last_dts: dict[int, int] = {}

    def start(
        self, encodings: Sequence[Encoding], source: InputContainer | None, copies: Sequence[Stream]
    ) -> None:
        """Add the streams in the source's order, and write the header."""
        streams: dict[int, Encoding | Stream] = {encoding.track.index: encoding for encoding in encodings}
        streams |= {stream.index: stream for stream in copies}
        attachments = []
        for index, stream in sorted(streams.items()):
            if isinstance(stream, Encoding):
                self._add_encoder(stream, source.streams[index] if source else None)
            elif self.container.is_matroska and (is_cover(stream) or stream.type == "attachment"):
                attachments.append(stream)
            else:
                self.copies[index] = add_copy(self.output, stream)
        if source:
            for stream in attachments:
                self._attach(stream, source)
            self.output.metadata.update(_fresh(source.metadata))
            self.output.set_chapters(source.chapters() if self.container.chapters else [])
        self.output.container_options.update(self._options(source))
        with self._writing():
            self.output.start_encoding()

    def _add_encoder(self, encoding: Encoding, original: Stream | None) -> None:
        track, codec = encoding.track, encoding.codec
        stream = add_encoder(self.output, self.container, encoding, original)
        if original:
            copy_labels(stream, _fresh(original.metadata), original.disposition)
        if self._needs_display_size(track):
            stream.metadata["title"] = stream.metadata.get("title", "") + matroska.TITLE_PADDING
        try:
            stream.codec_context.open()
        except av.FFmpegError:
            raise InputError(
                f"{self.target}: {codec.name} cannot encode {track.size[0]}x{track.size[1]} "
                f"{track.layout.name}; choose another size or --codec"
            ) from None
        self.encoders[track.index] = stream, encoding

    def _attach(self, stream: Stream, source: InputContainer) -> None:
        """Matroska keeps fonts and cover art in its header, so a cover's packet is needed now."""
        if not is_cover(stream):
            add_copy(self.output, stream)
            return
        kind = {"mjpeg": "jpeg"}.get(codec_name(stream), codec_name(stream))
        # Covers are the first packets of a file, in the order of their streams, so this takes no other.
        packet = next(source.demux(stream))
        name = stream.metadata.get("filename", f"cover.{kind.replace('jpeg', 'jpg')}")
        self.output.add_attachment(name, f"image/{kind}", bytes(packet))

    def _needs_display_size(self, track: Track) -> bool:
        return self.container.is_matroska and track.aspect not in (None, 1)

    def _options(self, source: InputContainer | None) -> dict[str, str]:
        if self.container.is_matroska:
            edited = any(self._needs_display_size(encoding.track) for _, encoding in self.encoders.values())
            # Audio that starts before zero, as AAC's priming does, must not push the pictures later.
            return {"avoid_negative_ts": "disabled", "write_crc32": "0" if edited else "1"}
        if self.container.muxer == "mpegts":
            # The suffix .m2ts selects Blu-ray's variant, which has no stream type for AAC or MP2.
            codecs = set(map(codec_name, self.copies.values()))
            plain = codecs - {"ac3", "dts", "eac3", "truehd"} and not codecs.intersection(DISC_CODECS)
            return {"mpegts_m2ts_mode": "0"} if plain else {}
        if not self.container.is_quicktime:
            return {}
        # Keys such as com.apple.quicktime.make need the tag list that has no place for cover art.
        keyed = any("." in key for key in self.output.metadata) and not any(
            map(is_cover, self.copies.values())
        )
        return {
            "movflags": "+faststart" + "+use_metadata_tags" * keyed,
            "movie_timescale": str(_timescale(source) if source else 1000),
        }

    def write(self, item: "Picture | av.Packet[Any]") -> None:
        with self._writing():
            if isinstance(item, Picture):
                stream, encoding = self.encoders[item.index]
                self.frames[item.index] += 1
                if item.carrier and sidedata.has_captions(item.carrier) and not encoding.codec.captions:
                    self.note(f"{encoding.codec.name} cannot carry the closed captions; h264 and hevc can")
                self.output.mux(stream.encode(to_frame(item, encoding.track)))
            else:
                self._copy(item)

    def _copy(self, packet: "av.Packet[Any]") -> None:
        index = packet.stream_index
        if packet.dts is not None:
            # Real files repeat a time now and then, which most muxers refuse. Subtitles may share one.
            gap = 0 if self.container.is_matroska else 1
            earliest = self.last_dts.get(index, packet.dts - gap) + gap
            packet.dts = self.last_dts[index] = max(packet.dts, earliest)
            packet.pts = packet.dts if packet.pts is None else max(packet.pts, packet.dts)
        packet.stream = self.copies[index]
        self.output.mux(packet)

    def finish(self) -> None:
        with self._writing():
            for index, (stream, _) in self.encoders.items():
                for packet in stream.encode(None):
                    if self.frames[index] <= 2:  # x265 leaves the decoding times of so short a clip unset
                        packet.dts = packet.pts
                    self.output.mux(packet)
            positions = [(stream.index, encoding.track) for stream, encoding in self.encoders.values()]
            self.output.close()
        self.finished = True
        for position, track in positions:
            if self._needs_display_size(track):
                matroska.set_display_size(self.path, position, track)

    def close(self) -> None:
        """Let go of the file, finished or not."""
        if not self.finished:
            with suppress(OSError):
                self.path.unlink()  # or MP4 would first move all of it to put its index in front
            with suppress(av.FFmpegError):
                self.output.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            raise  # the disk's fault, not the format's
        except av.FFmpegError as error:
            raise InputError(
                f"{self.target}: cannot be written ({error.strerror}); try .mkv or another --codec"
            ) from None
