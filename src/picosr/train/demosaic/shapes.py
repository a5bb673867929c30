"""The shape and the kind of form that a demosaicer's tensors belong to. See `picosr.train.shapes`."""

from dataclasses import replace
from functools import partial

from picosr.models.model import Tensors
from picosr.train.demosaic.net import TrainableDemosaicer
from picosr.train.demosaic.noisy import TrainableDenoiser
from picosr.train.net import shapes as networks
from picosr.train.recipe import Recipe, Shape


def shape_of(recipe: Recipe, weights: Tensors) -> Shape | None:
    return networks.shape_of(recipe, weights) if "network.hinges" in weights else None


def fitted(recipe: Recipe, weights: Tensors, shape: Shape | None) -> Recipe:
    form = TrainableDenoiser if "slopes.hinges" in weights else TrainableDemosaicer
    return replace(recipe, build=partial(form, *shape)) if shape else recipe
