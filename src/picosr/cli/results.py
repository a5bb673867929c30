"""`picosr results`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import atomic_path, refuse_existing
from picosr.cli.console import say
from picosr.cli.options import Overwrite, Threads
from picosr.errors import InputError
from picosr.models.catalogue import trained_models

_SCALES = (2, 3, 4)


def results(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Set5, Set14, BSD100, Urban100, Manga109, Kodak or McMaster."),
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The Markdown page.")],
    recorded: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="JSON scores of methods that do not ship. May be repeated."),
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Write the page that sets our scores beside the published."""
    from picosr.cli.scoring import score_folders
    from picosr.data.datasets import KNOWN_SETS, MOSAIC_SETS, find_dataset
    from picosr.measure.protocol import Demosaicing, Protocol, Upscaling
    from picosr.report.figures import measured_figures, recorded_figures
    from picosr.report.results import results_page

    refuse_existing(output, overwrite)
    names = []
    for folder in folders:
        if not (name := find_dataset(folder, _SCALES[0]).standard_name):
            sets = ", ".join(f"{name} ({count} images)" for name, count in KNOWN_SETS.items())
            raise InputError(f"{folder}: not a whole standard set; give {sets}, or use 'picosr eval'")
        names.append(name)
    models = {scale: trained_models(scale) for scale in (1, *_SCALES)}
    shipped = {(model.name, scale) for scale in models for model in models[scale]}
    earlier = [figures for path in recorded or () for figures in recorded_figures(path, skip=shipped)]

    scored = []
    for folder, name in dict(zip(folders, names, strict=True)).items():
        protocols: list[Protocol] = [Demosaicing()] if name in MOSAIC_SETS else [*map(Upscaling, _SCALES)]
        found, failed = score_folders([folder], {p: models[p.scale] for p in protocols}, threads)
        if failed:
            raise typer.Exit(1)
        scored += found
    options = [word for path in recorded or () for word in ("--recorded", str(path))]
    options += ["-o", str(output), "--overwrite"]
    command = shlex.join(["picosr", "results", *(f"SETS/{name}" for name in names), *options])
    with atomic_path(output, overwrite=overwrite) as temporary:
        temporary.write_text(results_page(measured_figures(scored) + earlier, command), "utf-8")
    say(f"wrote {output}")
