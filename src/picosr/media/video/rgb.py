"""A video's frames as plain 8-bit pixels, upright and laid on white, for comparing models on them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from picosr.errors import UsageError
from picosr.media.description import FULL, RGB, Colour
from picosr.media.options import Options
from picosr.media.outcome import Progress
from picosr.media.video.conform import rgb_pixels
from picosr.media.video.convert import run_job
from picosr.media.video.plan import tagged
from picosr.media.video.reader import open_reader
from picosr.media.video.track import Picture, Track
from picosr.models.model import Pixels
from picosr.pipeline.plan import Size
from picosr.pipeline.planes import PixelFormat
from picosr.pipeline.resample import resample


def _pixels(picture: Picture, track: Track) -> Pixels:
    """H x W if the video is grey, and H x W x 3 if not, at the size of its first frame."""
    pixels = rgb_pixels(picture, replace(track, colour=tagged(track)), alpha=False)
    if pixels.shape[1::-1] != (size := track.upright().size):
        pixels = resample(pixels, size)
    return pixels[..., 0] if track.layout.kind == "gray" else pixels


def read_frame(path: Path, seconds: float | None) -> tuple[Pixels, float]:
    """The frame that is shown `seconds` after the first, or else the middle one, and its own time."""
    with ExitStack() as stack:
        reader = open_reader(path, Options(), lambda _: None, stack, surveyed=False)
        track = reader.tracks[0]
        wanted = Fraction(str(seconds)) if seconds is not None else (track.frames or 0) // 2 / track.rate
        start = reader.demuxer.seek(track.index, wanted) if reader.demuxer else None
        shown: Picture | None = None
        for picture in reader.read([track.index]):
            start = picture.pts if start is None else start
            if shown and (picture.pts - start) * track.time_base > wanted:
                break
            shown = picture
        else:
            end = (shown.pts + shown.duration - (start or 0)) * track.time_base if shown else 0
            if not shown or (seconds is not None and wanted > end):
                raise UsageError(f"{path}: ends before {float(wanted):g} s; give an earlier --time")
        return _pixels(shown, track), float((shown.pts - (start or 0)) * track.time_base)


def redraw_video(
    path: Path,
    target: Path,
    draw: Callable[[Pixels], Pixels],
    size: Size,
    options: Options,
    progress: Progress,
) -> list[str]:
    """Write the RGB of that `size` which `draw` makes of each frame, with the input's times and sound.

    Returns the notes.
    """
    notes: list[str] = []
    note = notes.append
    with ExitStack() as stack:
        reader = open_reader(path, options, note, stack, surveyed=False)
        old = reader.tracks[0]
        colour = replace(old.colour, range=FULL, matrix=RGB) if old.colour.is_hdr else Colour(FULL, RGB)
        new = replace(
            old.upright(), size=size, layout=PixelFormat("gbr"), colour=colour, stereo=None, lossless=None
        )

        def read(indices: Collection[int]) -> Iterator[Any]:
            for item in reader.read(indices):
                if isinstance(item, Picture) and item.index == old.index:
                    pixels = draw(_pixels(item, old))
                    yield Picture(item.index, [pixels[..., n] for n in (1, 2, 0)], item.pts, item.duration)
                else:
                    yield item

        drawn = replace(reader, tracks=[new, *reader.tracks[1:]], read=read)
        run_job(drawn, target, replace(options, scale=1), progress, note, stack)
    return list(dict.fromkeys(notes))
