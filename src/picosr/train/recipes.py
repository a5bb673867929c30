"""Every recipe. A family's are `RECIPES` in the `recipes` module of its package under `train`."""

from importlib import import_module

from picosr.errors import UsageError
from picosr.models.families import FAMILIES
from picosr.train.recipe import Recipe

RECIPES: tuple[Recipe, ...] = tuple(
    recipe for family in FAMILIES for recipe in import_module(f"picosr.train.{family}.recipes").RECIPES
)


def find_recipe(name: str, method: str | None = None) -> Recipe:
    """The recipe for a model of the catalogue, by `method` or else by its default one."""
    methods = {recipe.method: recipe for recipe in RECIPES if recipe.name == name}
    if not methods:
        names = ", ".join(dict.fromkeys(recipe.name for recipe in RECIPES))
        raise UsageError(f"unknown recipe '{name}'; choose from {names}")
    if method is not None and method not in methods:
        raise UsageError(f"{name} has no --route '{method}'; choose from {', '.join(methods)}")
    return methods[method or next(iter(methods))]
