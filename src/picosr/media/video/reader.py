"""Opening whatever moves: a video file, a stream, or an animated picture."""

import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from picosr.atomic import temporary_folder
from picosr.errors import InputError, require_extra
from picosr.media import formats
from picosr.media.options import Options
from picosr.media.outcome import Note
from picosr.media.video.pipe import Inflow
from picosr.media.video.plan import refuse_large_frame
from picosr.media.video.signatures import HEAD_BYTES, Y4M, kind_of, series_in
from picosr.media.video.track import Track
from picosr.media.video.y4m import Y4mReader
from picosr.pipeline.bands import thread_count

if TYPE_CHECKING:
    from picosr.media.video.demux import Demuxer

STANDARD_INPUT = "standard input"
_FIRST_READ = 512  # bytes. A demuxer may go back within its first read, as DV's does


@dataclass(frozen=True)
class Reader:
    name: str
    tracks: Sequence[Track]
    read: Callable[[Collection[int]], Iterator[Any]]
    """The pictures, and the packets to copy, of the streams with these indices."""
    path: Path | None = None
    demuxer: "Demuxer | None" = None
    is_live: bool = False
    """Whether it comes down a pipe, so that someone may be waiting for each frame."""
    resumable: Path | None = None
    """The file that gives the same pictures when it is read again."""


def open_reader(
    place: Path | BinaryIO | Inflow, options: Options, note: Note, stack: ExitStack, surveyed: bool = True
) -> Reader:
    """A file that is not `surveyed` opens at once, and is described by its first frames, as a pipe is."""
    if not isinstance(place, Path):
        return _open_stream(place, STANDARD_INPUT, options, note, stack)
    file = stack.enter_context(place.open("rb"))
    if not place.is_file():
        return _open_stream(file, str(place), options, note, stack)
    if (head := file.peek(HEAD_BYTES)).startswith(Y4M):
        return _from_y4m(Y4mReader(file, str(place), place.stat().st_size), place, options, note)
    if series := series_in(place):
        return _from_container(place, series.demuxer, str(place), options, note, stack, surveyed)
    if formats.sniff(place):
        from picosr.media.video.animation import read_animation

        track, pictures = read_animation(place, options.max_pixels, note)
        return Reader(str(place), [track], lambda indices: pictures, place)
    # FFmpeg knows the rarer starts of a video, but it trusts a picture's suffix over the content, and its
    # own demuxer for a webcam's multipart stream fails on one that states no lengths.
    kind = kind_of(head)
    kind = kind if kind and (kind.demuxer == "mjpeg" or place.suffix.lower() in formats.BY_SUFFIX) else None
    return _from_container(place, kind.demuxer if kind else None, str(place), options, note, stack, surveyed)


def _open_stream(
    stream: BinaryIO | Inflow, name: str, options: Options, note: Note, stack: ExitStack
) -> Reader:
    inflow = stream if isinstance(stream, Inflow) else Inflow(stream)
    kind = inflow.kind()
    if kind is None:
        raise InputError(
            f"{name}: is not a Y4M stream or another kind of video; make one with "
            "'ffmpeg -i FILE -f yuv4mpegpipe -'"
        )
    if kind.suffix == ".y4m":  # the buffer is for its lines alone, and planes pass it by
        return _from_y4m(Y4mReader(cast(BinaryIO, BufferedReader(inflow, 64)), name), None, options, note)
    inflow.head(lambda head: False, _FIRST_READ)
    if kind.demuxer == "mov" and not _is_fragmented(inflow):  # its index may come last
        spooled = Path(stack.enter_context(temporary_folder()), "input")
        with spooled.open("wb") as file:
            shutil.copyfileobj(inflow, file)
        return _from_container(spooled, kind.demuxer, name, options, note, stack)
    return _from_container(inflow, kind.demuxer, name, options, note, stack)


def _is_fragmented(inflow: Inflow) -> bool:
    return b"mvex" in inflow.head(lambda head: b"mvex" in head or b"mdat" in head, 1 << 16)


def _from_container(
    place: Path | Inflow,
    format: str | None,
    name: str,
    options: Options,
    note: Note,
    stack: ExitStack,
    surveyed: bool = True,
) -> Reader:
    require_extra("video", "av", "reading video")
    from picosr.media.video.demux import Demuxer

    for in_full in False, True:
        demuxer = stack.enter_context(closing(Demuxer(place, format, name, note, in_full)))
        tracks = demuxer.probe(thread_count(options.threads), options.max_pixels, surveyed)
        if not demuxer.has_late_tracks:
            break
    path = place if isinstance(place, Path) else None
    return Reader(name, tracks, demuxer.read, path, demuxer, is_live=path is None)


def _from_y4m(reader: Y4mReader, path: Path | None, options: Options, note: Note) -> Reader:
    refuse_large_frame(f"{reader.name}: has", reader.track.size, options.max_pixels)
    track, pictures = reader.track, reader.pictures()
    if reader.parity:
        require_extra("video", "av", "deinterlacing")
        from picosr.media.video.fields import progressive

        track, pictures = progressive(pictures, track, reader.parity, note)
    return Reader(reader.name, [track], lambda indices: pictures, path, is_live=path is None)
