"""Clip art from SVG files, at any size, turn and colour."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyvips
from numpy.random import Generator
from PIL import Image

from picosr.data.drawn.canvas import SIZE, any_colour, finished, oversampling, rendered


def collage(files: Sequence[Path], rng: Generator) -> Image.Image:
    """A part of one large drawing, or up to nine small ones, on a flat colour."""
    side, across = SIZE * oversampling(rng), int(rng.choice([1, 1, 2, 2, 3]))
    canvas = Image.new("RGBA", (side, side), (255,) * 3 if rng.random() < 0.25 else any_colour(rng))
    for place in range(across**2):
        wanted = int(side / across * rng.uniform(0.9, 1.8 if across == 1 else 1.3))
        with suppress(pyvips.Error):  # Large collections hold a few files that are not valid SVG.
            drawing = rendered(files[int(rng.integers(len(files)))].read_bytes(), wanted)
            if side > SIZE and rng.random() < 0.4:  # Turning blurs a little, which the shrinking hides.
                drawing = drawing.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC, expand=True)
            left, top = (
                int((index + 0.5) * side / across - length / 2)
                for index, length in zip(divmod(place, across), drawing.size, strict=True)
            )
            canvas.paste(drawing, (left, top), drawing)
    channels = finished(canvas, rng).split()
    return Image.merge("RGB", [channels[i] for i in (rng.permutation(3) if rng.random() < 0.5 else range(3))])
