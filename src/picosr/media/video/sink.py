"""Opening where the pictures go: a video file, a stream, an animated picture or numbered frames."""

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from picosr.atomic import atomic_path, temporary_folder
from picosr.errors import UsageError, require_extra
from picosr.media.options import Options
from picosr.media.outcome import Note
from picosr.media.video.containers import Container, container_for, is_pictures
from picosr.media.video.pipe import Outflow
from picosr.media.video.plan import enlarged
from picosr.media.video.reader import Reader
from picosr.media.video.track import SECOND_VIEW, Track
from picosr.media.video.y4m import Y4mWriter

STANDARD_OUTPUT = "standard output"


class Stream(NamedTuple):
    """An open file or a pipe to write to, and the suffix of the format that goes there."""

    file: BinaryIO
    suffix: str = ".y4m"


@dataclass(frozen=True)
class Sink:
    tracks: Sequence[Track]
    """What it wants each enlarged track to be."""
    write: Callable[[Any], None]
    copied: Collection[int] = ()
    finish: Callable[[], None] = lambda: None
    kept: Mapping[int, int] = field(default_factory=dict)
    """How many of each track's first pictures it has from an earlier run. They need no planes."""


def open_sink(reader: Reader, target: Path | Stream, options: Options, note: Note, stack: ExitStack) -> Sink:
    if target.suffix.lower() == ".y4m":
        return _open_y4m(reader, target, options, note, stack)
    if isinstance(target, Path):
        return (_open_pictures if is_pictures(target) else _open_container)(
            reader, target, options, note, stack
        )
    name = Path("output" + target.suffix)
    if not is_pictures(name) and _flows(reader, container_for(name), target.file):
        return _open_container(reader, target, options, note, stack)
    # The other formats go back to their start once they are whole.
    spooled = Path(stack.enter_context(temporary_folder()), name)
    inner = stack.enter_context(ExitStack())
    sink = open_sink(reader, spooled, options, note, inner)

    def finish() -> None:
        sink.finish()
        inner.close()
        with spooled.open("rb") as file:
            shutil.copyfileobj(file, Outflow(target.file))

    return Sink(sink.tracks, sink.write, sink.copied, finish)


def _flows(reader: Reader, container: Container, file: BinaryIO) -> bool:
    """Whether to write as the frames come. That costs a file its index, so only if someone may be waiting."""
    if container.muxer == "mpegts" or not container.flows:
        return container.flows
    return reader.is_live or not (container.is_quicktime or file.seekable())


def _temporary(target: Path, reader: Reader, options: Options, stack: ExitStack) -> Path:
    return stack.enter_context(atomic_path(target, overwrite=options.overwrite, original=reader.path))


def _report_left_out(reader: Reader, lack: str, refuser: Path | None, note: Note) -> None:
    """Tell of all but the first video track, for a result that holds only that."""
    if reader.demuxer:
        from picosr.media.video.copies import report_left_out

        taken = [reader.tracks[0].index, *reader.demuxer.unusable]
        report_left_out(reader.demuxer.container, taken, lack, refuser, reader.name, note)
    if any(track.index >= SECOND_VIEW for track in reader.tracks):
        note(f"{lack}; the second view, for the other eye, is left out")


def _open_y4m(reader: Reader, target: Path | Stream, options: Options, note: Note, stack: ExitStack) -> Sink:
    if options.codec or options.crf is not None or options.preset:
        raise UsageError("Y4M is not compressed; leave out --codec, --crf and --preset")
    track = enlarged(reader.tracks[0], options, reader.name)
    _report_left_out(
        reader, "a Y4M stream holds only pictures", target if isinstance(target, Path) else None, note
    )
    if isinstance(target, Path):
        file: BinaryIO = stack.enter_context(_temporary(target, reader, options, stack).open("wb"))
    else:
        file = target.file
    # From Y4M, nothing is lost.
    writer = Y4mWriter(Outflow(file), track, note if reader.demuxer else lambda _: None)
    return Sink([writer.track], writer.write)


def _open_pictures(reader: Reader, target: Path, options: Options, note: Note, stack: ExitStack) -> Sink:
    from picosr.media.video.pictures import open_pictures

    _report_left_out(reader, f"{target.suffix.lower()} holds no sound or other tracks", None, note)
    writer = open_pictures(reader, target, options, note, stack)
    return Sink([writer.track], writer.write, finish=writer.finish)


def _open_container(
    reader: Reader, target: Path | Stream, options: Options, note: Note, stack: ExitStack
) -> Sink:
    container = container_for(target if isinstance(target, Path) else Path("output" + target.suffix))
    require_extra("video", "av", "writing video")
    from picosr.media.video.checkpoint import checkpoint_for
    from picosr.media.video.copies import choose_copies
    from picosr.media.video.encode import plan_encoding
    from picosr.media.video.mux import Muxer

    is_live = reader.is_live and isinstance(target, Stream)
    encodings = [
        plan_encoding(track, container, options, is_live, reader.name, note) for track in reader.tracks
    ]
    copies = []
    if demuxer := reader.demuxer:
        path, moving = target if isinstance(target, Path) else None, [*demuxer.decoders, *demuxer.unusable]
        copies = choose_copies(
            demuxer.container, demuxer.survey, moving, container, options.strip, reader.name, path, note
        )
    if any(track.index >= SECOND_VIEW for track in reader.tracks):
        note("the second view, for the other eye, becomes a video track of its own")
    checkpoint = None
    if isinstance(target, Path):
        if reader.resumable:  # it goes only after the result has its name
            checkpoint = stack.enter_context(checkpoint_for(reader.resumable, target, options))
        muxer = Muxer(_temporary(target, reader, options, stack), str(target), container, options.strip, note)
    else:
        muxer = Muxer(Outflow(target.file), STANDARD_OUTPUT, container, options.strip, note)
    stack.enter_context(closing(muxer)).start(encodings, reader.demuxer, copies)
    if checkpoint:
        muxer.keep_in(checkpoint)
    return Sink(
        [encoding.track for encoding in encodings], muxer.write, muxer.copies, muxer.finish, muxer.kept
    )
