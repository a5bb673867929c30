"""The recipes of the adder networks and their twins."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from picosr.data.shrinking import Shrinking
from picosr.models.adder.graph import DESIGNS, Design
from picosr.train.adder.network import TrainableAdder
from picosr.train.adder.small import TrainableSmall
from picosr.train.recipe import Recipe

# The paper's ablation: whether a route has the self-shortcut, and the power activation.
_ROUTES = {
    "direct": (True, True),
    "no-power": (True, False),
    "no-shortcut": (False, True),
    "plain": (False, False),
}


def _recipe(name: str, design: Design) -> Recipe:
    if design.plan == "small":
        build, rate = partial(TrainableSmall, design), 7e-3 if design.adder else 2e-3
        return Recipe(name, build, batch=8, rate=rate, synthetic=0.03, zooms=(0.75, 1.0, 1.25))
    # AdderSR's rate, with the patches and batches of each twin's own paper.
    paper = Recipe(name, partial(TrainableAdder, design), rate=3e-4, synthetic=0)
    if design.plan == "vdsr":
        return replace(paper, batch=64, patch=41, patch_is_output=True)
    batch, patch = (16, 48) if design.plan == "edsr" else (64, 64)
    return replace(paper, batch=batch, patch=patch, degradation=Shrinking(colour=True))


def _recipes() -> Iterator[Recipe]:
    for name, design in DESIGNS.items():
        for route, (shortcut, power) in _ROUTES.items():
            if design.adder or route == "direct":
                yield replace(
                    _recipe(name, design._replace(shortcut=shortcut, power=power)), route=route, portable=True
                )


RECIPES = tuple(_recipes())
