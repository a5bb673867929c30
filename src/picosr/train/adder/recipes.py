"""The recipes of the adder networks and their twins."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from picosr.data.shrinking import Shrinking
from picosr.models.adder.graph import DESIGNS, Design
from picosr.train.adder.converting import ConvertingTwin
from picosr.train.adder.luma import Luma
from picosr.train.adder.network import TrainableAdder
from picosr.train.adder.routes import PaperAdder, QuickAdder, SoapAdder
from picosr.train.recipe import MANY_ZOOMS, Recipe

ABLATIONS = {"no-power": (True, False), "no-shortcut": (False, True), "plain": (False, False)}
"""Whether each of these routes has the self-shortcut, and the power activation."""

CONVERTING_ROUTES = ("converted", "converted-tied")
_TYING_ROUTES = ("tied", "converted-tied")
OUR_ROUTES = ("direct", "tied", *CONVERTING_ROUTES)
"""These train our variant of a network, and the others train it as published."""

_PAPERS_RATE = 3e-4


def _as_published(name: str, route: str, design: Design) -> Recipe:
    """AdderSR's rate, with the patches and batches of each twin's own paper."""
    recipe = Recipe(name, partial(PaperAdder, design), route, rate=_PAPERS_RATE, synthetic=0, portable=True)
    if design.plan == "vdsr":
        return replace(recipe, batch=64, patch=41, patch_is_output=True)
    batch, patch = (16, 48) if design.plan == "edsr" else (64, 64)
    return replace(recipe, batch=batch, patch=patch, degradation=Shrinking(colour=True))


def _for_minutes(name: str, route: str, design: Design) -> Recipe:
    """Small batches and SOAP, which make the most of a CPU."""
    recipe = replace(
        _as_published(name, route, design), batch=8, synthetic=0.03, zooms=MANY_ZOOMS, sharpened=0.4
    )
    if design.plan == "vdsr" and not design.published:
        rate = 1e-3 if route in CONVERTING_ROUTES else 4e-3 if design.adder else 3e-3
        return replace(recipe, batch=9, patch=32, rate=rate)
    if design.plan == "vdsr":
        return replace(recipe, batch=6, rate=4e-3 if design.adder else 2e-3)
    if design.plan == "small":
        return replace(recipe, patch=32, rate=7e-3 if design.adder else 2e-3, degradation=Shrinking())
    return replace(recipe, patch=32, rate=9.8e-3 if design.adder else 2.8e-3)


def recipe_for(name: str, route: str, design: Design, teacher: Design | None = None) -> Recipe:
    """`design` has the shape, and `route` gives it its switches."""
    shortcut, power = ABLATIONS.get(route, (True, True))
    design = design._replace(shortcut=shortcut, power=power, published=route not in OUR_ROUTES)
    form: Callable[[Design, int], TrainableAdder] = PaperAdder
    if route in CONVERTING_ROUTES:
        form = partial(ConvertingTwin, tied=route in _TYING_ROUTES)
    elif route != "paper":
        form = partial(QuickAdder, teacher=teacher, tied=route in _TYING_ROUTES)
    slow = route == "paper" or design.plan == "edsr"
    recipe = replace(
        (_as_published if slow else _for_minutes)(name, route, design), build=partial(form, design)
    )
    if design.plan != "vdsr":
        return recipe
    every_scale = partial(form, design._replace(every_scale=True))
    one_scale = replace(recipe, degradation=Luma(side=recipe.patch))
    return replace(
        recipe,
        build=every_scale,
        degradation=Luma(every_scale=True, side=recipe.patch),
        at_one_scale=one_scale,
    )


def released_recipe(name: str, route: str, design: Design) -> Recipe:
    """What picosr 0.1.0 ran, for its checkpoints: our form of the network, at one scale, on R, G or B."""
    shortcut, power = ABLATIONS.get(route, (True, True))
    design = design._replace(shortcut=shortcut, power=power)
    if design.plan == "small":
        recipe = _for_minutes(name, route, design)
        return replace(recipe, build=partial(SoapAdder, design), zooms=(0.75, 1.0, 1.25), sharpened=0)
    return replace(_as_published(name, route, design), build=partial(TrainableAdder, design))


def _routes(design: Design) -> Iterator[str]:
    yield "direct"
    if design.plan != "edsr":  # EDSR learns by Adam, and tying is built on SOAP
        yield "tied"
    if design.plan == "vdsr" and design.adder:
        yield from CONVERTING_ROUTES
    if design.plan != "small":  # the small networks are ours
        yield "paper"
    yield from ("paper-form", *(ABLATIONS if design.adder else ()))


RECIPES = tuple(
    recipe_for(name, route, design) for name, design in DESIGNS.items() for route in _routes(design)
)
