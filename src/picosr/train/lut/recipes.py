"""The recipes of the 4-D table family."""

from functools import partial

from picosr.train.lut import networks
from picosr.train.lut.free import FreeTables
from picosr.train.lut.transfer import NetworkTables
from picosr.train.recipe import Recipe

_recipe = partial(Recipe, synthetic=0.01)


STAGES = {
    "sr-lut-s": ("s",),
    "mulut-sdy": ("sdy",),
    "mulut-sdy-x2": ("sdy",) * 2,
    "mulut-sdy-x3": ("sdy",) * 3,
}


def _direct(name: str) -> Recipe:
    return _recipe(name, partial(FreeTables, STAGES[name]), batch=64, patch=24, rate=8e-3, minutes=3)


def _network(name: str, network: networks.Network, *stages: str) -> Recipe:
    return _recipe(
        name, partial(NetworkTables, stages, network), route="network", batch=16, patch=12, rate=7e-3
    )


RECIPES = (
    *map(_direct, STAGES),
    _network("sr-lut-s", networks.plain, "s"),
    _network("sr-lut-deep", networks.deep, "s"),
    _network("sr-lut-imdn", networks.imdn, "s"),
    *(_network(name, networks.dense, *stages) for name, stages in STAGES.items() if "mulut" in name),
)
