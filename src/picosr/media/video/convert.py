"""`upscale_video`: joining a source to a sink."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from picosr.atomic import atomic_path, check_target
from picosr.errors import UsageError, require_extra
from picosr.media.video.containers import container_for
from picosr.media.video.enlarge import enlarge
from picosr.media.video.overlap import overlap
from picosr.media.video.plan import enlarged
from picosr.media.video.track import DEINTERLACED, Note, Picture, Track
from picosr.media.video.y4m import SIGNATURE, Y4mReader, Y4mWriter
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import Size, WantedSize, check_request, resolve_model

if TYPE_CHECKING:
    from av.container import InputContainer

Place = str | PathLike[str] | BinaryIO
Progress = Callable[[int, int | None], None]

# Whole frames share cores better than bands do, but each one under way holds its planes.
_MOST_FRAMES_AT_ONCE = 4


@dataclass(frozen=True)
class _Source:
    name: str
    tracks: Sequence[Track]
    read: Callable[[Collection[int]], Iterator[Any]]
    """The pictures, and the packets to copy, of the streams with these indices."""
    container: "InputContainer | None" = None


@dataclass(frozen=True)
class _Sink:
    tracks: Sequence[Track]
    write: Callable[[Any], None]
    copied: Collection[int] = ()
    finish: Callable[[], None] = lambda: None


def upscale_video(
    source: Place,
    target: Place,
    *,
    scale: float | None = None,
    size: WantedSize | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    codec: str | None = None,
    crf: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    note: Note | None = None,
) -> None:
    """Enlarge a video by `scale`, or to `size` as displayed. A binary stream in place of a path is Y4M.

    progress: called with the frames done and their expected number, if that is known.
    note: called once with each thing that could not be kept as it was.
    """
    check_request(scale, size)
    resolved, cores, tell = resolve_model(model), thread_count(threads), _once(note)
    source = Path(source) if isinstance(source, str | PathLike) else source
    target = Path(target) if isinstance(target, str | PathLike) else target
    if isinstance(target, Path):
        check_target(target, source if isinstance(source, Path) else None, overwrite)

    with ExitStack() as stack:
        reader = _open_source(source, cores, tell, stack)
        originals = {track.index: track for track in reader.tracks}
        wanted = [enlarged(track, scale, size, resolved, reader.name) for track in reader.tracks]
        if isinstance(target, Path) and target.suffix.lower() != ".y4m":
            sink = _open_file(reader, wanted, target, codec, crf, cores, overwrite, tell, stack)
        elif codec is None and crf is None:
            sink = _open_y4m(reader, wanted[0], target, overwrite, tell, stack)
        else:
            raise UsageError("Y4M is not compressed; leave out --codec and --crf")
        targets = {track.index: track for track in sink.tracks}
        if any(originals[index].layout.alpha and not track.layout.alpha for index, track in targets.items()):
            tell("transparency is laid on white; .webm, .mkv and .mov keep it")
        workers = min(cores, _MOST_FRAMES_AT_ONCE)
        expected = sum(track.frames or 0 for track in sink.tracks)

        def work(picture: Picture) -> Picture:
            index = picture.index
            return enlarge(picture, originals[index], targets[index], resolved, -(-cores // workers))

        def report(done: int) -> None:
            if progress:
                progress(done, max(done, expected) if expected else None)

        done = overlap(reader.read({*targets, *sink.copied}), work, sink.write, workers, report)
        sink.finish()
    if progress and expected > done:  # the number was an estimate
        progress(done, done)


def frame_size(path: Path) -> Size:
    """That of the first video track, as it is stored."""
    with ExitStack() as stack:
        return _open_source(path, 1, lambda _: None, stack).tracks[0].size


def _once(note: Note | None) -> Note:
    told: set[str] = set()

    def tell(message: str) -> None:
        if note and message not in told:
            told.add(message)
            note(message)

    return tell


def _open_source(source: Path | BinaryIO, threads: int, note: Note, stack: ExitStack) -> _Source:
    if not isinstance(source, Path):
        return _read_y4m(Y4mReader(source, "standard input"), note)
    file = stack.enter_context(source.open("rb"))
    if not source.is_file() or file.peek(len(SIGNATURE)).startswith(SIGNATURE):
        return _read_y4m(Y4mReader(file, str(source), source.stat().st_size or None), note)
    require_extra("video", "av", "reading video")
    from picosr.media.video.demux import Demuxer

    demuxer = stack.enter_context(closing(Demuxer(source, threads, note)))
    return _Source(str(source), demuxer.tracks, demuxer.read, demuxer.container)


def _read_y4m(reader: Y4mReader, note: Note) -> _Source:
    pictures = reader.pictures()
    if reader.parity:
        require_extra("video", "av", "deinterlacing")
        from picosr.media.video.frames import deinterlaced

        note(DEINTERLACED)
        pictures = deinterlaced(pictures, reader.track, reader.parity)
    return _Source(reader.name, [reader.track], lambda indices: pictures)


def _open_y4m(
    source: _Source, track: Track, target: Path | BinaryIO, overwrite: bool, note: Note, stack: ExitStack
) -> _Sink:
    path = target if isinstance(target, Path) else None
    if source.container:
        from picosr.media.video.copies import choose_copies

        choose_copies(source.container, [track.index], None, source.name, path, note)
    if isinstance(target, Path):
        target = stack.enter_context(stack.enter_context(atomic_path(target, overwrite=overwrite)).open("wb"))
    # From Y4M, nothing is lost.
    writer = Y4mWriter(target, track, note if source.container else lambda _: None)
    return _Sink([writer.track], writer.write)


def _open_file(
    source: _Source,
    tracks: Sequence[Track],
    target: Path,
    codec: str | None,
    crf: float | None,
    threads: int,
    overwrite: bool,
    note: Note,
    stack: ExitStack,
) -> _Sink:
    container = container_for(target)
    require_extra("video", "av", "writing video")
    from picosr.media.video.codecs import choose_codec, fitted
    from picosr.media.video.copies import choose_copies
    from picosr.media.video.encode import Encoding
    from picosr.media.video.mux import Muxer

    codecs = [choose_codec(codec, crf, container, track.layout) for track in tracks]
    copies = []
    if source.container:
        copies = choose_copies(
            source.container, [t.index for t in tracks], container, source.name, target, note
        )
    encodings = [
        Encoding(fitted(track, chosen, container, source.name, note), chosen, crf, threads)
        for track, chosen in zip(tracks, codecs, strict=True)
    ]
    temporary = stack.enter_context(atomic_path(target, overwrite=overwrite))
    muxer = stack.enter_context(closing(Muxer(temporary, target, container, note)))
    muxer.start(encodings, source.container, copies)
    return _Sink([encoding.track for encoding in encodings], muxer.write, muxer.copies, muxer.finish)
