"""The shape and the kind of form that a table network's tensors belong to. See `picosr.train.shapes`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from picosr.models.model import Tensors
from picosr.train.net.parts import ColourPart, EstimatorPart, LumaPart
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import Recipe, Shape
from picosr.train.trainable import Trainable


def shape_of(recipe: Recipe, weights: Tensors) -> Shape:
    layers, channels, _ = weights["network.base.hinges" if "rest" in weights else "network.hinges"].shape
    return Shape(channels, layers)


def fitted(recipe: Recipe, weights: Tensors, shape: Shape) -> Recipe:
    name, exits = recipe.name, any(key.endswith(".exits") for key in weights)
    builds: dict[str, Callable[[int], Trainable]] = {
        "direct": partial(TrainableUpscaler, shape.width, (shape.depth,) * 3, exits=exits),
        "adaptive": partial(LumaPart, name, [shape] * 4, False, exits=exits),
        "directions": partial(LumaPart, name, [shape] * 4, True, exits=exits),
        "colour": partial(ColourPart, name, (shape, shape)),
        "estimator": partial(EstimatorPart, name, *shape),
    }
    return replace(recipe, build=builds[recipe.route])
