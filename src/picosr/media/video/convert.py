"""Enlarging a video: joining its reader to its writer."""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from picosr.atomic import check_target
from picosr.errors import InputError
from picosr.media.options import Options, takes_options
from picosr.media.outcome import CutShort, Note, Outcome, Progress
from picosr.media.video.enlarge import TrackJob
from picosr.media.video.overlap import overlap
from picosr.media.video.pipe import Inflow
from picosr.media.video.reader import Reader, open_reader
from picosr.media.video.sink import Stream, open_sink
from picosr.media.video.track import Picture
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import Size

Place = str | PathLike[str] | BinaryIO

# Whole frames share cores better than bands do, but each one under way holds its planes.
_MOST_FRAMES_AT_ONCE = 4


@takes_options()
def upscale_video(
    source: Place,
    target: Place,
    *,
    format: str = "y4m",
    progress: Progress | None = None,
    note: Note | None = None,
    **options: Any,
) -> None:
    """`picosr.upscale_file` for a video, whose `size` is as displayed. Either end may be a binary stream.

    format: what is written to a stream, such as `ts`. A path's suffix names its own.
    progress: called with the frames done and their expected number, if that is known.
    note: called once with each thing that could not be kept as it was.
    """
    place = Path(source) if isinstance(source, str | PathLike) else source
    sink = Path(target) if isinstance(target, str | PathLike) else Stream(target, "." + format.lstrip("."))
    convert_video(place, sink, Options(**options), progress or (lambda done, total: None), note)


def convert_video(
    place: Path | BinaryIO | Inflow,
    target: Path | Stream,
    options: Options,
    progress: Progress,
    note: Note | None = None,
) -> Outcome:
    """Do one job. `note` is told each of the outcome's notes as soon as it is known."""
    notes: list[str] = []

    def tell(line: str) -> None:
        if line not in notes:
            notes.append(line)
            if note:
                note(line)

    if isinstance(target, Path):
        check_target(target, place if isinstance(place, Path) else None, options.overwrite)
    if options.dpi:
        tell("a video has no print size, so the DPI is not set")
    with ExitStack() as stack:
        reader = open_reader(place, options, tell, stack)
        if isinstance(place, Path) and place.is_file() and isinstance(target, Path):
            reader = replace(reader, resumable=place)
        outcome = run_job(reader, target, options, progress, tell, stack)
    return replace(outcome, notes=tuple(notes))


def run_job(
    reader: Reader, target: Path | Stream, options: Options, progress: Progress, note: Note, stack: ExitStack
) -> Outcome:
    """Enlarge a video that is open. `stack` closes what this opens."""
    sink = open_sink(reader, target, options, note, stack)
    originals, targets = ({track.index: track for track in end.tracks} for end in (reader, sink))
    if any(originals[index].layout.alpha and not track.layout.alpha for index, track in targets.items()):
        note("transparency is laid on white; .webm, .mkv and .mov keep it")
    cores = thread_count(options.threads)
    workers = min(cores, _MOST_FRAMES_AT_ONCE)
    expected = sum(track.frames or 0 for track in sink.tracks)

    def report(done: int) -> None:
        progress(done, max(done, expected) if expected else None)

    kept = Counter(sink.kept)
    if kept:
        note(f"it is resumed after {kept.total()} frames")
    elif options.resume:
        note("there is nothing to resume, so it is made from the start")

    def suit(picture: Picture) -> Picture:
        """Frames that are kept are looked at too, so that later ones get the same pixels as in one run."""
        picture = jobs[picture.index].suit(picture)
        kept[picture.index] -= 1
        return picture if kept[picture.index] < 0 else replace(picture, planes=[])

    def work(picture: Picture) -> Picture | Callable[[], Picture]:
        return jobs[picture.index].run(picture, -(-cores // workers)) if picture.planes else picture

    jobs = {index: TrackJob(originals[index], track, options, note) for index, track in targets.items()}
    items = (
        suit(item) if isinstance(item, Picture) else item for item in reader.read({*targets, *sink.copied})
    )
    done = overlap(items, work, sink.write, workers, report)
    sink.finish()
    if expected > done:  # the number was an estimate
        progress(done, done)
    old, new = reader.tracks[0].upright().size, sink.tracks[0].upright().size
    enlarger = jobs[sink.tracks[0].index].enlarger
    return Outcome.of(enlarger, enlarger.plan(old, new), done)


def is_whole(path: Path) -> bool:
    """Whether a video was written to its end, going by its packets."""
    notes: list[str] = []
    try:
        with ExitStack() as stack:
            deque(open_reader(path, Options(threads=1), notes.append, stack, surveyed=False).read(()), 0)
    except InputError:
        return False
    return not any(isinstance(note, CutShort) for note in notes)


def frame_size(path: Path) -> Size:
    """The size of the first video track's largest frames, before any turn."""
    with ExitStack() as stack:
        return open_reader(path, Options(threads=1), lambda _: None, stack).tracks[0].size
