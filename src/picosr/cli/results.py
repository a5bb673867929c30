"""`picosr results`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import atomic_path, refuse_existing
from picosr.cli.console import say
from picosr.cli.eval import score_folders
from picosr.cli.selection import Overwrite, Threads, trained_models
from picosr.errors import InputError

_SCALES = (2, 3, 4)


def results(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Set5, Set14, BSD100, Urban100 or Manga109.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The Markdown page.")],
    recorded: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON scores of models that ship no weights.")
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Write the page that sets our scores beside the published."""
    from picosr.measure.datasets import STANDARD_SETS, find_dataset
    from picosr.measure.protocol import Upscaling
    from picosr.report.figures import measured_figures, recorded_figures
    from picosr.report.results import results_page

    refuse_existing(output, overwrite)
    names = []
    for folder in folders:
        if not (name := find_dataset(folder, _SCALES[0]).standard_name):
            sets = ", ".join(f"{name} ({count} images)" for name, count in STANDARD_SETS.items())
            raise InputError(f"{folder}: not a whole standard set; give {sets}, or use 'picosr eval'")
        names.append(name)
    models = {scale: [m for m in trained_models(scale) if m.task == "upscale"] for scale in _SCALES}
    shipped = {(model.name, scale) for scale in models for model in models[scale]}
    earlier = recorded_figures(recorded, skip=shipped) if recorded else []

    scored, failed = score_folders(folders, {Upscaling(scale): models[scale] for scale in models}, threads)
    if failed:
        raise typer.Exit(1)
    options = [*(["--recorded", str(recorded)] if recorded else []), "-o", str(output), "--overwrite"]
    command = shlex.join(["picosr", "results", *(f"SETS/{name}" for name in names), *options])
    with atomic_path(output, overwrite=overwrite) as temporary:
        temporary.write_text(results_page(measured_figures(scored) + earlier, command), "utf-8")
    say(f"wrote {output}")
