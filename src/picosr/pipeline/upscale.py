"""`picosr.upscale`."""

import numpy as np

from picosr.errors import InputError
from picosr.models.catalogue import DEFAULT_MODEL, ModelLike, load_model
from picosr.models.model import Pixels
from picosr.pipeline.bands import run_model


def upscale(
    image: Pixels, scale: int = 2, model: ModelLike | None = None, threads: int | None = None
) -> Pixels:
    """Enlarge an H x W or H x W x 3 array of uint8."""
    if image.dtype != np.uint8 or not image.size or image.shape[2:] not in ((), (1,), (3,)) or image.ndim < 2:
        raise InputError(f"expected an H x W or H x W x 3 array of uint8, not {image.shape} of {image.dtype}")
    out = run_model(load_model(model or DEFAULT_MODEL, scale), np.atleast_3d(image), threads)
    return out if image.ndim == 3 else out[..., 0]
