"""Turning text subtitles into the kind that a container holds. FFmpeg passes every kind through ASS."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from picosr.media.video.containers import Container

_MILLISECOND = Fraction(1, 1000)


def subtitle_encoder(source: SubtitleStream, container: Container) -> str | None:
    """None for subtitles that are pictures, as a disc's are."""
    is_text = source.codec_context is not None and source.codec_context.codec.text_sub
    return container.text if is_text else None


class SubtitleConverter:
    def __init__(self, output: OutputContainer, source: SubtitleStream, encoder: str) -> None:
        stream = output.add_stream(encoder, time_base=_MILLISECOND)
        assert isinstance(stream, SubtitleStream)
        self.source, self.stream = source, stream
        source.codec_context.open(strict=False)
        stream.codec_context.subtitle_header = source.codec_context.subtitle_header

    def convert(self, packet: "av.Packet[Any] | None") -> Iterator["av.Packet[Any]"]:
        cue = None if packet is None or packet.pts is None else self.source.decode2(packet)
        if cue is None or not any(isinstance(part, AssSubtitle) and part.dialogue.strip() for part in cue):
            return
        converted = self.stream.codec_context.encode_subtitle(cue)
        converted.stream, converted.time_base = self.stream, _MILLISECOND
        converted.pts = converted.dts = round(cue.pts / 1000)  # from microseconds
        yield converted
