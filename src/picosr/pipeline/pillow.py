"""PIL images to arrays and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from picosr.errors import InputError

_KEPT_MODES = ("L", "LA", "RGB", "RGBA", "CMYK", "I;16", "I;16L", "I;16B", "I", "F")
_PLAIN_MODES = {"1": "L", "La": "LA"}
_KEPT_INFO = ("icc_profile", "gamma", "chromaticity", "srgb")


def plain_mode(image: Image.Image) -> Image.Image:
    """`image` in a mode whose values can be blended: no palette, and no colour that stands for clear."""
    mode = _PLAIN_MODES.get(image.mode, image.mode if image.mode in _KEPT_MODES else "RGB")
    if mode in ("L", "RGB") and image.has_transparency_data:
        mode += "A"
    return image if mode == image.mode else image.convert(mode)


def _upright(image: Image.Image) -> Image.Image:
    """The current frame of `image` in a plain mode, turned upright as its EXIF says."""
    if not image.width or not image.height:
        raise InputError(f"the image is empty: its size is {image.size}")
    turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return plain_mode(ImageOps.exif_transpose(image) if turned else image)


def _array(plain: Image.Image) -> tuple[NDArray[Any], bool]:
    array = np.asarray(plain)
    if plain.mode == "I":  # how Pillow opens a 16-bit PGM
        if array.min() < 0 or array.max() > 65535:
            raise InputError("an image of mode I must hold 0 to 65535; convert it to mode F")
        array = array.astype(np.uint16)
    return array, plain.mode.endswith("A")


def as_array(image: Image.Image) -> tuple[NDArray[Any], bool]:
    """The upright pixels, and whether their last channel is alpha."""
    return _array(_upright(image))


def through_array(image: Image.Image, enlarge: Callable[[NDArray[Any], bool], NDArray[Any]]) -> Image.Image:
    """Apply `enlarge` to what `as_array` gives."""
    plain = _upright(image)
    enlarged = enlarge(*_array(plain))
    pixels = np.ascontiguousarray(enlarged, np.int32 if plain.mode == "I" else None)
    out = Image.frombytes(plain.mode, enlarged.shape[1::-1], pixels.data)
    out.info.update({key: image.info[key] for key in _KEPT_INFO if key in image.info})
    if dpi := image.info.get("dpi"):
        across, down = dpi if plain.size == image.size else dpi[::-1]
        out.info["dpi"] = (float(across) * out.width / plain.width, float(down) * out.height / plain.height)
    return out
