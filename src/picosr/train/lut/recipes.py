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

LUT_RECIPES = tuple(Recipe(name, partial(DirectTables, stages)) for name, stages in _STAGES.items())
