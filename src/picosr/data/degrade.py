"""Making a model's input from ground truth."""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picosr.errors import InputError, UsageError
from picosr.models.model import Pixels
from picosr.pipeline.resample import resample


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


def compress(image: Pixels, quality: int) -> Pixels:
    """An H x W or H x W x 3 image after a trip through JPEG, with libjpeg's tables and 4:2:0 chroma."""
    from PIL import Image

    file = BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality, subsampling="4:2:0")
    return np.asarray(Image.open(file))
