"""Pages of text, in the fonts of any font files."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from picosr.data.drawn.canvas import SIZE, any_colour, finished

_KANA, _KANJI = (0x3041, 0x3094), (0x4E00, 0x9FA0)


@cache
def _prose() -> str:
    """Python's own help is English that is on every machine, so letters come in their usual company."""
    return re.sub(r"[^!-~]+|[-=*+|]{3,}", " ", " ".join(topics.values()))


def _line(font: ImageFont.FreeTypeFont, length: int, rng: Generator) -> str:
    if font.getmask("\u3042").size != font.getmask("\U0010fffd").size and rng.random() < 0.8:  # It has kana.
        return "".join(chr(rng.integers(*(_KANA, _KANJI)[rng.random() < 0.35])) for _ in range(length))
    start, choice = rng.integers(len(_prose()) - length), rng.random()
    text = _prose()[start : start + length]
    if choice < 0.12:
        return "".join(str(rng.integers(10)) if rng.random() < 0.6 and c != " " else c for c in text)
    return text.upper() if choice < 0.22 else text.title() if choice < 0.35 else text


def page(fonts: Sequence[Path], rng: Generator) -> Image.Image:
    """Half of the pages are hinted at their own size, as on a screen. The others are as if printed."""
    times = int(rng.choice([1, 3]))
    side, plain = SIZE * times, rng.random() < 0.55
    paper = (255,) * 3 if plain else any_colour(rng)
    canvas = Image.new("RGB", (side, side), paper)
    draw, top = ImageDraw.Draw(canvas), -int(rng.integers(10))
    while top < side:
        size, lines = times * 12 * 4 ** rng.random(), int(rng.integers(1, 6))
        font = ImageFont.truetype(
            fonts[int(rng.integers(len(fonts)))], size, layout_engine=ImageFont.Layout.BASIC
        )
        pitch, ground = int(size * rng.uniform(1.1, 1.5)), paper
        if rng.random() < 0.2:
            box = (int(rng.integers(-side // 4, side // 8)), top, side, top + lines * pitch)
            draw.rounded_rectangle(
                box, times * int(rng.integers(8)), ground := any_colour(rng), any_colour(rng)
            )
        ink = (int(rng.integers(40)),) * 3 if plain and ground is paper and rng.random() < 0.8 else ground
        while abs(sum(ink) - sum(ground)) < 170:
            ink = any_colour(rng)
        for _ in range(lines):
            draw.text((rng.uniform(-size, 0), top), _line(font, int(2.5 * side / size), rng), ink, font)
            top += pitch
    if times > 1 and rng.random() < 0.2:
        canvas = canvas.rotate(rng.normal(0, 6), Image.Resampling.BICUBIC, fillcolor=paper)
    return finished(canvas, rng)
