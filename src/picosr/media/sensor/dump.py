"""Headerless sensor dumps."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, UsageError
from picosr.pipeline.plan import Size

_PACKED_BITS = (10, 12, 14)


def is_dump_name(path: Path) -> bool:
    return bool(re.fullmatch(r"\.(raw\d*|bin|dat|bayer)", path.suffix, re.IGNORECASE))


@dataclass(frozen=True)
class DumpLayout:
    """Rows follow each other with no gap. A sample is a byte, or the low bits of a 16-bit word."""

    size: Size
    bits: int
    big_endian: bool = False
    packed: bool = False
    """As MIPI CSI-2 packs them: the high bytes of a few samples, and then their low bits."""

    def __post_init__(self) -> None:
        if self.packed and (self.bits not in _PACKED_BITS or self.big_endian):
            raise UsageError("--packed is for 10, 12 or 14 bits, and has no byte order")
        if self.packed and self.size[0] % self.group:
            raise UsageError(f"packed rows of {self.bits} bits need a width that {self.group} divides")

    @property
    def group(self) -> int:
        """The fewest packed samples that fill whole bytes."""
        return 8 // math.gcd(8, self.bits)

    @property
    def length(self) -> int:
        return math.prod(self.size) * (self.bits if self.packed or self.bits == 8 else 16) // 8


def _unpacked(data: NDArray[np.uint8], layout: DumpLayout) -> NDArray[np.uint16]:
    group, low = layout.group, layout.bits - 8
    groups = data.reshape(-1, group * layout.bits // 8)
    rest = sum(column.astype(np.uint32) << 8 * i for i, column in enumerate(groups.T[group:]))
    samples = groups[:, :group].astype(np.uint16)
    samples <<= low
    for i, column in enumerate(samples.T):
        column |= np.asarray(rest >> low * i & (1 << low) - 1, np.uint16)
    return samples


def _length_advice(length: int, layout: DumpLayout) -> str:
    pixels = math.prod(layout.size)
    for bits in _PACKED_BITS:
        if 8 * length == pixels * bits:
            return f"that length fits --bits {bits} --packed"
    if length and length % layout.length == 0:
        return f"check --raw-size and --bits, or split it if it is {length // layout.length} frames"
    return "check --raw-size and --bits"


def read_dump(path: Path, layout: DumpLayout) -> NDArray[Any]:
    """The mosaic, as uint8 or uint16."""
    width, height = layout.size
    if (length := path.stat().st_size) != layout.length:
        raise InputError(
            f"{path}: has {length} bytes, but {width}x{height} samples of {layout.bits} bits take "
            f"{layout.length} bytes; {_length_advice(length, layout)}"
        )
    data = np.fromfile(path, np.uint8)
    if layout.packed:
        return _unpacked(data, layout).reshape(height, width)
    if layout.bits == 8:
        return data.reshape(height, width)
    words = data.view(">u2" if layout.big_endian else "<u2").astype(np.uint16, copy=False)
    if words.max() >> layout.bits and not words.byteswap().max() >> layout.bits:
        raise InputError(
            f"{path}: holds samples up to {words.max()}, above --bits {layout.bits}, but they fit with their "
            f"bytes swapped; give --byte-order {'little' if layout.big_endian else 'big'}"
        )
    return words.reshape(height, width)
