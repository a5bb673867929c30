"""Upscaling with a table network: the network on luma, cubic interpolation on chroma."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from picosr import _native
from picosr.models.c_form import CForm
from picosr.models.cost import Cost, Reads
from picosr.models.model import Pixels, StoredModel, Tensors
from picosr.models.net.network import LEVELS, Network, shift_additions


@dataclass(frozen=True, eq=False, kw_only=True)
class NetUpscaler(StoredModel):
    """Adds the network's detail to the cubic enlargement of each colour."""

    family: ClassVar[str] = "net"

    network: Network = field(repr=False)

    @property
    def border(self) -> int:
        return self.network.reach(0)

    def cost(self) -> Cost:
        scale = self.scale
        across = scale**2 * (5 * shift_additions(np.array(_native.net_cubic(scale))) + 4)
        reads = (Reads(8 * scale, 2, 4 * LEVELS, "int16"),)
        return self.network.cost() + Cost({"int16": 8 * scale, "int32": across}, {}, 5, reads)

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        _native.net_upscale(self.network, self.scale, image, start, stop, out)

    def c_form(self) -> CForm:
        return self.network.c_form(Path(__file__).with_suffix(".c"), carried="channels / 3 * 3")

    def tensors(self) -> Tensors:
        return self.network._asdict()

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        return cls(name=name, scale=scale, origin=origin, network=Network.from_tensors(tensors, 1, scale**2))
