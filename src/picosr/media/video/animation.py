"""An animated GIF, WebP or PNG as a video track."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from picosr.errors import UsageError
from picosr.media.description import FULL, RGB, Colour
from picosr.media.formats import GIF
from picosr.media.outcome import Note
from picosr.media.still.fit import fit
from picosr.media.still.read import open_still
from picosr.media.video.track import Picture, Track
from picosr.pipeline.planes import PixelFormat

_TICK = Fraction(1, 1000)
# Browsers show a frame that claims a hundredth of a second or less for a tenth, and files rely on it.
_TOO_SHORT, _INSTEAD = Fraction(1, 100), Fraction(1, 10)


def read_animation(path: Path, max_pixels: int, note: Note) -> tuple[Track, Iterator[Picture]]:
    still = open_still(path, max_pixels)
    if still.plays is None and still.format is not GIF:
        raise UsageError(f"{path}: is a still image, and only an animation becomes video; write png or jpg")
    lengths = [frame.seconds if frame.seconds > _TOO_SHORT else _INSTEAD for frame in still.frames]
    times = [round(time / _TICK) for time in accumulate(lengths, initial=Fraction(0))]
    first, changed = fit(still.frames[0], GIF)  # which is 8 bits of sRGB, with alpha
    if changed:
        note("it is converted to 8-bit sRGB, and its metadata is left out")
    alpha = first.layout.alpha

    def pictures() -> Iterator[Picture]:
        for frame, (start, stop) in zip(still.frames, pairwise(times), strict=True):
            pixels = np.concatenate(list(fit(frame, GIF)[0].bands()))
            channels = ([1, 2, 0] if first.layout.colours == 3 else [0, 0, 0]) + [-1] * alpha
            yield Picture(0, [pixels[..., channel] for channel in channels], start, stop - start)
        for line in still.notes:
            note(line)

    track = Track(
        size=first.layout.size,
        layout=PixelFormat("gbr", alpha=alpha),
        colour=Colour(FULL, RGB),
        aspect=Fraction(1),
        rate=1 / min(lengths),
        time_base=_TICK,
        frames=len(lengths),
    )
    return track, pictures()
