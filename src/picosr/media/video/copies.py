"""The tracks that are not enlarged: each is copied if the container holds it, and converted if not."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.subtitles.stream import SubtitleStream

from picosr.errors import InputError
from picosr.media.outcome import Note
from picosr.media.video.containers import CONTAINERS, Container
from picosr.media.video.sound import Sound, sound_encoder
from picosr.media.video.subtitles import is_text, subtitle_encoder
from picosr.media.video.survey import Survey

RAW_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
"""What `av.open` needs to carry tags that are not UTF-8 byte for byte. From version 19, PyAV always does."""


@dataclass(frozen=True)
class Copy:
    stream: Stream
    encoder: str | None = None
    """The encoder that converts the stream, if the container cannot hold it as it is."""
    sounds: Sequence[Sound] = ()
    why: str = "cannot hold it as it is"
    """What the container cannot do, if the stream is converted."""


def codec_name(stream: Stream) -> str:
    if stream.codec_context:
        return stream.codec_context.codec.canonical_name
    return getattr(stream, "name", None) or "unknown"


def is_cover(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.attached_pic)


def is_unknown(stream: Stream) -> bool:
    """An audio track that a broadcast announces, but of which nothing came while the file was probed."""
    context = stream.codec_context if isinstance(stream, AudioStream) else None
    return context is not None and not context.sample_rate


def label(stream: Stream) -> str:
    """Such as "subtitle track 2 (subrip, eng, Commentary)"."""
    kind = "cover art" if is_cover(stream) else stream.type
    details = [codec_name(stream), stream.language, stream.metadata.get("title")]
    return f"{kind} track {stream.index} ({', '.join(d for d in details if d and d != 'und')})"


def _is_unreadable(stream: Stream) -> bool:
    """Sound or subtitles that FFmpeg has no decoder for, or of which it found nothing to decode."""
    if isinstance(stream, AudioStream):
        return stream.codec_context is None or not stream.codec_context.format
    return stream.type == "subtitle" and stream.codec_context is None


def _holds(container: Container, stream: Stream, specimens: Sequence[bytes] = ()) -> bool:
    if stream.type in ("data", "unknown") and not container.copies:
        return False
    if container.copies is not None:
        return codec_name(stream) in container.copies
    if is_cover(stream):
        return container.covers
    if stream.type == "attachment":
        return container.muxer == "matroska"
    if stream.type == "audio" and not re.fullmatch(container.plays, codec_name(stream)):
        return False
    try:  # some muxers say no only when they write their header, or a packet
        with av.open(io.BytesIO(), "w", container.muxer, **RAW_TAGS) as trial:
            copy = trial.add_stream_from_template(stream, opaque=True)
            trial.start_encoding()
            for number, data in enumerate(specimens):
                packet = av.Packet(data)
                packet.stream, packet.time_base = copy, Fraction(1, 10)
                packet.pts, packet.dts, packet.duration = number, number, 1
                trial.mux(packet)
            # AVI times ADPCM's blocks by its stated bit rate, which some encoders get wrong.
            is_blocks = container.muxer == "avi" and codec_name(stream).startswith("adpcm")
            return not is_blocks or copy.time_base == stream.time_base
    except (av.FFmpegError, ValueError):
        return False


def _is_rewritten(stream: Stream, demuxed: InputContainer, container: Container | None) -> bool:
    """QuickTime keeps chapters and timecode as tracks. They go across as chapters and as a tag."""
    if codec_name(stream) == "bin_data" and stream.metadata.get("handler_name", "").strip() != "GoPro MET":
        return bool(demuxed.chapters())
    return "timecode" in stream.metadata and container is not None and container.is_quicktime


def _is_timed_data(stream: Stream) -> bool:
    return stream.type in ("data", "unknown") or bool(stream.disposition & Disposition.timed_thumbnails)


def _is_too_varied(stream: Stream, container: Container, sounds: Sequence[Sound]) -> bool:
    """Whether sound changes in a way that the container, which states its form once, cannot follow."""
    # Matroska's players go by the channels that each block states. AAC's blocks state none there.
    is_followed = container.is_matroska and codec_name(stream) != "aac" and len({s.rate for s in sounds}) == 1
    return len(sounds) > 1 and container.muxer != "mpegts" and not is_followed


def _placed(stream: Stream, container: Container, survey: Survey | None, is_pipe: bool) -> Copy | None:
    if stream.disposition & Disposition.timed_thumbnails:
        return None
    sounds, specimens = (
        (survey.sounds(stream.index), survey.specimens.get(stream.index, ())) if survey else ((), ())
    )
    # A broadcast's AAC states its form in each packet. The first comes after the header has left down a pipe,
    # and only a survey shows that the later ones agree with it.
    has_header = stream.codec_context and stream.codec_context.extradata
    is_late = (is_pipe or not survey) and codec_name(stream) == "aac" and not has_header
    if is_late and container.muxer in ("matroska", "flv", "mp4", "mov", "3gp"):
        return Copy(stream, "aac", sounds)
    is_varied = _is_too_varied(stream, container, sounds)
    if not is_varied and _holds(container, stream, specimens):
        return Copy(stream)
    if isinstance(stream, AudioStream) and (encoder := sound_encoder(stream, container, sounds)):
        copy = Copy(stream, encoder, sounds)
        return replace(copy, why="cannot follow its change of channels or rate") if is_varied else copy
    if isinstance(stream, SubtitleStream) and (encoder := subtitle_encoder(stream, container)):
        return Copy(stream, encoder)
    return None


def _others(demuxed: InputContainer, taken: Collection[int], note: Note) -> list[Stream]:
    for stream in filter(is_unknown, demuxed.streams):
        note(f"{label(stream)} has no sound at the start, and is left out")
    return [stream for stream in demuxed.streams if stream.index not in taken and not is_unknown(stream)]


def _refusal(streams: list[Stream], target: Path, name: str) -> InputError:
    fits = (suffix for suffix, container in CONTAINERS.items() if all(_holds(container, s) for s in streams))
    advice = f"write {suffix} instead" if (suffix := next(fits, None)) else "remove it with ffmpeg first"
    return InputError(
        f"{name}: {target.suffix.lower()} cannot hold {', '.join(map(label, streams))}; {advice}"
    )


def _report_extras(
    left: list[Stream], demuxed: InputContainer, container: Container | None, note: Note
) -> None:
    if data := [s for s in left if _is_timed_data(s) and not _is_rewritten(s, demuxed, container)]:
        note(f"timed metadata is left out: {', '.join(map(label, data))}")
    if demuxed.chapters() and not (container and container.chapters):
        note("chapters are left out; .mkv and .mp4 hold them")


def choose_copies(
    demuxed: InputContainer,
    survey: Survey | None,
    moving: Collection[int],
    container: Container,
    strip: bool,
    name: str,
    target: Path | None,
    note: Note,
) -> list[Copy]:
    """What becomes of each stream but the `moving` pictures. A pipe has no `target`.

    Sound or subtitles that can be neither copied nor converted stop the work, unless the output is a pipe.
    Those that FFmpeg cannot read are left out, unless that would leave no sound at all.
    """
    others = _others(demuxed, moving, note)
    if strip:  # a cover may have EXIF, and timed metadata a position. Fonts are part of the subtitles' look
        others = [s for s in others if not (is_cover(s) or _is_timed_data(s) or _is_other_attachment(s))]
        for stream in [s for s in others if _may_be_log(s, survey)]:
            note(f"{label(stream)} is left out, as it may be a camera's log of time and place")
            others.remove(stream)
    placed = {stream.index: _placed(stream, container, survey, target is None) for stream in others}
    left = [stream for stream in others if not placed[stream.index]]
    has_sound = any(copy and copy.stream.type == "audio" for copy in placed.values())
    for stream in [s for s in left if _is_unreadable(s) and (has_sound or s.type != "audio")]:
        note(f"{label(stream)} is left out, as FFmpeg can neither decode nor copy it")
        left.remove(stream)
    if target and (refused := [stream for stream in left if stream.type in ("audio", "subtitle")]):
        raise _refusal(refused, target, name)
    if dropped := [stream for stream in left if not _is_timed_data(stream)]:
        note(f"{container.muxer} cannot hold {', '.join(map(label, dropped))}, so that is left out; .mkv can")
    if not strip:
        _report_extras(left, demuxed, container, note)
    copies = [copy for copy in placed.values() if copy]
    for copy in copies:
        if copy.encoder:
            kind = av.Codec(copy.encoder, "w").canonical_name
            note(f"{label(copy.stream)} is converted to {kind}, as {container.muxer} {copy.why}")
    return copies


def _may_be_log(stream: Stream, survey: Survey | None) -> bool:
    """Drones and dashboard cameras write their position as subtitles. A pipe's cannot be read ahead."""
    if survey:
        return stream.index in survey.logs
    return isinstance(stream, SubtitleStream) and is_text(stream)


def _is_other_attachment(stream: Stream) -> bool:
    kind = stream.metadata.get("mimetype", "").lower()
    return stream.type == "attachment" and not any(word in kind for word in ("font", "opentype"))


def report_left_out(
    demuxed: InputContainer, taken: Collection[int], lack: str, refuser: Path | None, name: str, note: Note
) -> None:
    """Tell of the streams that are not `taken`, saying `lack`. With a `refuser`, they stop the work."""
    left = _others(demuxed, taken, note)
    if lost := [stream for stream in left if not _is_timed_data(stream)]:
        if refuser:
            raise _refusal(lost, refuser, name)
        note(f"{lack}; left out: {', '.join(map(label, lost))}")
    _report_extras(left, demuxed, None, note)
