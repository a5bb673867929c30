"""What each muxer is told, for a file and for a pipe."""

from collections.abc import Collection
from math import lcm

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from picosr.media.video.containers import DISC_CODECS, Container
from picosr.media.video.copies import codec_name, is_cover

# On a pipe, packets leave in the order in which they came, and Matroska and MP4 close a part every 0.1 s.
_FLOWING = {"flush_packets": "1", "max_interleave_delta": "1"}
_FLOWING_OWN = {
    **{muxer: {"cluster_time_limit": "100"} for muxer in ("matroska", "webm")},
    "mp4": {"movflags": "+frag_keyframe+delay_moov+default_base_moof", "frag_duration": "100000"},
    "flv": {"max_interleave_delta": "2000000"},  # it refuses a packet that is earlier than its first
}


def _timescale(demuxed: InputContainer) -> int:
    """MP4's ticks a second: enough to state each track's start exactly, while its length fits 31 bits."""
    timescale, seconds = 1000, ((demuxed.start_time or 0) + (demuxed.duration or 0)) / av.time_base + 1
    for stream in (*demuxed.streams.video, *demuxed.streams.audio):
        finer = lcm(timescale, ((stream.start_time or 0) * (stream.time_base or 1)).denominator)
        if finer * seconds < 1 << 31:
            timescale = finer
    return timescale


def muxer_options(
    container: Container,
    output: OutputContainer,
    demuxed: InputContainer | None,
    copies: Collection[Stream],
    is_edited: bool,
) -> dict[str, str]:
    """The options for writing a file. A Matroska header that `is_edited` afterwards can have no checksum."""
    if container.is_matroska:
        # Audio that starts before zero, as AAC's priming does, must not push the pictures later.
        return {"avoid_negative_ts": "disabled", "write_crc32": "0" if is_edited else "1"}
    if container.muxer == "mpegts":
        # Blu-ray's variant, which is what .m2ts stands for, has no stream type for AAC or MP2.
        codecs = set(map(codec_name, copies))
        plain = codecs - {"ac3", "dts", "eac3", "truehd"} and not codecs.intersection(DISC_CODECS)
        return {"mpegts_m2ts_mode": "1" if DISC_CODECS[0] in (container.copies or ()) and not plain else "0"}
    if not container.is_quicktime:
        return {}
    # Keys such as com.apple.quicktime.make need the tag list that has no place for cover art.
    keyed = any("." in key for key in output.metadata) and not any(map(is_cover, copies))
    return {
        "movflags": "+faststart" + "+use_metadata_tags" * keyed,
        "movie_timescale": str(_timescale(demuxed) if demuxed else 1000),
    }


def for_pipe(options: dict[str, str], container: Container) -> dict[str, str]:
    return options | _FLOWING | _FLOWING_OWN.get(container.muxer, {})
