"""`picosr import`."""

from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import refuse_existing
from picosr.cli.console import say
from picosr.cli.options import Overwrite
from picosr.models.file import save_model


def import_tables(
    tables: Annotated[
        list[Path],
        typer.Argument(
            metavar="NPY_FILE_OR_DIR...", help="An SR-LUT table, or a MuLUT model's tables or their folder."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Make a model file from MuLUT or SR-LUT .npy tables."""
    from picosr.models.lut import npy

    refuse_existing(output, overwrite)
    model = npy.import_tables(tables, output.stem)
    save_model(model, output, overwrite=overwrite)
    stages = " + ".join(str(len(stage.tables)) for stage in model.stages)
    say(f"{output}: x{model.scale}, tables by stage {stages}, {model.cost().table_bytes / 2**20:.3f} MiB")
