"""Feature maps as in AdderSR's Figures 2 and 3: a row for each layer, and the models side by side."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from picosr.errors import UsageError
from picosr.models.adder.model import AdderModel
from picosr.models.model import Model, Pixels

_TILE, _GAP, _LINE, _LABEL = 128, 6, 22, 96
_NOTE = "Each map is stretched from its own least to its greatest value."


def _fitted(pixels: Pixels) -> Image.Image:
    return ImageOps.pad(
        Image.fromarray(pixels).convert("RGB"), (_TILE, _TILE), Image.Resampling.NEAREST, "white"
    )


def _stretched(plane: NDArray[np.float32]) -> Image.Image:
    span = max(float(np.ptp(plane)), 1e-6)
    return _fitted(np.rint((plane - plane.min()) * (255 / span)).astype(np.uint8))


def _rows(model: Model, picture: Pixels, channels: int) -> list[list[Image.Image]]:
    """For each layer, the mean of its maps and then those that vary most."""
    if not isinstance(model, AdderModel):
        raise UsageError(f"{model.name} has no feature maps to draw; give an adder network or its baseline")
    rows = []
    for maps in model.features(np.atleast_3d(picture)):
        busiest = np.argsort(-maps.std((0, 1)), kind="stable")[: channels if maps.shape[2] > 1 else 0]
        rows.append([_stretched(maps.mean(2)), *(_stretched(maps[..., c]) for c in busiest)])
    return rows


def draw_features(title: str, picture: Pixels, models: Sequence[Model], channels: int) -> Image.Image:
    font, step = ImageFont.load_default(16), _TILE + _GAP
    blocks = [_rows(model, picture, channels) for model in models]
    names = [f"{model.name} at x{model.scale}" for model in models]
    legend = "mean" + (", then the maps that vary most" if channels else "")
    width = max((1 + channels) * step, *(int(font.getlength(text)) for text in (*names, legend))) + 3 * _GAP
    depth, top = max(map(len, blocks)), 3 * _GAP + step + 2 * _LINE
    heading = _LABEL + step + 3 * _GAP + int(max(map(font.getlength, (title, _NOTE))))
    sheet = Image.new("RGB", (max(heading, _LABEL + len(blocks) * width), top + depth * step + _GAP), "white")

    draw = ImageDraw.Draw(sheet)
    sheet.paste(_fitted(picture), (_LABEL, 2 * _GAP))
    draw.text((2 * _GAP, 2 * _GAP + _TILE // 2), "input", "black", font, "lm")
    draw.text((_LABEL + step + _GAP, 2 * _GAP), f"{title}\n{_NOTE}", "black", font)
    for layer in range(depth):
        draw.text((2 * _GAP, top + layer * step + _TILE // 2), f"layer {layer + 1}", "black", font, "lm")
    for index, (name, rows) in enumerate(zip(names, blocks, strict=True)):
        left = _LABEL + index * width
        draw.text((left, top - 2 * _LINE), f"{name}\n{legend}", "black", font)
        for layer, row in enumerate(rows):
            for place, tile in enumerate(row):
                sheet.paste(tile, (left + place * step, top + layer * step))
    return sheet
