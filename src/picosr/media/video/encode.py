"""Choosing and setting up the encoder of one track."""

from av.codec.context import Flags, ThreadType
from av.container import OutputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from picosr.media.options import Options
from picosr.media.outcome import Note
from picosr.media.video.codecs import choose_codec, fitted, pixel_format
from picosr.media.video.containers import Container
from picosr.media.video.plan import enlarged
from picosr.media.video.settings import EncoderSettings, check_preset, encoder_options
from picosr.media.video.track import Track
from picosr.pipeline.bands import thread_count


def plan_encoding(
    stored: Track, container: Container, options: Options, is_live: bool, name: str, note: Note
) -> EncoderSettings:
    codec, is_exact = choose_codec(options.codec, options.crf, container, stored, note)
    check_preset(options.preset, codec if options.codec else None)
    is_subsampled = stored.layout.kind != "yuv" or stored.layout.step != (1, 1)
    track = enlarged(stored, options, name, even=codec.whole_chroma and is_subsampled)
    return EncoderSettings(
        track=fitted(track, codec, container, name, note),
        codec=codec,
        crf=options.crf,
        is_exact=is_exact,
        preset=options.preset,
        is_live=is_live,
        threads=thread_count(options.threads),
    )


def add_encoder(
    output: OutputContainer, container: Container, encoding: EncoderSettings, original: Stream | None
) -> VideoStream:
    """A new stream of `output`, which is not yet opened, in place of `original`."""
    track, codec = encoding.track, encoding.codec
    options = encoder_options(encoding)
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
    (context.width, context.height), context.pix_fmt = track.size, pixel_format(track.layout, codec)
    context.color_range, context.colorspace = track.colour.range, track.colour.matrix
    context.color_primaries, context.color_trc = track.colour.primaries, track.colour.transfer
    context.thread_type = ThreadType.SLICE if encoding.is_live else ThreadType.AUTO
    context.thread_count = min(encoding.threads, 16)
    context.flags |= Flags.frame_duration
    context.field_order = 1  # progressive
    if track.aspect:
        context.sample_aspect_ratio = track.aspect
    if codec.name == "hevc" and container.is_quicktime:
        context.codec_tag = "hvc1"  # Apple's players refuse the default, hev1
    stream.set_display_matrix(track.display)
    return stream
