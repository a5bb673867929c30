"""Asking the engine which model `auto` takes for a picture."""

import numpy as np

from picosr import _native
from picosr.models.choosing import chooser
from picosr.models.model import Pixels
from picosr.pipeline.plan import Size
from picosr.pipeline.request import Request

_CLEAR = np.zeros((1, 1, 2), np.uint8)


class Chooser:
    """Names a model for each picture. The frames of a `moving` one come in order, and share one choice for as
    long as their signs hold steady."""

    def __init__(self, request: Request, *, moving: bool) -> None:
        self._hints = _native.NAMES_A_FAULT if request.pinned else 0
        self._hints |= 0 if request.measures else _native.MEASURES_NOTHING
        self._choices = _native.Choices() if moving else None

    def choose(self, sample: Pixels, tiles: Pixels | None, size: Size) -> str:
        """`sample` is what an estimator sees. `tiles` are the same as stored, for an 8-bit still.

        The whole picture may stand in for either.
        """
        if tiles is not None:
            return chooser().choose(tiles, *size, self._hints, self._choices)
        hints = self._hints | _native.VIDEO_OR_DEEP
        return chooser().choose(sample if sample.size else _CLEAR, *size, hints, self._choices)
