"""The recipes of the 4-D table family."""

from functools import partial

from picosr.train.lut.direct import DirectTables
from picosr.train.recipe import Recipe

_STAGES = {
    "sr-lut-s": ("s",),
    "mulut-sdy": ("sdy",),
    "mulut-sdy-x2": ("sdy",) * 2,
    "mulut-sdy-x3": ("sdy",) * 3,
}

LUT_RECIPES = tuple(
    Recipe(name, partial(DirectTables, stages), patch=24, rate=8e-3, synthetic=0.05, zooms=(1.0, 0.7, 0.5))
    for name, stages in _STAGES.items()
)
