"""Demosaicing with a table network."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

from picosr.models.cost import Cost
from picosr.models.demosaic.model import TableDemosaicer
from picosr.models.model import Tensors
from picosr.models.net.network import Network
from picosr.models.packed import EngineStage, Kind, Plane, Route

# Each site of a cell takes 5 additions to gather its neighbours, and 6 for each colour to sum, round and
# clip. The red and the blue site take 4 more for their means of four.
_BASE_ADDITIONS = 4 * (5 + 2 * 6) + 2 * 4

NOISE_LEVELS = tuple(1.5 * 2 ** (step / 2) for step in range(8))
"""The sigma, in 8-bit codes, that each of a model's networks for noisy mosaics is made for."""


@dataclass(frozen=True, eq=False, kw_only=True)
class NetDemosaicer(TableDemosaicer):
    """Adds the network's detail to a linear estimate of the eight samples that each 2x2 cell lacks."""

    family: ClassVar[str] = "net"

    network: Network = field(repr=False)
    noisy: tuple[Network, ...] = field(default=(), repr=False)
    """One for each of `NOISE_LEVELS`, or none. These correct the measured samples too, so have 12 outputs."""

    @property
    def for_sensors(self) -> bool:
        return bool(self.noisy)

    @cached_property
    def _by_level(self) -> list[Self]:
        return [replace(self, network=network, noisy=()) for network in self.noisy]

    def for_noise(self, sigma: float) -> Self:
        distances = [max(sigma / level, level / sigma) for level in NOISE_LEVELS]
        return self._by_level[distances.index(min(distances))] if self.noisy else self

    def cost(self) -> Cost:
        network = self.network.cost()
        base = Cost(additions={"int16": _BASE_ADDITIONS}, multiplications={}, receptive_field=5)
        return replace((network + base).shared(4), receptive_field=2 * network.receptive_field)

    def connect(self, route: Route, planes: range) -> list[Plane]:
        detail = route.add(self.network.stage(), *planes)
        fill = EngineStage(Kind.FILL, (int(len(self.network.tail) == 12),), outputs=3)
        return list(route.add(fill, *planes, *detail))

    def tensors(self) -> Tensors:
        noisy = enumerate(self.noisy)
        return {
            **self.network.tensors(),
            **{
                f"noisy.{level}.{key}": tensor
                for level, net in noisy
                for key, tensor in net.tensors().items()
            },
        }

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        rest, noisy = dict(tensors), []
        for level in range(len(NOISE_LEVELS) if "noisy.0.head" in tensors else 0):
            own = [key for key in rest if key.startswith(f"noisy.{level}.")]
            noisy.append(Network.from_tensors({key.split(".", 2)[2]: rest.pop(key) for key in own}, 4, 12))
        network = Network.from_tensors(rest, 4, 8)
        return cls(name=name, scale=scale, origin=origin, network=network, noisy=tuple(noisy))
