"""A 4-D model's name fixes its stages and patterns, so it has no other shape. See `picosr.train.shapes`."""

from picosr.models.model import Tensors
from picosr.train.recipe import Recipe, Shape


def shape_of(recipe: Recipe, weights: Tensors) -> None:
    return None


def fitted(recipe: Recipe, weights: Tensors, shape: Shape | None) -> Recipe:
    return recipe
