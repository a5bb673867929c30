"""A comparison as the papers print it: the picture with a marked crop, and that crop from each model."""

import math

from PIL import Image, ImageDraw, ImageFont

from picosr.report.comparison import Comparison

_TILE = 256  # a crop is magnified by a whole factor to about this size
_GAP = 16
_LINE = 22
_INK, _FAINT, _MARK = "#111111", "#555555", "#ff1e1e"


def _overview(comparison: Comparison, width: int, height: int) -> Image.Image:
    """The picture, fitted to that size, with the region outlined."""
    picture = Image.fromarray(comparison.picture)
    zoom = min(width / picture.width, height / picture.height)
    size = max(1, round(picture.width * zoom)), max(1, round(picture.height * zoom))
    overview = picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=3).convert("RGB")
    x, y, across, down = (n * zoom for n in comparison.region)
    draw = ImageDraw.Draw(overview)
    for reach, colour in (4, "white"), (3, _MARK):  # the white rim shows on a red picture
        corners = max(0, x - reach), max(0, y - reach), x + across + reach, y + down + reach
        draw.rectangle((*corners[:2], *map(min, corners[2:], (size[0] - 1, size[1] - 1))), None, colour, 3)
    return overview


def draw_sheet(comparison: Comparison) -> Image.Image:
    """Lay out the sheet. Crops are magnified by repeating pixels, so nothing is added to them."""
    font = ImageFont.load_default(16)
    panels = comparison.panels
    height, width = comparison.given.pixels.shape[:2]
    zoom = max(1, round(_TILE / max(height, width)))
    tile = width * zoom, height * zoom

    rows = 1 if len(panels) < 4 else max(2, math.ceil(len(panels) / 4))
    columns = math.ceil(len(panels) / rows)
    caption = _LINE * (2 if comparison.truth else 1) + 4
    widest = max(font.getlength(text) for panel in panels for text in (panel.label, panel.score_text))
    cell = max(tile[0], math.ceil(widest)) + _GAP, tile[1] + caption + _GAP
    tall = max(_TILE, rows * cell[1] - caption - _GAP)
    overview = _overview(comparison, round(1.5 * tall), tall)

    note = "Crop {},{},{},{}.".format(*comparison.region)
    note += " PSNR / SSIM are those of the whole picture." if comparison.truth else " No ground truth."
    left, top = overview.width + 2 * _GAP, 2 * _LINE + _GAP + 8
    heading = math.ceil(max(map(font.getlength, (comparison.title, note)))) + 2 * _GAP
    size = max(heading, left + columns * cell[0]), top + max(rows * cell[1], overview.height + _GAP)

    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)
    draw.text((_GAP, _GAP), comparison.title, _INK, font)
    draw.text((_GAP, _GAP + _LINE), note, _FAINT, font)
    sheet.paste(overview, (_GAP, top))
    for index, panel in enumerate(panels):
        middle = left + index % columns * cell[0] + (cell[0] - _GAP) // 2
        y = top + index // columns * cell[1]
        sheet.paste(
            Image.fromarray(panel.pixels).resize(tile, Image.Resampling.NEAREST), (middle - tile[0] // 2, y)
        )
        draw.text((middle, y + tile[1] + 4), panel.label, _INK, font, "ma")
        draw.text((middle, y + tile[1] + 4 + _LINE), panel.score_text, _FAINT, font, "ma")
    return sheet
