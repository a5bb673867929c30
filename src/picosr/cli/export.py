"""`picosr export`."""

from pathlib import Path
from typing import Annotated

import typer

from picosr.cli.console import say
from picosr.cli.options import (
    Overwrite,
    Scale,
)
from picosr.models.catalogue import load_model


def export(
    model: Annotated[
        str, typer.Option("-m", "--model", metavar="MODEL", help="A table model's name or file.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write in.")],
    scale: Scale = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="What files and identifiers start with, as in fast_x2."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a table model as C99: a header, a source file and an example."""
    from picosr.export import export_c

    paths = export_c(load_model(model, scale), output, name=name, overwrite=overwrite)
    say(f"{output}: wrote {', '.join(path.name for path in paths)}")
