"""The options that `eval`, `energy` and `compare` share, and the models that they name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from picosr.cli.console import say
from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE, load_model
from picosr.models.model import Model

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
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: every core.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def trained_models(scale: int) -> list[Model]:
    """Every model of the catalogue that can run at `scale`."""
    return [load_model(e.name, scale) for e in CATALOGUE.values() if scale in e.scales and e.trained(scale)]


def select_models(names: Sequence[str], scales: Sequence[int] | None) -> dict[int, list[Model]]:
    """The models at each scale. A model may lack some of several scales, but not all."""
    scales = scales or [max(load_model(name).scale for name in names)]
    chosen: dict[int, dict[str, Model]] = {scale: {} for scale in scales}
    gaps = []
    for name in dict.fromkeys(names):
        errors = []
        for scale, models in chosen.items():
            try:
                models[name] = load_model(name, scale)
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


def _told_apart(models: dict[str, Model]) -> list[Model]:
    """Files of the same name go by their paths."""
    names = [model.name for model in models.values()]
    return [replace(m, name=given) if names.count(m.name) > 1 else m for given, m in models.items()]
