"""The planes of a frame of video."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from picosr.pipeline.depth import Levels
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Samples

Plane = NDArray[Any]

_STEPS = {"444": (1, 1), "422": (2, 1), "420": (2, 2), "440": (1, 2), "411": (4, 1), "410": (4, 4)}


@dataclass(frozen=True)
class PixelFormat:
    """A planar pixel format. The planes are Y, Cb, Cr, or G, B, R, or grey alone, and then any alpha."""

    kind: Literal["yuv", "gbr", "gray"]
    bits: int = 8
    step: tuple[int, int] = (1, 1)
    """Luma samples for each chroma sample, across and down."""
    alpha: bool = False

    @staticmethod
    def parse(name: str) -> "PixelFormat | None":
        """One of FFmpeg's pixel formats, if it is planar and little-endian."""
        match = re.fullmatch(r"(?:yuvj?(a?)(4\d\d)p|(gbr)(a?)p|gray)(?:(9|1[0246])le)?", name)
        if not match:
            return None
        kind: Literal["yuv", "gbr", "gray"] = "yuv" if match[2] else "gbr" if match[3] else "gray"
        return PixelFormat(kind, int(match[5] or 8), _STEPS[match[2] or "444"], bool(match[1] or match[4]))

    @property
    def sampling(self) -> str:
        return next(name for name, step in _STEPS.items() if step == self.step)

    @property
    def name(self) -> str:
        alpha = "a" * self.alpha
        stem = {"yuv": f"yuv{alpha}{self.sampling}p", "gbr": f"gbr{alpha}p", "gray": "gray"}[self.kind]
        return stem if self.bits == 8 else f"{stem}{self.bits}le"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("u1" if self.bits == 8 else "<u2")

    @property
    def samples(self) -> Samples:
        return Samples(self.alpha, Levels(0, (1 << self.bits) - 1) if self.bits > 8 else None)

    def shapes(self, size: Size) -> list[tuple[int, int]]:
        """The rows and columns of each plane."""
        whole = size[1], size[0]
        chroma = -(-size[1] // self.step[1]), -(-size[0] // self.step[0])
        return [whole] + [chroma] * (0 if self.kind == "gray" else 2) + [whole] * self.alpha
