"""Training images that need no data: dead leaves, text, line art and facades."""

import string
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from picosr.models.model import Pixels

SIZE = 320
_CANVAS = 3 * SIZE  # shapes are drawn larger and shrunk, which gives them soft edges

Colour = tuple[int, ...]


def _colour(rng: Generator, grey: float | None = None, saturation: float = 25) -> Colour:
    level = rng.uniform(0, 255) if grey is None else grey
    return tuple(int(min(max(level + tint, 0), 255)) for tint in rng.normal(0, saturation, 3))


def _paper_and_ink(rng: Generator) -> tuple[Colour, Colour]:
    saturation = rng.choice([0, 10, 45])
    light, dark = (_colour(rng, grey, saturation) for grey in (rng.uniform(190, 285), rng.uniform(-30, 90)))
    return (light, dark) if rng.random() < 0.7 else (dark, light)


def _photograph(canvas: Image.Image, rng: Generator) -> Image.Image:
    """Shrink a canvas as a camera would: with some blur, shading and grain."""
    picture = canvas.resize((SIZE, SIZE), Image.Resampling.BICUBIC)
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.7))), np.float32)
    for cells, strength in ((4, 14), (24, 6), (SIZE // 3, 3), (SIZE, 2)):
        noise = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
        smooth = np.asarray(noise.resize((SIZE, SIZE), Image.Resampling.BICUBIC))
        pixels += smooth[..., None] * np.float32(strength * rng.random())
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))


def dead_leaves(rng: Generator) -> Image.Image:
    """Shapes that hide one another, with the power law of sizes that natural scenes have."""
    canvas = Image.new("RGB", (_CANVAS, _CANVAS), _colour(rng))
    draw = ImageDraw.Draw(canvas)
    mean, contrast, smallest = rng.uniform(80, 170), rng.uniform(25, 75), rng.uniform(7, 22)
    for _ in range(int(140_000 / smallest**2) + 150):
        radius = min(smallest / np.sqrt(1 - rng.random()), _CANVAS / 4)
        x, y = rng.uniform(0, _CANVAS, 2)
        fill = _colour(rng, rng.normal(mean, contrast))
        if rng.random() < 0.5:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill)
        else:
            draw.polygon((rng.normal(0, 1.5 * radius, (3, 2)) + np.array([x, y])).ravel().tolist(), fill)
    return _photograph(canvas, rng)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def text(rng: Generator) -> Image.Image:
    """Lines of letters with rules and boxes, as on a screen or, turned a little, as on a scanned page."""
    paper, ink = _paper_and_ink(rng)
    canvas = Image.new("RGB", (SIZE, SIZE), paper)
    draw = ImageDraw.Draw(canvas)
    letters = list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + ".,;:()-" + " " * 20)
    y = 0
    while y < SIZE:
        size = int(rng.choice([12, 14, 16, 18, 22, 26, 32, 44]))
        if rng.random() < 0.3:
            left, right = sorted(rng.integers(-40, SIZE + 40, 2).tolist())
            fill = _colour(rng, float(np.mean(paper)), 30)
            draw.rounded_rectangle((left, y, right + 20, y + size + 4), int(rng.integers(6)), fill, ink)
        line = "".join(rng.choice(letters, 2 * SIZE // size))
        bold = int(size > 20 and rng.random() < 0.4)
        draw.text((rng.uniform(-8, 8), y), line, ink, _font(size), stroke_width=bold)
        y += int(size * rng.uniform(1.1, 1.5))
    if rng.random() < 0.6:
        return canvas
    large = canvas.resize((2 * SIZE, 2 * SIZE), Image.Resampling.LANCZOS)
    return _photograph(large.rotate(rng.normal(0, 8), Image.Resampling.BICUBIC, fillcolor=paper), rng)


def line_art(rng: Generator) -> Image.Image:
    """Outlined flat shapes, pen strokes and hatching."""
    paper, ink = _paper_and_ink(rng)
    canvas = Image.new("RGB", (_CANVAS, _CANVAS), paper)
    draw = ImageDraw.Draw(canvas)
    t = np.linspace(0, 1, 24)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    for _ in range(rng.integers(40, 110)):
        curve = bezier @ (rng.uniform(0, _CANVAS, 2) + rng.normal(0, rng.uniform(20, 200), (4, 2)))
        kind, width = rng.random(), int(rng.choice([3, 4, 5, 6, 8, 12]))
        if kind < 0.35:
            draw.polygon(curve.ravel().tolist(), _colour(rng, saturation=45))
        gap = rng.normal(0, 3 * width, 2)
        for repeat in range(rng.integers(3, 9) if kind > 0.85 else 1):
            draw.line((curve + repeat * gap).ravel().tolist(), ink, width, joint="curve")
    if rng.random() < 0.5:
        return _photograph(canvas, rng)
    return canvas.resize((SIZE, SIZE), Image.Resampling.BICUBIC)


def facades(rng: Generator) -> Image.Image:
    """Grids of panes and runs of bars, seen in perspective."""
    canvas = Image.new("RGB", (_CANVAS, _CANVAS), _colour(rng))
    draw = ImageDraw.Draw(canvas)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    for _ in range(rng.integers(5, 10)):
        turn = rng.normal(0, rng.choice([0.03, 0.3, 1.0]))
        axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        axes = (axes + rng.normal(0, 0.12, (2, 2))) * rng.uniform(300, 700, (2, 1))
        counts = rng.permutation([rng.integers(5, 26), rng.choice([1, 1, 3, 6, 10, 16])])
        cells = np.indices(tuple(counts)).reshape(2, -1).T[:, None]
        shapes = np.concatenate([corners[None], (cells + corners * rng.uniform(0.4, 0.9, 2)) / counts]) - 0.5
        depth = 1 + shapes @ rng.uniform(-0.5, 0.5, (2, 1))
        wall, *panes = (shapes @ axes / depth + rng.uniform(0, _CANVAS, 2)).reshape(-1, 8).tolist()
        draw.polygon(wall, _colour(rng))
        glass, spread = np.array(_colour(rng)), rng.uniform(0, 25)
        for pane in panes:
            draw.polygon(pane, tuple((glass + rng.normal(0, spread)).clip(0, 255).astype(int).tolist()))
    return _photograph(canvas, rng)


_KINDS: tuple[Callable[[Generator], Image.Image], ...] = (
    dead_leaves,
    line_art,
    facades,
    text,
    line_art,
    facades,
)


def synthetic_images(count: int, seed: int) -> list[Pixels]:
    """`count` RGB images of `SIZE` pixels a side, the kinds in turn."""
    return [np.asarray(_KINDS[i % len(_KINDS)](np.random.default_rng([seed, i]))) for i in range(count)]
