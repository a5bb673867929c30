"""`picosr export`."""

from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import check_target
from picosr.cli.console import say
from picosr.cli.options import Overwrite
from picosr.errors import UsageError
from picosr.models.catalogue import load_model


def export(
    model: Annotated[
        str, typer.Option("-m", "--model", metavar="MODEL", help="A table model's name or file.")
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="PATH", help="The folder to write in, or the packed file."),
    ],
    scale: Annotated[
        float | None,
        typer.Option(
            "-s", "--scale", metavar="SCALE", help="Default: the smallest. With --packed, also 1.5."
        ),
    ] = None,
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
        export_packed(model, output, scale=scale, source=source or "auto", overwrite=overwrite)
        say(f"wrote {output}")
        return
    if scale is not None and scale % 1:
        raise UsageError(f"C source has a whole scale, not {scale:g}; add --packed for the C library")
    paths = export_c(
        load_model(model, None if scale is None else int(scale)),
        output,
        name=name,
        source=source,
        overwrite=overwrite,
    )
    say(f"{output}: wrote {', '.join(path.name for path in paths)}")
