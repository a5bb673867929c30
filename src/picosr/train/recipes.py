"""Every recipe. A family's are `RECIPES` in the `recipes` module of its package under `train`."""

from importlib import import_module

from picosr.errors import UsageError
from picosr.models.families import FAMILIES
from picosr.train.recipe import Recipe

_BY_FAMILY: dict[str, tuple[Recipe, ...]] = {
    family: import_module(f"picosr.train.{family}.recipes").RECIPES for family in FAMILIES
}
RECIPES = tuple(recipe for recipes in _BY_FAMILY.values() for recipe in recipes)
FAMILY_OF = {recipe.name: family for family, recipes in _BY_FAMILY.items() for recipe in recipes}


def find_recipe(name: str, route: str | None = None) -> Recipe:
    """The recipe for a model of the catalogue, by `route` or else by its default route."""
    routes = {recipe.route: recipe for recipe in RECIPES if recipe.name == name}
    if not routes:
        names = ", ".join(dict.fromkeys(recipe.name for recipe in RECIPES))
        raise UsageError(f"unknown recipe '{name}'; choose from {names}")
    if route is not None and route not in routes:
        raise UsageError(f"{name} has no route '{route}'; choose from {', '.join(routes)}")
    return routes[route or next(iter(routes))]
