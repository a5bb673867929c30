"""A mosaic that is stored as a grey image."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError
from picosr.media.still.frame import Frame
from picosr.media.still.samples import full_scale


def stored_mosaic(frame: Frame) -> NDArray[Any]:
    """The samples in the file's own order, which the pattern refers to. Grey that was saved as RGB counts."""
    colours = frame.layout.colours
    pixels = np.concatenate(list(replace(frame, metadata=replace(frame.metadata, orientation=1)).bands()))
    if colours == 4 or (pixels[..., 1:colours] != pixels[..., :1]).any():
        raise InputError(f"{frame.path}: is a colour image, not a mosaic, which has one sample a pixel")
    if frame.layout.alpha and pixels[..., -1].min() < full_scale(pixels.dtype):
        raise InputError(
            f"{frame.path}: has transparent pixels, which a mosaic cannot; save it without alpha"
        )
    return np.ascontiguousarray(pixels[..., 0])


def pnm_samples(path: Path, mosaic: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """A PGM file's own samples and its maximum value. Reading stretched `mosaic` to the full range."""
    with path.open("rb") as file:
        fields = re.sub(rb"#[^\r\n]*", b" ", file.read(1 << 16)).split(maxsplit=4)
    white = 1 if fields[0] in (b"P1", b"P4") else int(fields[3])
    return np.rint(mosaic * (white / np.iinfo(mosaic.dtype).max)).astype(mosaic.dtype), white
