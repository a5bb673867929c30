"""Turning text subtitles into the kind that a container holds. FFmpeg passes every kind through ASS."""

import html
from collections.abc import Iterator
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

import av
from av.container import OutputContainer
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle, SubtitleSet

from picosr.media.video.containers import Container

_MILLISECOND = Fraction(1, 1000)
_FIELDS = 8  # of an ASS line, before its text


class _Cue(NamedTuple):
    start: int
    stop: int
    """In milliseconds."""
    fields: str
    text: str


def is_text(original: SubtitleStream) -> bool:
    """False for subtitles that are pictures, as a disc's are."""
    return original.codec_context is not None and original.codec_context.codec.text_sub


def subtitle_encoder(original: SubtitleStream, container: Container) -> str | None:
    return container.text if is_text(original) else None


class SubtitleConverter:
    def __init__(self, output: OutputContainer, original: SubtitleStream, encoder: str) -> None:
        stream = output.add_stream(encoder, time_base=_MILLISECOND)
        assert isinstance(stream, SubtitleStream)
        self.original, self.stream, self.encoder = original, stream, encoder
        original.codec_context.open(strict=False)
        stream.codec_context.subtitle_header = original.codec_context.subtitle_header
        self.showing: list[_Cue] = []

    def convert(self, packet: "av.Packet[Any] | None") -> Iterator["av.Packet[Any]"]:
        """The packets that `packet` completes. None ends the track."""
        if packet is None:
            yield from self._until(inf)
            return
        for cue in self._cues(packet):
            if self.encoder == "mov_text":
                yield from self._until(cue.start)
                self.showing.append(cue)
            elif self.encoder == "webvtt":  # its encoder would let a "<" open a tag
                yield self._encoded(cue._replace(text=html.escape(cue.text, quote=False)))
            else:
                yield self._encoded(cue)

    def _cues(self, packet: "av.Packet[Any]") -> Iterator[_Cue]:
        if packet.pts is None or (decoded := self.original.codec_context.decode2(packet)) is None:
            return
        start = round(decoded.pts / 1000)  # from microseconds
        for part in decoded:
            if isinstance(part, AssSubtitle):
                *fields, text = part.ass.decode(errors="replace").split(",", _FIELDS)
                if text.strip():
                    yield _Cue(start, start + decoded.end_display_time, ",".join(fields), text)

    def _until(self, time: float) -> Iterator["av.Packet[Any]"]:
        """MP4 shows one cue at a time, so those that overlap are joined for as long as they do."""
        while self.showing and (first := self.showing[0]).start < time:
            stop = int(min(time, *(cue.stop for cue in self.showing)))
            if stop > first.start:
                yield self._encoded(first._replace(stop=stop, text="\\N".join(c.text for c in self.showing)))
            self.showing = [cue._replace(start=stop) for cue in self.showing if cue.stop > stop]

    def _encoded(self, cue: _Cue) -> "av.Packet[Any]":
        line = SubtitleSet.create(f"{cue.fields},{cue.text}".encode(), 0, cue.stop - cue.start, cue.start)
        packet = self.stream.codec_context.encode_subtitle(line)
        packet.stream, packet.time_base = self.stream, _MILLISECOND
        return packet
