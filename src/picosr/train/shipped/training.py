"""The terms in which a weight file's making is written down."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from picosr.models.model import StoredModel
from picosr.train.recipe import Recipe
from picosr.train.recipes import find_recipe


@dataclass(frozen=True)
class Training:
    """One run. The runs that it names are made before it."""

    recipe: Recipe
    scale: int | None
    """None is every scale at once, for a recipe that can learn them so."""
    steps: int
    init: "Training | None" = None
    label: str = ""
    """What sets this run apart from the others of its recipe, method and scale."""
    seed: int = 0
    width: int | None = None
    folders: tuple[str, ...] = ("open",)
    keeps: "tuple[tuple[Training, str], ...]" = ()
    """Runs whose tensors the form carries unchanged, each with the prefix of those tensors' names."""

    @property
    def name(self) -> str:
        words = self.recipe.name, self.recipe.method, self.label, f"x{self.scale}" if self.scale else ""
        return "_".join(filter(None, words))


@dataclass(frozen=True)
class WeightFile:
    """`assemble` makes the file's model from that of `run`, followed by those of `others`."""

    run: Training
    others: tuple[Training, ...] = ()
    assemble: Callable[..., StoredModel] = lambda model: model

    @property
    def name(self) -> str:
        return self.run.recipe.name + (f"_x{self.run.scale}" if self.run.scale else "")


def recipe(name: str, method: str | None = None, **changes: Any) -> Recipe:
    return replace(find_recipe(name, method), **changes)
