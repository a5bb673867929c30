"""Writing a video as pictures: one animated GIF, WebP or PNG, or a numbered file for each frame."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from functools import partial
from math import prod
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.atomic import check_target, temporary_folder
from picosr.media.description import BT601_525, BT601_625, BT709, UNSPECIFIED, Colour
from picosr.media.formats import GIF, format_for
from picosr.media.options import Options
from picosr.media.outcome import Note
from picosr.media.still import frame as still
from picosr.media.still.fit import fit
from picosr.media.still.metadata import Metadata
from picosr.media.still.read import refuse_oversize
from picosr.media.still.write import write_still
from picosr.media.video.conform import rgb_pixels
from picosr.media.video.containers import FRAME_NUMBER, is_numbered
from picosr.media.video.plan import as_pictures
from picosr.media.video.reader import Reader
from picosr.media.video.track import Picture

_SHORTEST_GIF_FRAME = Fraction(1, 50)  # browsers slow a shorter one down to a tenth of a second


class _Writer:
    def __init__(self, reader: Reader, target: Path, options: Options, note: Note) -> None:
        self.reader, self.target, self.options, self.note = reader, target, options, note
        self.format = format_for(target)
        self.track = as_pictures(reader.tracks[0], options, reader.name)

    def _pixels(self, picture: Picture) -> NDArray[Any]:
        deep = self.track.layout.bits > 8 and (self.format.bits > 8 or self.track.colour.is_hdr)
        return rgb_pixels(picture, self.track, 16 if deep else 8)

    def _page(self, layout: still.Layout, load: Callable[[], NDArray[Any]], seconds: Fraction) -> still.Page:
        colour = self.track.colour
        # Pictures and players take the primaries and the curve of ordinary video for sRGB's.
        wide = colour.is_hdr or colour.primaries not in (UNSPECIFIED, BT709, BT601_525, BT601_625)
        tags = Colour(primaries=colour.primaries, transfer=colour.transfer) if wide else Colour()
        metadata = Metadata(colour=tags, hdr=self.track.hdr)
        frame = still.Frame(Path(self.reader.name), layout, lambda: [load()], metadata, seconds)
        frame, changed = fit(frame, self.format)
        for line in changed:
            self.note(line)

        def bands() -> Iterator[NDArray[Any]]:
            yield from frame.bands()

        return still.Page(frame.layout, bands(), frame.metadata, seconds)

    def _save(self, path: Path, pages: list[still.Page]) -> None:
        options = self.options
        write_still(
            path,
            pages,
            quality=options.quality,
            overwrite=options.overwrite,
            threads=options.threads,
            original=self.reader.path,
        )


class NumberedFrames(_Writer):
    """The files gather in a hidden folder, and take their names only when all are written."""

    def __init__(self, reader: Reader, target: Path, options: Options, note: Note, stack: ExitStack) -> None:
        super().__init__(reader, target, options, note)
        self.count = 0
        self._check(1)
        if not target.parent.exists():
            target.parent.mkdir(parents=True)
            stack.callback(self._remove_empty_folder)
        self.folder = stack.enter_context(temporary_folder(target.parent))

    def _remove_empty_folder(self) -> None:
        with suppress(OSError):
            self.target.parent.rmdir()

    def _check(self, number: int) -> Path:
        path = self.target.with_name(FRAME_NUMBER.sub(lambda found: found[0] % number, self.target.name))
        check_target(path, self.reader.path, self.options.overwrite)
        return path

    def write(self, picture: Picture) -> None:
        self.count += 1
        pixels = self._pixels(picture)
        page = self._page(still.Layout.of(pixels), lambda: pixels, Fraction(0))
        self._save(self.folder / self._check(self.count).name, [page])

    def finish(self) -> None:
        for path in [self._check(number + 1) for number in range(self.count)]:
            (self.folder / path.name).replace(path)


class Animation(_Writer):
    """Its writers need the number of frames and their times first, so the frames wait in a temporary file."""

    def __init__(self, reader: Reader, target: Path, options: Options, note: Note, stack: ExitStack) -> None:
        super().__init__(reader, target, options, note)
        self._refuse_oversize(self.track.frames or 1)
        self.spool = stack.enter_context(TemporaryFile(prefix="picosr-"))  # noqa: SIM115
        self.layout = still.Layout(self.track.size, 3)
        self.starts: list[Fraction] = []
        self.end = Fraction(0)

    def _refuse_oversize(self, frames: int) -> None:
        subject = f"{self.reader.name}: as {self.format.name}, it would have"
        refuse_oversize(subject, frames * prod(self.track.size), self.options.max_pixels)

    def write(self, picture: Picture) -> None:
        start = picture.pts * self.track.time_base
        self.end = start + picture.duration * self.track.time_base
        if self.format is GIF and self.starts and start - self.starts[-1] < _SHORTEST_GIF_FRAME:
            self.note("GIF plays at most 50 frames a second, so some are left out")
            return
        self._refuse_oversize(len(self.starts) + 1)
        pixels = self._pixels(picture)
        self.layout = still.Layout.of(pixels)
        self.starts.append(start)
        self.spool.write(pixels.data)

    def _load(self, number: int) -> NDArray[Any]:
        (width, height), layout = self.layout.size, self.layout
        self.spool.seek(number * height * layout.row_bytes)
        samples = np.frombuffer(self.spool.read(height * layout.row_bytes), f"u{layout.bits // 8}")
        return samples.reshape(height, width, layout.channels)

    def finish(self) -> None:
        stops = [*self.starts[1:], max(self.end, self.starts[-1] + _SHORTEST_GIF_FRAME)]
        pages = [
            self._page(self.layout, partial(self._load, number), stop - start)
            for number, (start, stop) in enumerate(zip(self.starts, stops, strict=True))
        ]
        self._save(self.target, pages)


def open_pictures(
    reader: Reader, target: Path, options: Options, note: Note, stack: ExitStack
) -> NumberedFrames | Animation:
    return (NumberedFrames if is_numbered(target) else Animation)(reader, target, options, note, stack)
