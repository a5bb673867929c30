"""The recipes of the adder networks and their baselines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from picosr.data.shrinking import Shrinking
from picosr.models.adder.design import DESIGNS, Design
from picosr.train.adder.converting import ConvertingBaseline
from picosr.train.adder.luma import Luma
from picosr.train.adder.methods import PaperAdder, QuickAdder, SoapAdder
from picosr.train.adder.network import TrainableAdder
from picosr.train.recipe import MANY_ZOOMS, Recipe, at_every_scale

ABLATIONS = {"no-power": (True, False), "no-shortcut": (False, True), "plain": (False, False)}
"""Whether each of these methods has the self-shortcut, and the power activation."""

CONVERTING_METHODS = ("converted", "converted-tied")
_TYING_METHODS = ("tied", "converted-tied")
OUR_METHODS = ("direct", "tied", *CONVERTING_METHODS)
"""These train our variant of a network, and the others train it as published."""

PAPERS_RATE = 3e-4


def adder_form(
    *,
    learner: str,
    plan: str,
    width: int,
    depth: int,
    scale: int,
    tied: bool,
    teacher: Sequence[int] | None = None,
    **switches: bool,
) -> TrainableAdder:
    """`switches` are those of `Design`. A teacher is its width, its depth and whether it is as published."""
    design = Design(plan, width, depth, **switches)
    if learner == "quick":
        return QuickAdder(design, scale, teacher, tied=tied)
    if learner == "converting":
        return ConvertingBaseline(design, scale, tied=tied)
    return {"paper": PaperAdder, "soap": SoapAdder, "adam": TrainableAdder}[learner](design, scale)


def _as_published(recipe: Recipe, design: Design) -> Recipe:
    """The patches and batches of each baseline's own paper."""
    if design.plan == "vdsr":
        return replace(recipe, batch=64, patch=41, patch_is_output=True)
    batch, patch = (16, 48) if design.plan == "edsr" else (64, 64)
    return replace(recipe, batch=batch, patch=patch, degradation=Shrinking(colour=True))


def _for_minutes(recipe: Recipe, design: Design) -> Recipe:
    """Small batches and SOAP, which make the most of a CPU."""
    recipe = replace(recipe, batch=8, synthetic=0.03, zooms=MANY_ZOOMS, sharpened=0.4)
    if design.plan == "vdsr" and not design.published:
        rate = 1e-3 if recipe.method in CONVERTING_METHODS else 4e-3 if design.adder else 3e-3
        return replace(recipe, batch=9, patch=32, rate=rate)
    if design.plan == "vdsr":
        return replace(recipe, batch=6, rate=4e-3 if design.adder else 2e-3)
    if design.plan == "small":
        return replace(recipe, patch=32, rate=7e-3 if design.adder else 2e-3, degradation=Shrinking())
    return replace(recipe, patch=32, rate=9.8e-3 if design.adder else 2.8e-3)


def _recipe(name: str, method: str, design: Design) -> Recipe:
    """`design` has the shape, and `method` gives it its switches."""
    shortcut, power = ABLATIONS.get(method, (True, True))
    design = design._replace(shortcut=shortcut, power=power, published=method not in OUR_METHODS)
    keywords = {key: value for key, value in design._asdict().items() if key not in ("channels", "depth")}
    learner = "converting" if method in CONVERTING_METHODS else "paper" if method == "paper" else "quick"
    form = partial(adder_form, learner=learner, tied=method in _TYING_METHODS, **keywords)
    shapes = at_every_scale(design.channels, design.depth)
    recipe = _as_published(
        Recipe(name, form, method, shapes, rate=PAPERS_RATE, synthetic=0, portable=True), design
    )
    if method != "paper" and design.plan != "edsr":
        recipe = _for_minutes(recipe, design)
    if design.plan != "vdsr":
        return recipe
    return replace(
        recipe,
        form=partial(form, every_scale=True),
        degradation=Luma(every_scale=True, side=recipe.patch),
        at_one_scale=replace(recipe, degradation=Luma(side=recipe.patch)),
    )


def _methods(design: Design) -> Iterator[str]:
    yield "direct"
    if design.plan != "edsr":  # EDSR learns by Adam, and tying is built on SOAP
        yield "tied"
    if design.plan == "vdsr" and design.adder:
        yield from CONVERTING_METHODS
    if design.plan != "small":  # the small networks are ours
        yield "paper"
    yield from ("paper-form", *(ABLATIONS if design.adder else ()))


RECIPES = tuple(
    _recipe(name, method, design) for name, design in DESIGNS.items() for method in _methods(design)
)
