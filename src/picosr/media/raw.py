"""`picosr.develop`. Its imports wait, to keep `import picosr` light."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.media.formats import MAX_PIXELS
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import thread_count
from picosr.pipeline.demosaic import resolve_demosaicer


def develop(
    source: str | PathLike[str],
    scale: float | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    upscale_model: ModelLike | None = None,
    denoise: float = 1,
    exposure: float = 0,
    gains: Sequence[float] | Literal["auto"] | None = None,
    black_level: int | Sequence[int] | None = None,
    white_level: int | None = None,
    linear: bool = False,
    deep: bool = False,
    pattern: str | None = None,
    raw_size: tuple[int, int] | None = None,
    bits: int | None = None,
    byte_order: Literal["little", "big"] = "little",
    packed: bool = False,
    max_pixels: int = MAX_PIXELS,
) -> NDArray[Any]:
    """Develop a camera's raw file, a sensor dump or a stored mosaic into an upright H x W x 3 picture.

    It is uint8 sRGB or, with `deep` or `linear`, uint16. The arguments are the options of `picosr demosaic`.
    """
    from picosr.media.sensor.convert import developed_pixels
    from picosr.media.sensor.settings import Settings, dump_layout

    if byte_order not in ("little", "big"):
        raise UsageError(f"byte_order is 'little' or 'big', not {byte_order!r}")
    settings = Settings(
        model=resolve_demosaicer(model),
        pattern=pattern and pattern.upper(),
        dump=dump_layout(raw_size, bits, byte_order == "big", packed),
        bits=bits,
        blacks=None if black_level is None else tuple(np.atleast_1d(black_level).tolist()),
        white=white_level,
        gains=gains if gains is None or isinstance(gains, str) else tuple(gains),
        develop=True,
        rendering="linear" if linear else "srgb16" if deep else "srgb",
        exposure=exposure,
        denoise=denoise,
        scale=scale,
        upscaler=upscale_model,
        max_pixels=max_pixels,
    )
    return developed_pixels(
        Path(source), settings, thread_count(threads), logging.getLogger("picosr").warning
    )
