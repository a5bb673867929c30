"""A recipe at another shape: the one that a run asks for, or the one that a checkpoint holds.

Recipes change between releases, so a checkpoint's own tensors say what to build. A family reads them in the
`shapes` module of its package, which has the functions of `_Shapes`.
"""

from importlib import import_module
from typing import Protocol, cast

from picosr.errors import InputError, UsageError
from picosr.models.model import Tensors
from picosr.train.checkpoint import Checkpoint, Run
from picosr.train.recipe import Recipe, Shape
from picosr.train.recipes import FAMILY_OF, find_recipe

_WIDTHS, _DEPTHS = range(8, 257, 8), range(1, 65)  # no family takes more, and some take less


class _Shapes(Protocol):
    def shape_of(self, recipe: Recipe, weights: Tensors) -> Shape | None:
        """The shape of the form that has these parameters and buffers, or None if it has no such thing."""

    def fitted(self, recipe: Recipe, weights: Tensors, shape: Shape | None) -> Recipe:
        """The recipe, changed to train the kind of form that has `weights`, at that shape."""


def _shapes(recipe: Recipe) -> _Shapes:
    return cast(_Shapes, import_module(f"picosr.train.{FAMILY_OF[recipe.name]}.shapes"))


def held_recipe(checkpoint: Checkpoint) -> Recipe:
    """The recipe whose form and optimiser the checkpoint fits."""
    recipe, weights = find_recipe(checkpoint.run.recipe, checkpoint.run.route), checkpoint.weights
    family = _shapes(recipe)
    try:
        return family.fitted(recipe, weights, family.shape_of(recipe, weights))
    except (KeyError, ValueError) as error:
        raise InputError(f"{checkpoint.path}: does not hold a form of {recipe.name} ({error})") from error


def asked_recipe(run: Run) -> Recipe:
    """The recipe of a new run, with its width and depth. A shape that no model file can hold is refused."""
    recipe = find_recipe(run.recipe, run.route)
    if run.width is None and run.depth is None:
        return recipe
    if run.width not in (None, *_WIDTHS) or run.depth not in (None, *_DEPTHS):
        raise UsageError(f"a width is a multiple of 8 up to {_WIDTHS[-1]}, and a depth is 1 to {_DEPTHS[-1]}")
    family = _shapes(recipe)
    weights = {name: tensor.numpy() for name, tensor in recipe.build(run.scale).state_dict().items()}
    usual = family.shape_of(recipe, weights)
    if usual is None:
        raise UsageError(f"{recipe.name} has no width or depth to choose; leave them out")
    recipe = family.fitted(recipe, weights, Shape(run.width or usual.width, run.depth or usual.depth))
    try:
        model = recipe.build(run.scale).freeze(recipe.name, {})
        model.from_tensors(model.tensors(), name=model.name, scale=model.scale, origin={})
    except ValueError as error:
        raise UsageError(f"{recipe.name} cannot have that shape: {error}") from error
    return recipe
