"""The options that the measuring and drawing commands share, and the models that they name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer

from picosr.atomic import refuse_existing
from picosr.cli.console import say
from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE, DEFAULT_DEMOSAICER, DEFAULT_MODEL, load_model
from picosr.models.cost import Counted
from picosr.models.model import Model, Pixels, Task

if TYPE_CHECKING:
    from picosr.measure.protocol import Protocol
    from picosr.report.comparison import Box

Loaded = TypeVar("Loaded", bound=Counted)

USUAL_MODELS: dict[Task, list[str]] = {
    "upscale": ["bicubic", DEFAULT_MODEL],
    "demosaic": ["demosaic-bilinear", DEFAULT_DEMOSAICER],
}

Models = Annotated[
    list[str] | None,
    typer.Option("-m", "--model", metavar="MODEL", help="A model's name or file. May be repeated."),
]
Scales = Annotated[
    list[int] | None,
    typer.Option(
        "-s", "--scale", metavar="SCALE", help="May be repeated. Default: the smallest that the models share."
    ),
]
Shrink = Annotated[
    str, typer.Option(metavar="FILTER", help="How to shrink: bicubic (standard), box, bilinear or lanczos.")
]
Jpeg = Annotated[
    int | None, typer.Option(metavar="QUALITY", min=1, max=100, help="Compress the shrunk image as JPEG.")
]
TaskName = Annotated[
    str | None,
    typer.Option(
        "--task", metavar="TASK", help="upscale or demosaic. Default: that of the models, or upscale."
    ),
]
Pattern = Annotated[
    str | None, typer.Option(metavar="RGGB", help="For demosaicing: RGGB (standard), BGGR, GRBG or GBRG.")
]
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: every core.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def parse_crop(crop: str, picture: Pixels) -> "Box":
    from picosr.report.comparison import Box

    if not re.fullmatch(r"\d{1,9}(, ?\d{1,9}){3}", crop):
        raise UsageError(f"--crop takes X,Y,WIDTH,HEIGHT such as 100,80,64,64, not {crop!r}")
    box = Box(*map(int, crop.split(",")))
    height, width = picture.shape[:2]
    if not (0 < box.width <= width - box.x and 0 < box.height <= height - box.y):
        raise UsageError(f"--crop {crop} is empty or reaches outside the {width}x{height} pixels")
    return box


def check_drawing(output: Path, image: Path, overwrite: bool) -> None:
    """Refuse to draw a picture's sheet over that picture, or over any file without `overwrite`."""
    if output.exists() and image.exists() and output.samefile(image):
        raise UsageError(f"{output}: is the picture itself; name another file to write")
    refuse_existing(output, overwrite)


def trained_models(scale: int) -> list[Model]:
    """Every model of the catalogue that can run at `scale`."""
    return [load_model(e.name, scale) for e in CATALOGUE.values() if scale in e.scales and e.trained(scale)]


def select_task(asked: str | None, names: Sequence[str] | None) -> Task:
    """The one task that `--task` and all the models share."""
    if asked is not None and asked not in USUAL_MODELS:
        raise UsageError(f"unknown task '{asked}'; choose from {', '.join(USUAL_MODELS)}")
    task = asked
    for name in names or ():
        own = (CATALOGUE[name] if name in CATALOGUE else load_model(name)).task
        if task not in (None, own):
            other = f"--task is {task}" if asked else f"the others {task}"
            raise UsageError(f"{name} is a model for the task {own}, but {other}; take one task at a time")
        task = own
    return task or "upscale"


def select_protocol(task: Task, scale: int, shrink: str, jpeg: int | None, pattern: str | None) -> "Protocol":
    """Refuses the options of the other task."""
    from picosr.measure.protocol import Demosaicing, Upscaling

    if task == "upscale":
        if pattern is not None:
            raise UsageError("--pattern is for demosaicing; add --task demosaic, or leave it out")
        return Upscaling(scale, shrink, jpeg)
    if shrink != "bicubic" or jpeg:
        raise UsageError("--shrink and --jpeg are for upscaling; leave them out of demosaicing")
    return Demosaicing(pattern="RGGB" if pattern is None else pattern.upper())


def select_models(names: Sequence[str], scales: Sequence[int] | None) -> dict[int, list[Model]]:
    return select_loaded(names, scales, load_model)


def select_loaded(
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


def _told_apart(models: dict[str, Loaded]) -> list[Loaded]:
    """Files of the same name go by their paths."""
    names = [model.name for model in models.values()]
    return [
        replace(cast(Any, m), name=given) if names.count(m.name) > 1 else m for given, m in models.items()
    ]
