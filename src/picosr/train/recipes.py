"""Every recipe."""

from picosr.errors import UsageError
from picosr.train.adder.recipes import ADDER_RECIPES
from picosr.train.demosaic.recipes import DEMOSAIC_RECIPES
from picosr.train.lut.recipes import LUT_RECIPES
from picosr.train.net.recipes import NET_RECIPES
from picosr.train.recipe import Recipe

RECIPES: tuple[Recipe, ...] = (
    *NET_RECIPES,
    *LUT_RECIPES,
    *ADDER_RECIPES,
    *DEMOSAIC_RECIPES,
)


def find_recipe(name: str, route: str | None = None) -> Recipe:
    """The recipe for a model of the catalogue, by `route` or else by its default route."""
    routes = {recipe.route: recipe for recipe in RECIPES if recipe.name == name}
    if not routes:
        names = ", ".join(dict.fromkeys(recipe.name for recipe in RECIPES))
        raise UsageError(f"unknown recipe '{name}'; choose from {names}")
    if route is not None and route not in routes:
        raise UsageError(f"{name} has no route '{route}'; choose from {', '.join(routes)}")
    return routes[route or next(iter(routes))]
