"""Demosaicing with a table network."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from picosr.models.cost import Cost
from picosr.models.demosaic.model import TableDemosaicer
from picosr.models.model import Tensors
from picosr.models.net.network import Network
from picosr.models.packed import EngineStage, Kind, Plane, Route

# Each site of a cell takes 5 additions to gather its neighbours, and 6 for each colour to sum, round and
# clip. The red and the blue site take 4 more for their means of four.
_BASE_ADDITIONS = 4 * (5 + 2 * 6) + 2 * 4


@dataclass(frozen=True, eq=False, kw_only=True)
class NetDemosaicer(TableDemosaicer):
    """Adds the network's detail to a linear estimate of the eight samples that each 2x2 cell lacks."""

    family: ClassVar[str] = "net"

    network: Network = field(repr=False)

    def cost(self) -> Cost:
        network = self.network.cost()
        base = Cost(additions={"int16": _BASE_ADDITIONS}, multiplications={}, receptive_field=5)
        return replace((network + base).shared(4), receptive_field=2 * network.receptive_field)

    def connect(self, route: Route, planes: range) -> list[Plane]:
        detail = route.add(self.network.stage(), *planes)
        return list(route.add(EngineStage(Kind.FILL, outputs=3), *planes, *detail))

    def tensors(self) -> Tensors:
        return self.network._asdict()

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        return cls(name=name, scale=scale, origin=origin, network=Network.from_tensors(tensors, 4, 8))
