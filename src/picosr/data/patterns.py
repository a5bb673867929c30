"""Clean pictures that look damaged: maps, textures, dither, dot screens, stars, test charts and cells.

An estimator that has seen only photos and drawings takes them for noisy, blurred or compressed.
"""

from collections.abc import Callable
from math import exp, log, pi

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from picosr.data.sources.optics import filtered, rounded
from picosr.models.model import Pixels

Plane = NDArray[np.floating]


def _between(low: float, high: float, rng: Generator) -> float:
    """Each octave is as likely as another."""
    return exp(rng.uniform(log(low), log(high)))


def _axes(side: int, rng: Generator) -> tuple[Plane, Plane]:
    """Each pixel's place along two axes, which may be turned, from a centre that may be anywhere."""
    y, x = np.indices((side, side), np.float32) - side * rng.choice([0.5, rng.random()], (2, 1, 1))
    turn = rng.choice([0, pi / 4, rng.uniform(0, pi)])
    return y * np.cos(turn) + x * np.sin(turn), x * np.cos(turn) - y * np.sin(turn)


def _octaves(side: int, finest: float, rng: Generator) -> Plane:
    """Value noise, as in generated clouds and terrain: enlarged random grids, down to `finest` pixels."""
    total, count, gain = np.zeros((side, side)), max(2, round(side / finest)), 1.0
    filter = rng.choice(
        [Image.Resampling.BICUBIC] * 3 + [Image.Resampling.LANCZOS, Image.Resampling.BILINEAR]
    )
    growth = rng.uniform(1.3, 2.6)
    while count >= 2:
        grid = Image.fromarray(rng.standard_normal((count, count), np.float32))
        total += gain * np.asarray(grid.resize((side, side), filter))
        count, gain = count // 2, gain * growth
    return total


def _field(side: int, finest: float, rng: Generator) -> Plane:
    """A random field of sigma 1, blurred by `finest` pixels. It may be fractal, or drawn out one way."""
    field = (
        _octaves(side, max(1, 2 * finest), rng) if rng.random() < 0.25 else _filtered_noise(side, finest, rng)
    )
    return (field - float(field.mean())) / (float(field.std()) + 1e-9)


def _filtered_noise(side: int, finest: float, rng: Generator) -> Plane:
    down, across = np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)
    turn, stretch = rng.choice([0, rng.uniform(0, pi)]), _between(1, 12, rng) if rng.random() < 0.25 else 1
    along = stretch * (down * np.cos(turn) + across * np.sin(turn))
    squares = along**2 + (across * np.cos(turn) - down * np.sin(turn)) ** 2
    slope = rng.uniform(0.15, 0.9) if rng.random() < 0.35 else 0
    gains = np.exp(-2 * (pi * finest) ** 2 * squares) / (squares + 1 / side**2) ** slope
    return np.fft.irfft2(np.fft.rfft2(rng.standard_normal((side, side))) * gains, (side, side))


def _waves(side: int, shortest: float, rng: Generator) -> Plane:
    total = np.zeros((side, side))
    for _ in range(rng.integers(1, 5)):
        y, x = _axes(side, rng)
        down, across = (2 * pi / _between(shortest, 12 * shortest, rng) for _ in range(2))
        total += rng.uniform(0.3, 1) * np.sin(down * y) * np.cos(across * x * (rng.random() < 0.5))
    return total


def _spanned(plane: Plane) -> Plane:
    spanned: Plane = (plane - plane.min()) / (np.ptp(plane) + 1e-9)
    return spanned


def _coloured(tones: Plane, rng: Generator, greys: float = 0.4) -> Pixels:
    """Tones from 0 to 1 in grey, or along a ramp through a few colours."""
    stops = rng.uniform(-40, 295, (rng.choice([2, 2, 3, 5]), 3)).clip(0, 255)
    if rng.random() < greys:
        stops = np.outer(rng.uniform((-80, 150), (100, 340)).clip(0, 255), np.ones(3))
    ramp = np.column_stack([np.interp(np.arange(1024), np.linspace(0, 1023, len(stops)), c) for c in stops.T])
    shown: Pixels = rounded(ramp)[(1023 * tones.clip(0, 1)).astype(int)]
    return shown


def heights(side: int, rng: Generator) -> Pixels:
    """A height map, a heat map or a gradient."""
    choice = rng.random()
    if choice < 0.2:
        y, x = _axes(side, rng)
        return _coloured(_spanned(np.hypot(y, x * rng.integers(2)) ** rng.uniform(0.7, 2)), rng)
    relief = _waves(side, 10, rng) if choice < 0.45 else _field(side, _between(0.7, 14, rng), rng)
    return _coloured(_spanned(np.abs(relief) if rng.random() < 0.1 else relief), rng, 0.6)


def normals(side: int, rng: Generator) -> Pixels:
    """The directions in which a bumpy surface faces."""
    relief = _field(side, _between(0.6, 6, rng), rng) if rng.random() < 0.8 else _waves(side, 5, rng)
    slopes = np.dstack([*np.gradient(np.tanh(3 * relief) if rng.random() < 0.2 else relief)][::-1])
    slopes *= _between(0.08, 1.2, rng) * rng.choice([-1, 1], 2) / (slopes.std() + 1e-9)
    facing = np.dstack([slopes, np.ones((side, side))])
    return rounded(127.5 + 127.5 * facing / np.linalg.norm(facing, axis=2, keepdims=True))


def texture(side: int, rng: Generator) -> Pixels:
    """Sand, plaster, cloth, wood or marble: one colour that is made lighter and darker."""
    choice, grain = rng.random(), _field(side, _between(0.5, 2.5, rng), rng)
    if choice < 0.25:
        bends = _between(0.5, 8, rng) * _field(side, _between(4, 25, rng), rng)
        veins = _axes(side, rng)[0] / _between(0.7, 8, rng) + bends
        grain = np.sin(veins) + max(0, rng.uniform(-0.4, 0.5)) * grain
    elif choice < 0.35:
        grain = _waves(side, 3, rng) + rng.uniform(0, 0.6) * grain
    elif choice < 0.45:
        grain = 1 - 1.6 * np.abs(_field(side, _between(1, 5, rng), rng))
    colour = (rng.uniform(60, 200) + rng.normal(0, 35, 3) * (rng.random() < 0.8)).clip(20, 235)
    tint = rng.choice([np.ones(3), colour / colour.mean(), rng.uniform(0.5, 1.2, 3)])
    return rounded(colour + _between(3, 35, rng) * grain[..., None] * tint)


def palette(side: int, rng: Generator) -> Pixels:
    """A game's texture, in a few colours."""
    count, cell = round(_between(2, 16, rng)), rng.choice([1, 1, 1, 2, 3])
    tones = rng.random((side, side)) if rng.random() < 0.6 else _spanned(_field(side, rng.uniform(0, 2), rng))
    shades = rng.uniform(30, 200, 3) * (1 + np.linspace(-1, 1, count)[:, None] * rng.uniform(0.1, 0.7))
    colours = rounded(shades + rng.normal(0, rng.choice([0, 5, 60]), (count, 3)))
    chosen = (0.999 * count * tones ** _between(0.5, 2, rng)).astype(int)
    shown: Pixels = colours[chosen.repeat(cell, 0).repeat(cell, 1)[:side, :side]]
    return shown


def _threshold_map(side: int, rng: Generator) -> Plane:
    """From 0 to 1: Bayer's ordered dither, or a printer's screen of dots or of lines."""
    if rng.random() < 0.4:
        order = np.zeros((1, 1))
        for _ in range(rng.integers(1, 4)):
            order = np.block([[4 * order, 4 * order + 2], [4 * order + 3, 4 * order + 1]])
        return np.tile((order + 0.5) / order.size, (side // len(order) + 1,) * 2)[:side, :side]
    (y, x), period = _axes(side, rng), rng.choice([float(rng.integers(2, 9)), rng.uniform(3, 12)])
    return _spanned(np.cos(2 * pi * y / period) + np.cos(2 * pi * x / period) * (rng.random() < 0.8))


def screened(side: int, rng: Generator, tones: Plane | None = None) -> Pixels:
    """A dot screen or an ordered dither of `tones`, from 0 to 1, or else of a tint or a smooth shading."""
    if tones is None:
        tones = rng.uniform(0.15, 0.85) + 0.2 * (rng.random() < 0.5) * _field(side, 12, rng)
    excess = tones - _threshold_map(side, rng)
    return _coloured(0.5 + excess * rng.choice([1e6, 1e6, rng.uniform(2, 6)]), rng, 0.75)


def dithered(picture: Pixels, rng: Generator) -> Pixels:
    """A square RGB picture as a one-bit print, or with a GIF's palette."""
    image, choice = Image.fromarray(picture), rng.random()
    if choice < 0.25:
        return screened(len(picture), rng, picture[..., 1] / 255)
    if choice < 0.45:
        return np.asarray(image.convert("1").convert("RGB"))
    if choice < 0.6:
        step = 255 / rng.integers(1, 8)
        return rounded(np.floor(picture / step + _threshold_map(len(picture), rng)[..., None]) * step)
    colours = image.quantize(round(_between(4, 64, rng)), Image.Quantize.FASTOCTREE)
    return np.asarray((image.quantize(palette=colours) if choice < 0.9 else colours).convert("RGB"))


def stars(side: int, rng: Generator) -> Pixels:
    """Points of light, as a telescope or a microscope shows them."""
    light, tint = np.zeros((side, side, 3), np.float32), rng.choice([0, 0.25])
    for sigma in _between(0.45, 1.8, rng) * rng.uniform(1, 1.8, rng.integers(1, 4)):
        points, count = np.zeros_like(light), 3 + int(side**2 * _between(3e-4, 8e-3, rng))
        peaks = _between(15, 150, rng) * (rng.pareto(1.5, (count, 1)) + rng.random((count, 1))).clip(max=30)
        points[*rng.integers(side, size=(2, count))] = peaks * rng.lognormal(0, tint, (count, 3))
        light += 2 * pi * sigma**2 * filtered(points, sigmas=(sigma, sigma), offsets=tuple(rng.random(2)))
    if rng.random() < 0.3:
        light += _spanned(_field(side, _between(3, 15, rng), rng))[..., None] ** 2 * rng.uniform(0, 90, 3)
    sky = rounded(light + rng.choice([0, rng.uniform(0, 35)]))
    return 255 - sky if rng.random() < 0.1 else sky


def rings(side: int, rng: Generator) -> Pixels:
    """A zone plate, a sweep, a Siemens star or a grating."""
    (y, x), choice = _axes(side, rng), rng.random()
    radii = np.hypot(y, x * (rng.random() < 0.75))
    if choice < 0.6:
        phase = radii**2 * _between(0.2, 2.5, rng) / radii.max()
    else:
        phase = np.arctan2(y, x) * rng.integers(8, 90) if choice < 0.75 else radii * _between(0.15, 2.8, rng)
    return _coloured(0.5 + np.cos(phase + rng.uniform(0, 6)) * rng.choice([0.5, 0.5, 0.5, 1.5]), rng, 0.8)


def cells(side: int, rng: Generator) -> Pixels:
    """A table of values, or a mosaic, with flat cells."""
    cell = rng.choice([8, 8, 16, 4, int(rng.integers(2, 25)), int(rng.integers(2, 25))])
    count = side // cell + 2
    if rng.random() < 0.4:
        table = rounded(rng.uniform(90, 160) + _between(8, 128, rng) * rng.uniform(-1, 1, (count, count, 3)))
    else:
        table = _coloured(_spanned(_field(count, rng.choice([0, rng.uniform(0, 2)]), rng)), rng, 0.25)
    picture = table.repeat(cell, 0).repeat(cell, 1)
    if cell > 5 and rng.random() < 0.15:
        picture[::cell] = picture[:, ::cell] = rng.choice([0, 255])
    return picture[:side, :side]


def regions(side: int, rng: Generator) -> Pixels:
    """A contour map, a map of classes, or paving."""
    if rng.random() < 0.35:
        places = np.indices((side, side), np.float32)[..., None] - rng.uniform(0, side, (2, 1, 1, 24))
        distances = np.square(places, dtype=np.float32).sum(0)
        shades = rng.random(24)[distances.argmin(2)]
        return _coloured(shades if rng.random() < 0.5 else _spanned(np.sqrt(distances.min(2))), rng)
    levels = _spanned(_field(side, _between(2, 14, rng), rng)) * (count := _between(3, 24, rng))
    edges = (levels % 1 * rng.uniform(3, 10)).clip(max=1) if rng.random() < 0.4 else 1
    return _coloured(np.floor(levels) / count * edges, rng, 0.25)


def lines(side: int, rng: Generator) -> Pixels:
    """A plot with its grid, a wire frame, or a bar code."""
    if rng.random() < 0.25:
        bars = rng.integers(2, size=side).repeat(rng.integers(1, 5))[:side]
        return _coloured(np.tile(bars, (side, 1)).astype(float), rng, 0.8)
    fine = int(rng.choice([1, 3]))  # The lines are drawn this much larger, and shrinking smooths them.
    size, ground = side * fine, int(rng.choice([255, 255, 0, int(rng.integers(256))]))
    pen = ImageDraw.Draw(image := Image.new("RGB", (size, size), (ground,) * 3))
    for at in range(0, size, fine * int(rng.integers(4, 40))) if rng.random() < 0.6 else ():
        for ends in (at, 0, at, size), (0, at, size, at):
            pen.line(ends, (abs(ground - 60),) * 3, fine)
    for _ in range(round(_between(1, 20, rng))):
        across = np.linspace(0, size, count := round(_between(2, side, rng)))
        down = size * (rng.random() + rng.normal(0, 0.4 / count**0.5, count).cumsum())
        colour = tuple(rng.integers(256, size=3).tolist())
        pen.line(np.column_stack([across, down]).ravel().tolist(), colour, fine * int(rng.integers(1, 3)))
    return np.asarray(image.reduce(fine))


PATTERNS: dict[str, Callable[[int, Generator], Pixels]] = {
    make.__name__: make
    for make in (heights, normals, texture, palette, screened, stars, rings, cells, regions, lines)
}
"""Each makes a square RGB picture of the side that it is given."""


def out_of_focus(picture: Pixels, rng: Generator) -> Pixels:
    """A square RGB picture that is meant to be soft: wholly, or all but a part that is in focus."""
    side, sigma = len(picture), _between(1.05, 7, rng)
    soft = filtered(picture, sigmas=(sigma, sigma))
    if rng.random() < 0.5:
        sharp = (2 * _field(side, side / 6, rng) - rng.uniform(0, 2)).clip(0, 1)[..., None]
        soft = soft + sharp * (picture - soft)
    return rounded(soft + rng.choice([0, rng.random()]) * rng.standard_normal((side, side, 1), np.float32))
