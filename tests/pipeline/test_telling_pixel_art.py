from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import picosr


def told(image):
    return picosr.choose_model(np.asarray(image)) == "nearest"


def drawn(zoom=1):
    """Pillow draws with no anti-aliasing."""
    image = Image.new("RGBA", (32 * zoom, 32 * zoom))
    draw = ImageDraw.Draw(image)
    draw.ellipse([zoom * n for n in (2, 3, 28, 29)], "gold", "black", zoom)
    draw.polygon([zoom * n for n in (8, 10, 22, 13, 15, 24)], "red", "navy", zoom)
    return image


@pytest.mark.parametrize("mode", ["RGBA", "RGB", "LA", "L"])
@pytest.mark.parametrize(("factor", "copies"), [(1, 1), (1, 10), (3, 1), (8, 1), (2, 5)])
def test_sprites_and_sheets_are_found_but_not_once_they_are_smooth(mode, factor, copies):
    sheet = Image.fromarray(np.tile(drawn(), (copies, copies, 1))).convert(mode)
    assert told(sheet.resize((sheet.width * factor,) * 2, Image.Resampling.NEAREST))
    smooth = Image.fromarray(np.tile(drawn(8 * factor).reduce(8), (copies, copies, 1)))
    assert not told(smooth.convert(mode))


def test_other_pictures_are_not_taken_for_it():
    photo = Image.open(Path(__file__).parents[2] / "examples/cat.png").convert("RGB")
    text = Image.new("L", (300, 200), 255)
    ImageDraw.Draw(text).text(
        (2, 2), "The quick brown fox jumps over it\n" * 12, 0, ImageFont.load_default(15)
    )
    others = {
        "photo": photo,
        "tiny": photo.resize((24, 16)),
        "dark": photo.point(lambda value: value // 16),
        "dithered": photo.convert("P"),
        "few colours": photo.quantize(palette=photo.quantize(16)),
        "blocky": photo.reduce(4).resize(
            (photo.width // 4 * 4, photo.height // 4 * 4), Image.Resampling.NEAREST
        ),
        "text": text,
        "scan": text.point(lambda value: 255 * (value > 128)),
        "gradient": Image.linear_gradient("L"),
        "flat": Image.new("RGB", (40, 40), "red"),
        "clear": Image.new("RGBA", (1, 1)),
    }
    assert [name for name, image in others.items() if told(image)] == []
