"""Making a model's input from ground truth."""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picosr.errors import InputError, UsageError
from picosr.models.model import Pixels
from picosr.pipeline.resample import resample

YCBCR = (
    np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]]) / 255
).astype(np.float32)
"""From RGB to BT.601's studio range, before 16, 128 and 128 are added."""


def crop_to_multiple(image: ArrayLike, scale: int) -> NDArray[Any]:
    """Drop the last rows and columns, so that `scale` divides both sides."""
    if not isinstance(scale, int | np.integer) or scale < 1:
        raise UsageError(f"scale must be a whole number of at least 1, not {scale!r}")
    image = np.asarray(image)
    if image.ndim not in (2, 3):
        raise InputError(f"expected an H x W or H x W x C array, not one of shape {image.shape}")
    height, width = image.shape[:2]
    if min(height, width) < scale:
        raise InputError(f"a {width}x{height} image is too small to shrink by {scale}")
    return image[: height - height % scale, : width - width % scale]


def shrink(image: ArrayLike, scale: int, filter: str = "bicubic") -> NDArray[Any]:
    """Crop to a multiple of `scale` and shrink by it, as MATLAB's `imresize` does.

    `image` is H x W or H x W x C, of uint8, uint16 or float32. Like MATLAB, this shrinks the height first and
    rounds whole-number types after each pass.
    """
    image = crop_to_multiple(image, scale)
    height, width = image.shape[:2]
    low = resample(image, (width, height // scale), filter, threads=1)
    return resample(low, (width // scale, height // scale), filter, threads=1)


def encode(image: Pixels, format: str, quality: int) -> bytes:
    """A grey or RGB image as a "jpeg" file, with libjpeg's tables and 4:2:0 chroma, or a "webp" one."""
    from PIL import Image

    file = BytesIO()
    Image.fromarray(image).save(file, format, quality=quality, subsampling="4:2:0")
    return file.getvalue()


def compress(image: Pixels, quality: int, format: str = "jpeg") -> Pixels:
    """The image after a trip through such a file."""
    from PIL import Image

    return np.asarray(
        Image.open(BytesIO(encode(image, format, quality))).convert("RGB" if image.ndim == 3 else "L")
    )
