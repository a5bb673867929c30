"""Upscaling with a table network: the network on luma, cubic interpolation on chroma."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from picosr import _native
from picosr.models.cost import Cost, Reads
from picosr.models.model import Tensors
from picosr.models.net.network import LEVELS, Network, shift_additions
from picosr.models.packed import EngineStage, Kind, Plane, Route
from picosr.models.table import TableModel


@dataclass(frozen=True, eq=False, kw_only=True)
class NetUpscaler(TableModel):
    """Adds the network's detail to the cubic enlargement of each colour."""

    family: ClassVar[str] = "net"

    network: Network = field(repr=False)

    def cost(self) -> Cost:
        scale = self.scale
        across = scale**2 * (5 * shift_additions(np.array(_native.net_cubic(scale))) + 4)
        reads = (Reads(8 * scale, 2, 4 * LEVELS, "int16"),)
        return self.network.cost() + Cost({"int16": 8 * scale, "int32": across}, {}, 5, reads)

    @cached_property
    def _stages(self) -> tuple[EngineStage, EngineStage]:
        return self.network.stage(), EngineStage(Kind.ENLARGE, (self.scale,))

    def connect(self, route: Route, planes: range) -> list[Plane]:
        network, enlarge = self._stages
        (luma,) = planes if len(planes) == 1 else route.add(EngineStage(Kind.LUMA), *planes)
        (detail,) = route.add(network, luma)
        return [route.add(enlarge, plane, detail)[0] for plane in planes]

    def tensors(self) -> Tensors:
        return self.network._asdict()

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        return cls(name=name, scale=scale, origin=origin, network=Network.from_tensors(tensors, 1, scale**2))
