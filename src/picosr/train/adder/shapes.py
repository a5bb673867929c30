"""The shape and the kind of form that an adder network's tensors belong to. See `picosr.train.shapes`."""

from picosr.models.adder.graph import DESIGNS, build_graph
from picosr.models.model import Tensors
from picosr.train.adder.recipes import CONVERTING_ROUTES, OUR_ROUTES, recipe_for, released_recipe
from picosr.train.adder.routes import teaching_design
from picosr.train.recipe import Recipe, Shape


def shape_of(recipe: Recipe, weights: Tensors, prefix: str = "") -> Shape:
    """Each step of depth adds the same number of layers. Scale 4 may add one more, which rounds away."""
    one, two = (len(build_graph(DESIGNS[recipe.name]._replace(depth=n), 2).layers) for n in (1, 2))
    layers = len(weights[prefix + "ranges"])
    copies = 2 if recipe.route in CONVERTING_ROUTES else 1
    return Shape(copies * len(weights[prefix + "blocks.0.weight"]), 1 + (layers - one) // (two - one))


def fitted(recipe: Recipe, weights: Tensors, shape: Shape) -> Recipe:
    design = DESIGNS[recipe.name]._replace(channels=shape.width, depth=shape.depth)
    if recipe.route not in ("paper", *CONVERTING_ROUTES) and "working" not in weights:
        return released_recipe(recipe.name, recipe.route, design)
    teacher = None
    if "teacher.ranges" in weights:
        ours = design._replace(published=recipe.route not in OUR_ROUTES)
        teacher = teaching_design(
            ours, *shape_of(recipe, weights, "teacher."), weights["teacher.blocks.0.weight"]
        )
    return recipe_for(recipe.name, recipe.route, design, teacher)
