"""The recipes of the table networks."""

from dataclasses import replace
from functools import partial

from picosr.data.shrinking import Shrinking
from picosr.train.net.parts import ColourPart, EstimatorPart, LumaPart
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import MANY_ZOOMS, Recipe

# At scale 1 every tier has 16 channels, so that each can start from the one before.
_RESTORING_LAYERS = {"fast": 8, "balanced": 19, "best": 40}


def _shrinking(bicubic: int, box: int, lanczos: int, jpeg: tuple[int, int] | None = None) -> Shrinking:
    """A network that sees only bicubic shrinking draws halos around the crisper edges of other filters."""
    return Shrinking(("bicubic",) * bicubic + ("box",) * box + ("lanczos",) * lanczos, jpeg, gamma=1.5)


def _direct(name: str, channels: int, layers: tuple[int, ...], rate: float, degradation: Shrinking) -> Recipe:
    """A larger scale has fewer input pixels for the same output, and spends some of that on depth."""
    build = partial(TrainableUpscaler, channels, layers, exits=name != "tiny")
    return Recipe(
        name, build, degradation=degradation, rate=rate, synthetic=0.06, zooms=MANY_ZOOMS, sharpened=0.4
    )


def _tier(
    name: str, channels: int, layers: tuple[int, ...], rate: float, degradation: Shrinking
) -> tuple[Recipe, ...]:
    """A plain network, and the routes to an adaptive model's parts."""
    luma = partial(LumaPart, name, [(16, _RESTORING_LAYERS[name]), *((channels, depth) for depth in layers)])
    colour = partial(ColourPart, name, ((16, 8), (8, 4)))
    estimator = partial(EstimatorPart, name, 16, 8)
    return (
        replace(_direct(name, channels, layers, rate, degradation), later_route="adaptive"),
        Recipe(name, partial(luma, False), "adaptive", rate=rate, synthetic=0.05),
        Recipe(name, partial(luma, True), "directions", rate=1.4 * rate, synthetic=0.05),
        Recipe(name, colour, "colour", rate=3.5e-3, synthetic=0.05),
        Recipe(name, estimator, "estimator", batch=180, rate=1.6e-3, synthetic=0.05),
    )


RECIPES = (
    _direct("tiny", 8, (4, 4, 4), 6e-3, _shrinking(35, 3, 2)),
    *_tier("fast", 16, (8, 13, 17), 2.5e-3, _shrinking(15, 3, 2)),
    *_tier("balanced", 16, (30, 40, 52), 1.5e-3, _shrinking(14, 4, 2)),
    *_tier("best", 32, (30, 30, 30), 1.2e-3, _shrinking(35, 3, 2)),
    _direct("clean", 16, (30, 40, 52), 1.5e-3, _shrinking(15, 3, 2, jpeg=(35, 95))),
)
