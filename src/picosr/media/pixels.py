"""A still image as plain 8-bit pixels, for training, scoring and comparing."""

from pathlib import Path

import numpy as np

from picosr.errors import InputError
from picosr.models.model import Pixels


def read_pixels(path: Path | str) -> Pixels:
    """The first frame, upright and laid on white, as H x W if it is grey and H x W x 3 if not."""
    import pyvips
    from PIL import Image

    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    data = path.read_bytes()
    if not data:
        raise InputError(f"{path}: the file is empty")
    try:
        if data[:2] == b"BM" or data[:1] == b"P":
            pixels = np.asarray(Image.open(path).convert("RGB"))
            return pixels
        image = pyvips.Image.new_from_buffer(data, "", fail_on="truncated").autorot()
        image = image.colourspace("b-w" if image.bands < 3 else "srgb")
        if image.hasalpha():
            image = image.flatten(background=255)
        return np.asarray(image.numpy(), np.uint8).reshape(image.height, image.width, -1)[
            ..., 0 if image.bands == 1 else slice(None)
        ]
    except (pyvips.Error, OSError) as error:
        raise InputError(f"{path}: damaged, cut short or not an image") from error
