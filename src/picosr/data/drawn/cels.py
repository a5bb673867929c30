"""Synthetic cartoons and comics: outlined shapes with flat shading, pen strokes, gradients and screentone."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from picosr.data.drawn.canvas import SIZE, Colour, any_colour, finished, oversampling, rendered
from picosr.models.model import Pixels

Points = NDArray[np.float64]


def _paint(colour: Colour, brightness: float = 1) -> str:
    return "#" + "".join(f"{min(255, round(value * brightness)):02x}" for value in colour)


def _listed(points: Points) -> str:
    return " ".join(f"{value:.2f}" for value in points.ravel())


def _outline(rng: Generator) -> str:
    """A closed path around a random centre. Some of its corners are round, and the others are spikes."""
    count, radius = int(rng.integers(3, 12)), 5 * 22 ** rng.random()
    angles = np.sort(rng.uniform(0, 2 * np.pi, count))
    radii = radius * rng.uniform(0.35, 1.3, (count, 1))
    corners = rng.uniform(0, SIZE, 2) + np.column_stack([np.cos(angles), np.sin(angles)]) * radii
    middles = (corners + np.roll(corners, -1, 0)) / 2
    spikes = rng.random(count) < rng.choice([0, 0.3, 1], p=[0.5, 0.4, 0.1])
    steps = zip(spikes, corners, middles, strict=True)
    path = "".join(f"{'L' if spike else 'Q'}{_listed(np.array(points))}" for spike, *points in steps)
    return f"M{_listed(middles[-1])}{path}Z"


def _strokes(width: float, rng: Generator) -> str:
    """One pen stroke that tapers to both ends, or several side by side, as in hair and hatching."""
    start, along = rng.uniform(0, SIZE, 2), rng.normal(0, rng.uniform(8, 70), 2)
    across = np.array([-along[1], along[0]]) / np.hypot(*along)
    bend = along / 2 + across * np.hypot(*along) * rng.normal(0, 0.25)
    gap, paths = across * (width + rng.uniform(2, 9)), []
    for repeat in range(int(rng.integers(3, 10)) if rng.random() < 0.25 else 1):
        first = start + repeat * gap + rng.normal(0, 0.6, 2)
        there, back = [first + bend + across * width, first + along], [first + bend - across * width, first]
        paths.append(f"M{_listed(first)}Q{_listed(np.array(there))}Q{_listed(np.array(back))}Z")
    return "".join(paths)


def _screentone(paper: Colour, ink: str, rng: Generator) -> Image.Image:
    """A field of dots at 45 degrees or any other angle, whose size may grow along it."""
    side, period = 2 * SIZE, 2 * rng.uniform(4, 11)
    angle = np.pi / 4 if rng.random() < 0.7 else rng.uniform(0, np.pi)
    y, x = np.ogrid[:side, :side]
    u, v = (np.float32(np.cos(a)) * x + np.float32(np.sin(a)) * y for a in (angle, angle + np.pi / 2))
    away = np.hypot(*((along / period) % 1 - 0.5 for along in (u, v)))
    radius = rng.uniform(0.15, 0.5) + (rng.random() < 0.4) * 0.3 * (y / side - 0.5)
    dots = Image.fromarray((255 * ((radius - away) * period + 0.5).clip(0, 1)).astype(np.uint8))
    return Image.composite(Image.new("RGBA", dots.size, ink), Image.new("RGBA", dots.size, paper), dots)


def cel(rng: Generator) -> Image.Image:
    grey, outlined, width = rng.random() < 0.25, rng.random() < 0.7, 0.7 * 5 ** rng.random()
    toned = rng.random() < (0.6 if grey else 0.04)
    ink = _paint(any_colour(rng, grey=grey), rng.uniform(0, 0.35))
    palette = [any_colour(rng, grey=grey) for _ in range(rng.integers(3, 12))]
    parts = [] if toned else [f'<rect width="100%" height="100%" fill="{_paint(palette[0])}"/>']
    for number in range(rng.integers(15, 40) if toned else rng.integers(25, 110)):
        colour, path = palette[rng.integers(len(palette))], _outline(rng)
        fill = _paint(colour)
        if rng.random() < 0.2:
            other = _paint(colour, rng.uniform(0.6, 1.3))
            parts.append(
                f'<linearGradient id="g{number}" x2="{rng.random():.2f}" y2="{rng.random():.2f}">'
                f'<stop stop-color="{fill}"/><stop offset="1" stop-color="{other}"/></linearGradient>'
            )
            fill = f"url(#g{number})"
        parts.append(f'<path d="{path}" fill="{fill}"/>')
        if rng.random() < 0.35:  # A shadow or a highlight covers a part of the shape.
            parts.append(
                f'<clipPath id="c{number}"><path d="{path}"/></clipPath><g clip-path="url(#c{number})">'
                f'<path d="{path}" transform="translate({_listed(rng.normal(0, 12, 2))})" '
                f'fill="{_paint(colour, rng.uniform(0.7, 1.15))}"/></g>'
            )
        if outlined and rng.random() < 0.9:
            line = ink if rng.random() < 0.8 else _paint(colour, 0.5)
            thickness = width * rng.uniform(0.7, 1.3)
            parts.append(
                f'<path d="{path}" fill="none" stroke="{line}" stroke-width="{thickness:.2f}" '
                'stroke-linejoin="round"/>'
            )
        if rng.random() < (0.8 if outlined else 0.2):
            pen = ink if outlined else _paint(palette[rng.integers(len(palette))])
            parts.append(f'<path d="{_strokes(width * rng.uniform(0.7, 2), rng)}" fill="{pen}"/>')
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {SIZE} {SIZE}">{"".join(parts)}</svg>'
    canvas = rendered(svg.encode(), SIZE * (2 if toned else oversampling(rng)))
    if toned:
        paper = (255,) * 3 if grey else palette[0]
        canvas = Image.alpha_composite(_screentone(paper, ink, rng), canvas)
    return finished(canvas, rng)


def cels(count: int, seed: int) -> list[Pixels]:
    return [np.asarray(cel(np.random.default_rng([seed, number]))) for number in range(count)]
