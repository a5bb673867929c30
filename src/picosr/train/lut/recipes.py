"""The recipes of the 4-D table family."""

from functools import partial

from picosr.train.lut import networks
from picosr.train.lut.direct import DirectTables
from picosr.train.lut.transfer import NetworkTables
from picosr.train.recipe import Recipe

_recipe = partial(Recipe, synthetic=0.01)


def _direct(name: str, *stages: str) -> Recipe:
    return _recipe(name, partial(DirectTables, stages), batch=48, patch=16, rate=8e-3, minutes=3)


def _network(name: str, network: networks.Network, *stages: str) -> Recipe:
    return _recipe(
        name, partial(NetworkTables, stages, network), route="network", batch=16, patch=12, rate=7e-3
    )


RECIPES = (
    _direct("sr-lut-s", "s"),
    _direct("mulut-sdy", "sdy"),
    _direct("mulut-sdy-x2", "sdy", "sdy"),
    _direct("mulut-sdy-x3", "sdy", "sdy", "sdy"),
    _network("sr-lut-s", networks.plain, "s"),
    _network("sr-lut-deep", networks.deep, "s"),
    _network("sr-lut-imdn", networks.imdn, "s"),
    _network("mulut-sdy", networks.dense, "sdy"),
    _network("mulut-sdy-x2", networks.dense, "sdy", "sdy"),
    _network("mulut-sdy-x3", networks.dense, "sdy", "sdy", "sdy"),
)
