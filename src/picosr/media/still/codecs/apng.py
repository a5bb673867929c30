"""Reading an animated PNG. Pillow cuts 16 bits to 8, and imagecodecs gives no timing and no loop count."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np

from picosr.media.still.codecs import vips
from picosr.media.still.codecs.chunks import PNG_SIGNATURE, png_chunk, png_chunks
from picosr.media.still.samples import full_scale
from picosr.pipeline.steps import Array

_CLEAR, _RESTORE = 1, 2


@dataclass
class _Patch:
    width: int
    height: int
    left: int
    top: int
    ticks: int
    ticks_a_second: int
    disposal: int
    blended: int
    data: list[bytes] = field(default_factory=list)


def _over(above: Array, below: Array) -> Array:
    """Lay one picture on another, each with its alpha last."""
    full = full_scale(above.dtype)
    upper = above[..., -1:] / np.float32(full)
    lower = below[..., -1:] / np.float32(full) * (1 - upper)
    alpha = upper + lower
    colour = (above[..., :-1] * upper + below[..., :-1] * lower) / np.maximum(alpha, 1e-9)
    return np.rint(np.dstack([colour, alpha * full]))


class Apng:
    def __init__(self, path: Path) -> None:
        self._patches: list[_Patch] = []
        self._shared: dict[bytes, bytes] = {}
        self.has_poster = False  # a picture before the first frame, for where it is not played
        with path.open("rb") as file:
            for name, data in png_chunks(file):
                if name == b"fcTL":
                    self._patches.append(_Patch(*struct.unpack(">4x4I2H2B", data)))
                elif name in (b"IDAT", b"fdAT"):
                    if not self._patches:
                        self.has_poster = True
                        size = struct.unpack_from(">2I", self._shared[b"IHDR"])
                        self._patches.append(_Patch(size[0], size[1], 0, 0, 0, 0, _CLEAR, False))
                    self._patches[-1].data.append(data[4:] if name == b"fdAT" else data)
                elif name in (b"IHDR", b"PLTE", b"tRNS", b"acTL"):
                    self._shared[name] = data
        count, self.plays = struct.unpack(">2I", self._shared.pop(b"acTL"))
        if not count or len(self._patches) - self.has_poster != count:
            raise ValueError(f"it holds {len(self._patches) - self.has_poster} of its {count} frames")
        self.seconds = [Fraction(patch.ticks, patch.ticks_a_second or 100) for patch in self._patches]

    def _decode(self, patch: _Patch) -> Array:
        header = struct.pack(">2I", patch.width, patch.height) + self._shared[b"IHDR"][8:]
        chunks = {**self._shared, b"IHDR": header, b"IDAT": b"".join(patch.data), b"IEND": b""}
        png = PNG_SIGNATURE + b"".join(png_chunk(*chunk) for chunk in chunks.items())
        pixels = np.concatenate(list(vips.decode("pngload", png)))
        opaque = np.full_like(pixels[..., : pixels.shape[2] % 2], full_scale(pixels.dtype))
        return np.dstack([pixels, opaque])

    def pictures(self) -> Iterator[Array]:
        """The poster, if any, and each frame as it is shown, with alpha."""
        width, height = struct.unpack_from(">2I", self._shared[b"IHDR"])
        canvas = None
        for patch in self._patches:
            if patch.left + patch.width > width or patch.top + patch.height > height:
                raise ValueError("a frame lies outside the picture")
            pixels = self._decode(patch)
            if canvas is None:
                canvas = np.zeros((height, width, pixels.shape[2]), pixels.dtype)
            area = canvas[patch.top : patch.top + patch.height, patch.left : patch.left + patch.width]
            before = area.copy()
            area[...] = _over(pixels, area) if patch.blended else pixels
            yield canvas.copy()
            if patch.disposal in (_CLEAR, _RESTORE):
                area[...] = before if patch.disposal == _RESTORE else 0
