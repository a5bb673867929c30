"""A quick pass over a whole file before the work, to learn what its start does not tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import av
from av.audio.stream import AudioStream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle
from av.video.stream import VideoStream

from picosr.media.description import Hdr
from picosr.media.video.decode import Decoder
from picosr.media.video.look import Look
from picosr.media.video.pulldown import SAMPLE_FRAMES, Kind
from picosr.media.video.sidedata import static_hdr
from picosr.media.video.sound import Sound
from picosr.media.video.subtitles import is_text

_KEY_RUN = 50  # where every frame is a key frame, these first ones are read, and then one in as many
_SAMPLES, _LEAST_SAMPLE_GAP = 24, 30  # of a track that may be film. The gap is in frames
_LEAST_BLOCKS = 3  # of sound. Fewer with other channels are damage
# Degrees with decimals or with minutes, a pair of decimals, or a labelled number.
_POSITION = re.compile(
    r"\d[.,]\d{4}|\d\s*[°º]\s*\d|\d\.\d\d+\D{1,4}\d+\.\d\d|\b(gps|lat|lon|lng)\w*\s*[:=(]\W*[nsew]?\d", re.I
)


class _Pictures:
    """Decodes a track's key frames, at which alone its look changes, and a few stretches in full."""

    def __init__(self, stream: VideoStream, decoder: Decoder) -> None:
        self.context, self.decoder = stream.codec_context, decoder
        self.context.options["max_pixels"] = str(decoder.most_pixels)
        self.context.thread_count = 1
        self.looks: dict[Look, Hdr] = {}
        self.samples: list[Kind] = []
        self._gap = max(_LEAST_SAMPLE_GAP, (decoder.expected_frames or 0) // _SAMPLES)
        self._count = self._keys = self._wanted = 0
        self._last_sample = -self._gap
        self._frames: list[av.VideoFrame] = []

    def see(self, packet: "av.Packet[Any]") -> None:
        self._count += 1
        self._keys = self._keys + 1 if packet.is_keyframe else 0
        if self._keys and not self._wanted:
            if self.decoder.may_be_film and self._count >= self._last_sample + self._gap:
                self._wanted, self._last_sample = SAMPLE_FRAMES, self._count
            elif self._keys < _KEY_RUN or not self._keys % _KEY_RUN:
                self._wanted = 2  # the second field may have a packet of its own
        if self._wanted:
            self._wanted -= 1
            with suppress(av.FFmpegError):
                self._frames += self.context.decode(packet)
            if not self._wanted:
                self._end_run()

    def _end_run(self) -> None:
        # A still scene tells nothing, so its sample goes on for a while.
        is_still = len(self._frames) > 2 and self._take() == "still"
        if is_still and self._count < self._last_sample + 4 * SAMPLE_FRAMES:
            self._wanted = SAMPLE_FRAMES
        else:
            self.finish()

    def finish(self) -> None:
        with suppress(av.FFmpegError):
            self._frames += self.context.decode(None)
        self.context.flush_buffers()
        self._take()

    def _take(self) -> Kind | None:
        frames, self._frames = self._frames, []
        for frame in frames:
            if (frame.key_frame or frame is frames[0]) and not frame.is_corrupt:
                self.looks.setdefault(Look.of(frame), static_hdr(frame))
        if len(frames) < SAMPLE_FRAMES // 2:
            return None
        self.samples.append(self.decoder.sample(frames))
        return self.samples[-1]


class Survey:
    """What `packets` hold. They must come from a container of their own, whose decoders this uses up."""

    def __init__(self, packets: Iterable["av.Packet[Any]"], decoders: dict[int, Decoder]) -> None:
        self.pictures: dict[int, _Pictures] = {}
        self.logs: set[int] = set()
        """The subtitle tracks that are a camera's log, which may tell where it was."""
        self.specimens: dict[int, list[bytes]] = {}
        """The first and the largest packet of each sound track, to try a muxer with."""
        self._sounds: defaultdict[int, Counter[Sound]] = defaultdict(Counter)
        for packet in packets:
            stream, index = packet.stream, packet.stream_index
            if isinstance(stream, VideoStream) and index in decoders:
                if index not in self.pictures:
                    self.pictures[index] = _Pictures(stream, decoders[index])
                self.pictures[index].see(packet)
            elif isinstance(stream, AudioStream) and stream.codec_context and not packet.is_corrupt:
                self._hear(stream, packet)
            elif isinstance(stream, SubtitleStream) and index not in self.logs and _is_log(stream, packet):
                self.logs.add(index)
        for pictures in self.pictures.values():
            pictures.finish()

    def _hear(self, stream: AudioStream, packet: "av.Packet[Any]") -> None:
        kept = self.specimens.setdefault(stream.index, [])
        if not kept or packet.size > len(kept[-1]):
            kept[1:] = [bytes(packet)]
        with suppress(av.FFmpegError):
            frames = stream.codec_context.decode(packet)
            self._sounds[stream.index].update(Sound(f.sample_rate, f.layout.nb_channels) for f in frames)

    def sounds(self, index: int) -> list[Sound]:
        """The forms that a sound track takes."""
        return [sound for sound, blocks in self._sounds[index].items() if blocks >= _LEAST_BLOCKS]


def _is_log(stream: SubtitleStream, packet: "av.Packet[Any]") -> bool:
    """Whether a cue holds a position, rows of numbers, or data that is not shown as text."""
    if not is_text(stream):
        return False
    try:
        parts = [part for part in stream.codec_context.decode2(packet) or () if isinstance(part, AssSubtitle)]
    except av.FFmpegError:
        return True
    if stream.codec_context.name == "mov_text" and packet.size > 2 * sum(len(p.ass) for p in parts) + 16:
        return True
    text = " ".join(p.dialogue.decode(errors="replace") for p in parts if rb"\p1" not in p.ass)  # no drawings
    return bool(_POSITION.search(text)) or sum(map(str.isdigit, text)) >= max(12, len(text) / 4)
