"""The shape and the kind of form that an adder network's tensors belong to. See `picosr.train.shapes`."""

from dataclasses import replace
from functools import partial
from typing import cast

from picosr.models.adder.graph import DESIGNS, build_graph
from picosr.models.model import Tensors
from picosr.train.adder.network import TrainableAdder
from picosr.train.recipe import Recipe, Shape


def shape_of(recipe: Recipe, weights: Tensors) -> Shape:
    """Each step of depth adds the same number of layers. Scale 4 may add one more, which rounds away."""
    one, two = (len(build_graph(DESIGNS[recipe.name]._replace(depth=n), 2).layers) for n in (1, 2))
    return Shape(len(weights["blocks.0.weight"]), 1 + (len(weights["ranges"]) - one) // (two - one))


def fitted(recipe: Recipe, weights: Tensors, shape: Shape) -> Recipe:
    usual = cast(TrainableAdder, recipe.build(2))
    design = usual.graph.design._replace(channels=shape.width, depth=shape.depth)
    return replace(recipe, build=partial(type(usual), design))
