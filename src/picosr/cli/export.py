"""`picosr export`."""

from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import check_target
from picosr.cli.console import say
from picosr.cli.options import Overwrite, Scale
from picosr.errors import UsageError
from picosr.models.catalogue import AUTO, load_model


def export(
    model: Annotated[
        str, typer.Option("-m", "--model", metavar="MODEL", help="A table model's name or file.")
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="PATH", help="The folder to write in, or the packed file."),
    ],
    scale: Scale = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="What files and identifiers start with, as in fast_x2."),
    ] = None,
    packed: Annotated[
        bool, typer.Option("--packed", help="Write one file for the C library instead.")
    ] = False,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="KIND", help="Fix the weights for pristine, compressed, noisy, soft or sharp input."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a table model as C99: a header, a source file and an example; or packed, for libpicosr."""
    from picosr.export import export_c, export_packed

    if packed:
        if name is not None:
            raise UsageError("--name is for C source; a packed model is named by -o")
        check_target(output, Path(model), overwrite)
        export_packed(
            model if model == AUTO else load_model(model, scale),
            output,
            source=source or "auto",
            overwrite=overwrite,
        )
        say(f"wrote {output}")
        return
    paths = export_c(load_model(model, scale), output, name=name, source=source, overwrite=overwrite)
    say(f"{output}: wrote {', '.join(path.name for path in paths)}")
