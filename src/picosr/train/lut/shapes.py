"""A 4-D model's name fixes its stages and patterns, so it has no other shape. See `picosr.train.shapes`."""

from dataclasses import replace
from functools import partial

from picosr.models.model import Tensors
from picosr.train.lut.direct import DirectTables
from picosr.train.lut.recipes import STAGES
from picosr.train.recipe import Recipe, Shape


def shape_of(recipe: Recipe, weights: Tensors) -> None:
    return None


def fitted(recipe: Recipe, weights: Tensors, shape: Shape | None) -> Recipe:
    """A direct run of picosr 0.1.0 has grids alone, and smaller patches."""
    if recipe.route != "direct" or "entries.0" in weights:
        return recipe
    return replace(recipe, build=partial(DirectTables, STAGES[recipe.name]), patch=16)
