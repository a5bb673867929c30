"""The task, the models and the protocol that a measuring or drawing command's options name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from picosr.cli.console import say
from picosr.errors import UsageError
from picosr.models.catalogue import DEFAULT_DEMOSAICER, DEFAULT_MODEL, ModelSet, load_model
from picosr.models.cost import Counted
from picosr.models.model import Task

if TYPE_CHECKING:
    from picosr.measure.methods import Method

Loaded = TypeVar("Loaded", bound=Counted)
Named = TypeVar("Named", bound="Counted | Method")

USUAL_MODELS: dict[Task, list[str]] = {
    "upscale": ["bicubic", DEFAULT_MODEL],
    "demosaic": ["demosaic-bilinear", DEFAULT_DEMOSAICER],
}


def select_task(asked: str | None, names: Sequence[str] | None) -> Task:
    """The one task that `--task` and all the models share."""
    if asked is not None and asked not in USUAL_MODELS:
        raise UsageError(f"unknown task '{asked}'; choose from {', '.join(USUAL_MODELS)}")
    task = asked
    for name in names or ():
        own = ModelSet.of(name).task
        if task not in (None, own):
            other = f"--task is {task}" if asked else f"the others {task}"
            raise UsageError(f"{name} is a model for the task {own}, but {other}; take one task at a time")
        task = own
    return task or "upscale"


def select_methods(
    names: Sequence[str] | None, task_name: str | None, scales: Sequence[int] | None
) -> "tuple[Task, dict[int, list[Method]]]":
    """The task, and at each scale our models, then the functions and the folders of outputs among `names`."""
    from picosr.measure.methods import foreign_method

    foreign = {name: method for name in dict.fromkeys(names or ()) if (method := foreign_method(name))}
    ours = [name for name in names or () if name not in foreign]
    task = select_task(task_name, ours)
    models = select_models(ours or USUAL_MODELS[task], scales, load_model)
    return task, {
        scale: [*(group if ours or not foreign else ()), *_told_apart(foreign)]
        for scale, group in models.items()
    }


def select_models(
    names: Sequence[str], scales: Sequence[int] | None, load: Callable[[str, int | None], Loaded]
) -> dict[int, list[Loaded]]:
    """The models at each scale. A model may lack some of several scales, but not all."""
    scales = scales or [max(load(name, None).scale for name in names)]
    chosen: dict[int, dict[str, Loaded]] = {scale: {} for scale in scales}
    gaps = []
    for name in dict.fromkeys(names):
        errors = []
        for scale, models in chosen.items():
            try:
                models[name] = load(name, scale)
            except UsageError as error:
                errors.append(error)
        if len(errors) == len(chosen):
            raise errors[0]
        gaps += errors
    for scale, models in chosen.items():
        if not models:
            raise UsageError(f"none of these models has scale {scale}; see 'picosr models'")
    for gap in gaps:
        say(f"left out: {gap}")
    return {scale: _told_apart(models) for scale, models in chosen.items()}


def _told_apart(models: dict[str, Named]) -> list[Named]:
    """Files of the same name go by their paths."""
    names = [model.name for model in models.values()]
    return [
        replace(cast(Any, m), name=given) if names.count(m.name) > 1 else m for given, m in models.items()
    ]
