"""What every rendered drawing shares: its size, its colours, and the way from SVG to pixels."""

from colorsys import hsv_to_rgb

import pyvips
from numpy.random import Generator
from PIL import Image

SIZE = 320
Colour = tuple[int, ...]


def any_colour(rng: Generator, *, grey: bool = False) -> Colour:
    """Drawings are full of white, black and pure colours, so those are likelier than in a photo."""
    choice = rng.random()
    if choice < 0.2:
        return (255,) * 3 if choice < 0.14 else (int(rng.integers(50)),) * 3
    shares = hsv_to_rgb(rng.random(), 0 if grey else rng.random(), 1 - 0.85 * rng.random() ** 2)
    return tuple(round(255 * share) for share in shares)


def rendered(svg: bytes, side: int) -> Image.Image:
    """An SVG file as RGBA, `side` pixels along its longer side."""
    return Image.fromarray(pyvips.Image.thumbnail_buffer(svg, side).numpy()).convert("RGBA")


def oversampling(rng: Generator) -> int:
    """Half of the drawings are rendered at their own size, and half are shrunk, as artists' work is."""
    return int(rng.integers(1, 3))


def finished(canvas: Image.Image, rng: Generator) -> Image.Image:
    """A square canvas as RGB of `SIZE` pixels a side."""
    filters = Image.Resampling.BOX, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS
    return canvas.convert("RGB").resize((SIZE, SIZE), filters[rng.integers(len(filters))])
