"""Demosaicing with a table network."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from picosr import _native
from picosr.models.c_form import CForm
from picosr.models.cost import Cost
from picosr.models.demosaic.bayer import Site
from picosr.models.demosaic.model import Demosaicer
from picosr.models.model import Pixels, StoredModel, Tensors
from picosr.models.net.network import Network

# Each site of a cell: 5 to gather its neighbours, and 6 for each colour to sum, round and clip. The red and
# the blue site take 4 more for their means of four.
_BASE_ADDITIONS = 4 * (5 + 2 * 6) + 2 * 4


@dataclass(frozen=True, eq=False, kw_only=True)
class NetDemosaicer(Demosaicer, StoredModel):
    """Adds the network's detail to a linear estimate of the eight samples that each 2x2 cell lacks."""

    family: ClassVar[str] = "net"

    network: Network = field(repr=False)

    @property
    def border(self) -> int:
        return 2 * self.network.reach(0) + 1

    def cost(self) -> Cost:
        network = self.network.cost()
        base = Cost(additions={"int16": _BASE_ADDITIONS}, multiplications={}, receptive_field=5)
        return replace((network + base).shared(4), receptive_field=2 * network.receptive_field)

    def fill(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        _native.net_demosaic(self.network, mosaic, red, start, stop, out)

    def c_form(self) -> CForm:
        return self.network.c_form(Path(__file__).with_suffix(".c"), "net/demosaic.c")

    def tensors(self) -> Tensors:
        return self.network._asdict()

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        return cls(name=name, scale=scale, origin=origin, network=Network.from_tensors(tensors, 4, 8))
