"""The shape and the kind of form that a table network's tensors belong to. See `picosr.train.shapes`."""

from dataclasses import replace
from functools import partial

from picosr.models.model import Tensors
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import Recipe, Shape


def shape_of(recipe: Recipe, weights: Tensors) -> Shape:
    layers, channels, _ = weights["network.hinges"].shape
    return Shape(channels, layers)


def fitted(recipe: Recipe, weights: Tensors, shape: Shape) -> Recipe:
    return replace(recipe, build=partial(TrainableUpscaler, shape.width, (shape.depth,) * 3))
