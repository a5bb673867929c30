"""One frame of a comparison that plays: the panels in a grid, each under its name."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from picosr.models.model import Pixels
from picosr.report.comparison import Panel

_GAP = 4
_LEAST_SIDE = 256  # a smaller crop is magnified by repeating pixels, as on a sheet


def draw_grid(panels: Sequence[Panel]) -> Pixels:
    """H x W x 3, with even sides, so that no encoder has to resample it."""
    height, width = panels[0].pixels.shape[:2]
    zoom = max(1, round(_LEAST_SIDE / max(height, width)))
    height, width = height * zoom, width * zoom
    text = max(14, height // 60 * 2)
    columns = len(panels) if len(panels) < 4 else math.ceil(math.sqrt(len(panels)))
    cell = width + width % 2 + _GAP, height + height % 2 + text + 2 * _GAP
    grid = Image.new("RGB", (columns * cell[0] - _GAP, math.ceil(len(panels) / columns) * cell[1]))
    draw, font = ImageDraw.Draw(grid), ImageFont.load_default(text)
    for index, panel in enumerate(panels):
        left, top = index % columns * cell[0], index // columns * cell[1]
        tile = Image.fromarray(panel.pixels).resize((width, height), Image.Resampling.NEAREST)
        grid.paste(tile, (left, top + text + 2 * _GAP))
        draw.text((left + width // 2, top + _GAP + text // 2), panel.label, "white", font, "mm")
    return np.asarray(grid)
