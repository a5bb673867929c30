"""What has to be known of a whole picture before its first band is enlarged: its levels and its sample."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from picosr.media.orientation import directions, turned
from picosr.media.still.frame import Frame
from picosr.models.source import sample_places
from picosr.pipeline.depth import Levels
from picosr.pipeline.sample import Gatherer
from picosr.pipeline.steps import Array, Samples

HELD_BYTES = 40 << 20
"""A picture that streams is kept in memory up to this size, and is decoded a second time past it."""


def held(frame: Frame) -> Frame:
    """`frame`, decoded once and for all."""
    bands = list(frame.stored_bands())
    return replace(frame, read=lambda: bands, multiscan=False)


def survey(frame: Frame, stored: Iterable[Array]) -> tuple[Samples, Array]:
    """What the numbers of `frame` mean, and the tiles of the upright picture, from its `stored` bands."""
    (width, height), orientation = frame.layout.size, frame.metadata.orientation
    # These are the places in the stored picture that turning brings to those of the sample.
    rows, columns = (
        sample_places(side) if direction > 0 else side - 1 - sample_places(side)[::-1]
        for side, direction in zip((height, width), directions(orientation), strict=True)
    )
    gatherer = Gatherer(columns, rows) if orientation > 4 else Gatherer(rows, columns)
    bands, levels = gatherer.passing(stored), None
    if frame.layout.bits == 8:
        deque(bands, 0)
    else:
        levels = Levels.spanning(bands, frame.layout.alpha, f"{frame.path}: the image")
    samples = Samples(frame.layout.alpha, levels)
    return samples, turned(gatherer.sample, orientation)
