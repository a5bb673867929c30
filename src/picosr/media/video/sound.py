"""Encoding a sound track again, for a container that cannot hold it as it is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple, cast

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Stream

from picosr.media.outcome import Note
from picosr.media.video.containers import Container

_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
_BITS_A_CHANNEL = {"aac": 96_000, "libopus": 80_000, "libmp3lame": 128_000, "ac3": 96_000, "wmav2": 96_000}
# At a constant bit rate, the LAME in PyAV 19.2 holds back 50 blocks, and fails when it is to give them up.
_OPTIONS = {"libmp3lame": {"abr": "1"}}
_LEAST_GAP = Fraction(1, 10)  # of a second. A smaller one is the rounding of the input's timestamps


class Sound(NamedTuple):
    """The form of a stretch of sound."""

    rate: int
    channels: int


def is_lossless(stream: Stream) -> bool:
    """Whether the stream's codec, of sound or of pictures, is always lossless."""
    context = stream.codec_context
    return context is not None and context.codec.lossless and not context.codec.lossy


def _settings(encoder: str, original: AudioStream, sounds: Sequence[Sound]) -> dict[str, Any]:
    """The settings that hold each of the track's `sounds`, or its first if they are not known."""
    codec, context = av.Codec(encoder, "w"), original.codec_context
    highest = max((sound.rate for sound in sounds), default=context.sample_rate)
    rates = codec.audio_rates or [highest]
    rate = min((rate for rate in rates if rate >= highest), default=max(rates))
    channels = max((sound.channels for sound in sounds), default=context.layout.nb_channels)
    is_deep = encoder == "flac" and context.format is not None and context.format.bits > 16
    return {
        "rate": rate,
        "layout": _LAYOUTS[channels - 1] if 1 <= channels <= len(_LAYOUTS) else context.layout.name,
        "format": "s32" if is_deep else (codec.audio_formats or [])[0].name,
        "bit_rate": min(_BITS_A_CHANNEL.get(encoder, 0), 4 * rate) * channels,
    }


def sound_encoder(original: AudioStream, container: Container, sounds: Sequence[Sound]) -> str | None:
    """The first of the container's encoders that takes the track. Lossless sound stays so where it can."""
    if original.codec_context is None or not original.codec_context.format:
        return None
    exact = container.exact_sound if is_lossless(original) else None
    if exact == "pcm":
        exact = "pcm_s16le" if original.codec_context.format.bits <= 16 else "pcm_s24le"
    for encoder in filter(None, (exact, *container.sound)):
        with suppress(av.FFmpegError, ValueError):
            trial = cast(av.AudioCodecContext, av.CodecContext.create(encoder, "w"))
            settings = _settings(encoder, original, sounds)
            trial.sample_rate, trial.layout = settings["rate"], settings["layout"]
            trial.format, trial.bit_rate = settings["format"], settings["bit_rate"]
            trial.open()
            return encoder
    return None


class SoundConverter:
    def __init__(
        self,
        output: OutputContainer,
        original: AudioStream,
        encoder: str,
        sounds: Sequence[Sound],
        note: Note,
    ) -> None:
        settings = _settings(encoder, original, sounds)
        self.rate: int = settings["rate"]
        options = dict(_OPTIONS.get(encoder, {}))
        stream = output.add_stream(encoder, options=options, time_base=Fraction(1, self.rate), **settings)
        assert isinstance(stream, AudioStream)
        self.original, self.stream, self.note = original, stream, note
        self.resampler: av.AudioResampler | None = None
        self.shape: tuple[str, str, int] | None = None
        self.due: Fraction | None = None
        """The time at which the samples that were decoded so far end."""
        self.position = 0

    def convert(self, packet: "av.Packet[Any] | None") -> Iterator["av.Packet[Any]"]:
        """The packets that `packet` completes. None ends the track."""
        for frame in self.original.codec_context.decode(packet):
            time = None if frame.pts is None else frame.pts * (self.original.time_base or 0)
            shape = frame.format.name, frame.layout.name, frame.sample_rate
            jumps = self.due is None or (time is not None and time - self.due > _LEAST_GAP)
            if jumps or shape != self.shape:  # a broadcast's channels change between programmes
                yield from self._encode(None)
                encoder = self.stream.codec_context
                self.resampler = av.AudioResampler(encoder.format, encoder.layout, self.rate)
                self.shape = shape
                if frame.layout.nb_channels > encoder.layout.nb_channels:
                    self.note(
                        "the sound gains channels midway, which are mixed down; from a file, they are kept"
                    )
            if jumps:
                self.due = Fraction(time or 0)
                self.position = round(self.due * self.rate)
            self.due = (self.due or 0) + Fraction(frame.samples, frame.sample_rate)
            frame.pts = None
            yield from self._encode(frame)
        if packet is None:
            yield from self._encode(None)
            yield from self.stream.encode(None)

    def _encode(self, frame: av.AudioFrame | None) -> Iterator["av.Packet[Any]"]:
        for part in self.resampler.resample(frame) if self.resampler else ():
            part.pts, part.time_base = self.position, Fraction(1, self.rate)
            self.position += part.samples
            yield from self.stream.encode(part)
