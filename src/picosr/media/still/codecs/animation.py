"""Frames for an animation, whose decoder gives its pictures one after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from picosr.media.still.frame import Frame, Layout, in_bands
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import full_scale
from picosr.pipeline.steps import Array


def animation(
    path: Path, pictures: Callable[[], Iterator[Array]], seconds: Sequence[Fraction], metadata: Metadata
) -> list[Frame]:
    """Frames for `pictures`, which have alpha. A first reading finds whether any pixel is transparent."""
    alpha = False
    for picture in pictures():
        alpha = alpha or bool(picture[..., -1].min() < full_scale(picture.dtype))
    layout = replace(Layout.of(picture), alpha=alpha)
    numbered, current = enumerate(pictures()), (len(seconds) - 1, picture)

    def read(index: int) -> Iterator[Array]:
        nonlocal numbered, current
        if index < current[0]:
            numbered = enumerate(pictures())
        if index != current[0]:
            current = next(pair for pair in numbered if pair[0] == index)
        return in_bands(current[1][..., : layout.channels])

    frames = (Frame.stored(path, layout, partial(read, index), metadata) for index in range(len(seconds)))
    return [replace(frame, seconds=time) for frame, time in zip(frames, seconds, strict=True)]
