"""Upscaling with a table network: the network on luma, interpolation on chroma."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from picosr import _native
from picosr.models.cost import Cost, Reads
from picosr.models.model import Tensors, checked
from picosr.models.net.network import LEVELS, Network, shift_additions
from picosr.models.packed import EngineStage, Kind, Plane, Route
from picosr.models.table import TableModel


def is_crisp(tensors: Tensors) -> bool:
    return "crisp" in tensors and bool(checked(tensors, "crisp", np.uint8, (1,), (1, 1))[0])


@dataclass(frozen=True, eq=False, kw_only=True)
class NetUpscaler(TableModel):
    """Adds the network's detail to the enlargement of each colour."""

    family: ClassVar[str] = "net"

    network: Network = field(repr=False)
    crisp: bool = False
    """Whether the colours are enlarged by the crisp filter of `native/stages/enlarge/enlarge.h`."""

    def cost(self) -> Cost:
        scale, taps = self.scale, 4 + self.crisp
        across = scale**2 * (5 * shift_additions(np.array(_native.net_filter(self.crisp, scale))) + taps)
        reads = (Reads(2 * taps * scale, 2, 4 * LEVELS, "int16"),)
        return self.network.cost() + Cost({"int16": 2 * taps * scale, "int32": across}, {}, 5, reads)

    @cached_property
    def _stages(self) -> tuple[EngineStage, EngineStage]:
        return self.network.stage(), EngineStage(Kind.ENLARGE, (self.scale, self.crisp))

    def connect(self, route: Route, planes: range) -> list[Plane]:
        network, enlarge = self._stages
        (luma,) = planes if len(planes) == 1 else route.add(EngineStage(Kind.LUMA), *planes)
        (detail,) = route.add(network, luma)
        return [route.add(enlarge, plane, detail)[0] for plane in planes]

    def tensors(self) -> Tensors:
        return {**self.network.tensors(), **({"crisp": np.ones(1, np.uint8)} if self.crisp else {})}

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        network = Network.from_tensors({k: t for k, t in tensors.items() if k != "crisp"}, 1, scale**2)
        return cls(name=name, scale=scale, origin=origin, network=network, crisp=is_crisp(tensors))
