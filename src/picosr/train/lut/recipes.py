"""The recipes of the 4-D table family."""

from collections.abc import Sequence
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
_NETWORKS = {"plain": networks.plain, "deep": networks.deep, "imdn": networks.imdn, "dense": networks.dense}


def network_tables(stages: Sequence[str], network: str, scale: int) -> NetworkTables:
    return NetworkTables(stages, _NETWORKS[network], scale)


def _direct(name: str) -> Recipe:
    return _recipe(name, partial(FreeTables, stages=STAGES[name]), batch=64, patch=24, rate=8e-3, minutes=3)


def _network(name: str, network: str, *stages: str) -> Recipe:
    form = partial(network_tables, stages=stages, network=network)
    return _recipe(name, form, "network", batch=16, patch=12, rate=7e-3)


RECIPES = (
    *map(_direct, STAGES),
    _network("sr-lut-s", "plain", "s"),
    _network("sr-lut-deep", "deep", "s"),
    _network("sr-lut-imdn", "imdn", "s"),
    *(_network(name, "dense", *STAGES[name]) for name in ("mulut-sdy", "mulut-sdy-x2", "mulut-sdy-x3")),
)
