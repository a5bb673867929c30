"""Checkpoints of format 1 do not record their form. This works it out from their tensors' names and shapes.

Later formats need no guess, so nothing is ever added here.
"""

from typing import Any

import numpy as np

from picosr.models.adder.design import DESIGNS
from picosr.models.adder.graph import PLANS, build_graph
from picosr.models.model import Tensors
from picosr.train.adder.recipes import CONVERTING_METHODS, PAPERS_RATE
from picosr.train.forms import record_of
from picosr.train.recipes import find_recipe


def _adder_shape(name: str, weights: Tensors, prefix: str = "") -> dict[str, int]:
    """Each step of depth adds the same number of layers. Scale 4 may add one more, which rounds away."""
    one, two = (len(build_graph(DESIGNS[name]._replace(depth=n), 2).layers) for n in (1, 2))
    depth = 1 + (len(weights[prefix + "ranges"]) - one) // (two - one)
    return {"width": len(weights[prefix + "blocks.0.weight"]), "depth": depth}


def _complete_adder(run: dict[str, Any], weights: Tensors) -> None:
    form = run["form"]
    form |= _adder_shape(run["recipe"], weights)
    if run["method"] in CONVERTING_METHODS:
        form["width"] *= 2
    elif run["method"] != "paper" and "working" not in weights:
        # picosr 0.1.0 trained our variant at one scale: the small networks by SOAP, and the others by Adam.
        small = form["plan"] == "small"
        form |= {"learner": "soap" if small else "adam", "published": False, "every_scale": False}
        run |= {"scale_named": True, "rate": run.get("rate") or (None if small else PAPERS_RATE)}
    if "teacher.ranges" in weights:
        # On one plane, only our variant has first filters that sum to zero. On RGB it matches its pupil.
        first = weights["teacher.blocks.0.weight"]
        zero_sum = np.abs(first.sum((1, 2, 3))).max() <= 1e-4 * np.abs(first).max()
        published = not zero_sum if PLANS[form["plan"]][1] == 1 else form["published"]
        form["teacher"] = [*_adder_shape(run["recipe"], weights, "teacher.").values(), published]


def migrated(old: dict[str, Any], weights: Tensors) -> dict[str, Any]:
    """A run of format 1, as format 2 holds it. `weights` are its form's parameters and buffers."""
    run = dict(old)
    run["method"] = run.pop("route")
    recipe = find_recipe(run["recipe"], run["method"])
    if run.get("scale_named") or run.get("paired"):
        recipe = recipe.at_one_scale or recipe
    form = run["form"] = record_of(recipe.form_at(run["scale"]))
    if (hinges := weights.get("network.base.hinges", weights.get("network.hinges"))) is not None:
        form["depth"], form["width"], _ = hinges.shape
    exits = any(name.endswith(".exits") for name in weights)
    if form["kind"] == "net":
        form |= {"exits": exits, "crisp": exits}
    elif form["kind"] == "net-luma":
        form["exits"] = exits
    elif form["kind"] == "lut-entries" and "entries.0" not in weights:
        form["kind"] = "lut-grids"
    elif form["kind"] == "adder":
        _complete_adder(run, weights)
    return run
