"""The streams that are copied as they are: which a container can hold, and adding them to it."""

import io
from collections.abc import Collection, Mapping
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from picosr.errors import InputError
from picosr.media.video.containers import CONTAINERS, Container
from picosr.media.video.track import Note


def codec_name(stream: Stream) -> str:
    if stream.codec_context:
        return stream.codec_context.codec.canonical_name
    return getattr(stream, "name", None) or "unknown"


def is_cover(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.attached_pic)


def is_unknown(stream: Stream) -> bool:
    """An audio track that a broadcast announces, but of which nothing came while the file was probed."""
    return isinstance(stream, AudioStream) and stream.codec_context is not None and not stream.sample_rate


def label(stream: Stream) -> str:
    """Such as "subtitle track 2 (subrip, eng, Commentary)"."""
    kind = "cover art" if is_cover(stream) else stream.type
    details = [codec_name(stream), stream.language, stream.metadata.get("title")]
    return f"{kind} track {stream.index} ({', '.join(d for d in details if d and d != 'und')})"


def copy_labels(stream: Stream, tags: Mapping[str, str], disposition: Disposition) -> None:
    stream.metadata.update(tags)
    if "name" in tags:  # MP4's track title is read under one key and written from another
        stream.metadata.setdefault("title", stream.metadata.pop("name"))
    stream.disposition = disposition


def add_copy(output: OutputContainer, stream: Stream) -> Stream:
    copy: Stream = output.add_stream_from_template(stream, opaque=True)
    copy_labels(copy, stream.metadata, stream.disposition)
    return copy


def _holds(container: Container | None, stream: Stream) -> bool:
    if container is None or (stream.type == "data" and not container.copies):
        return False
    if container.copies is not None:
        return codec_name(stream) in container.copies
    if is_cover(stream):
        return container.covers
    if stream.type == "attachment":
        return container.muxer == "matroska"
    try:  # some muxers say no only when they write their header
        with av.open(io.BytesIO(), "w", container.muxer, metadata_errors="surrogateescape") as trial:
            add_copy(trial, stream)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def _is_rewritten(stream: Stream, source: InputContainer, container: Container | None) -> bool:
    """QuickTime keeps chapters and timecode as tracks. They go across as chapters and as a tag."""
    if codec_name(stream) == "bin_data" and stream.metadata.get("handler_name", "").strip() != "GoPro MET":
        return bool(source.chapters())
    return "timecode" in stream.metadata and container is not None and container.is_quicktime


def choose_copies(
    source: InputContainer,
    enlarged: Collection[int],
    container: Container | None,
    name: str,
    target: Path | None,
    note: Note,
) -> list[Stream]:
    """The streams to copy. Y4M has no `container`, and a pipe no `target`.

    A stream that does not fit stops the work, unless it is timed metadata or the output is a pipe.
    """
    others = [stream for stream in source.streams if stream.index not in enlarged and not is_unknown(stream)]
    for stream in filter(is_unknown, source.streams):
        note(f"{label(stream)} has no sound in the first minute and is left out")
    copies = [s for s in others if not s.disposition & Disposition.timed_thumbnails and _holds(container, s)]
    left = [stream for stream in others if stream not in copies]
    data = [s for s in left if s.type in ("data", "unknown") or s.disposition & Disposition.timed_thumbnails]
    if refused := [stream for stream in left if stream not in data]:
        names = ", ".join(map(label, refused))
        if target is None:
            note(f"a Y4M stream holds only pictures; left out: {names}")
        else:
            fits = (s for s in CONTAINERS if all(_holds(CONTAINERS[s], r) for r in refused))
            advice = (
                f"write {suffix} instead" if (suffix := next(fits, None)) else "remove it with ffmpeg first"
            )
            raise InputError(f"{name}: {target.suffix.lower()} cannot hold {names}; {advice}")
    if dropped := [stream for stream in data if not _is_rewritten(stream, source, container)]:
        note(f"timed metadata is left out: {', '.join(map(label, dropped))}")
    if source.chapters() and not (container and container.chapters):
        note("chapters are left out; .mkv and .mp4 hold them")
    return copies
