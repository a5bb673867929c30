"""Setting up the encoder of one track."""

from dataclasses import dataclass

from av.codec.context import Flags, ThreadType
from av.container import OutputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from picosr.media.video.codecs import Codec, encoder_options, pixel_format
from picosr.media.video.containers import Container
from picosr.media.video.track import Track


@dataclass(frozen=True)
class Encoding:
    track: Track
    codec: Codec
    crf: float | None
    threads: int


def add_encoder(
    output: OutputContainer, container: Container, encoding: Encoding, original: Stream | None
) -> VideoStream:
    """A new stream of `output`, which is not yet opened, in place of `original`."""
    track, codec = encoding.track, encoding.codec
    options = encoder_options(codec, track, encoding.crf, encoding.threads)
    time_base = track.time_base
    # B-frames are decoded before they are shown, and a transport stream has no times before zero.
    starts_early = not original or (original.start_time or 0) * time_base < 0.5
    if not container.reordering or (container.muxer == "mpegts" and starts_early):
        options["bf"] = "0"
    if container.muxer == "avi":  # it has a slot for each tick
        time_base = max(time_base, 1 / track.rate / 2)
    stream = output.add_stream(codec.encoder, track.rate, options, time_base=time_base)
    assert isinstance(stream, VideoStream)
    context = stream.codec_context
    (context.width, context.height), context.pix_fmt = track.size, pixel_format(track.layout)
    context.color_range, context.colorspace = track.colour.range, track.colour.matrix
    context.color_primaries, context.color_trc = track.colour.primaries, track.colour.transfer
    context.thread_type, context.thread_count = ThreadType.AUTO, min(encoding.threads, 16)
    context.flags |= Flags.frame_duration
    context.field_order = 1  # progressive
    if track.aspect:
        context.sample_aspect_ratio = track.aspect
    if codec.name == "hevc" and container.is_quicktime:
        context.codec_tag = "hvc1"  # Apple's players refuse the default, hev1
    stream.set_display_matrix(track.display)
    return stream
