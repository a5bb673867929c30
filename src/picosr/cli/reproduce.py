"""`picosr reproduce`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import atomic_path, refuse_existing
from picosr.cli.console import say
from picosr.cli.options import Overwrite, Threads
from picosr.errors import InputError
from picosr.models.catalogue import CATALOGUE, load_counted, load_model
from picosr.models.cost import Counted
from picosr.models.model import Model

# The other routes leave a part of the model out.
_WHOLE_ROUTES = ("direct", "tied", "converted", "converted-tied", "paper", "paper-form", "network")


def _standard_sets(folders: Sequence[Path]) -> dict[str, Path]:
    """Each folder is a standard set, or holds some, perhaps under `test` or `benchmark`."""
    from picosr.data.datasets import KNOWN_SETS, find_dataset

    sets: dict[str, Path] = {}
    for folder in folders:
        found: dict[str, Path] = {}
        for path in (
            folder,
            *(p for under in ("", "test", "benchmark") for p in sorted((folder / under).glob("*/"))),
        ):
            with suppress(InputError):  # any other folder may be empty, or laid out in any way
                if name := find_dataset(path, 2).standard_name:
                    found.setdefault(name, path)
        if not found:
            known = ", ".join(f"{name} ({count} images)" for name, count in KNOWN_SETS.items())
            raise InputError(f"{folder}: neither is nor holds a whole standard set; give {known}")
        sets |= found
    return sets


def _additions(model: Counted) -> float:
    return sum(model.cost().additions.values())


def _trained(folder: Path) -> dict[tuple[str, int], Model]:
    """The models in a folder, named by recipe and route. One of full size also goes by its recipe alone."""
    if not (paths := sorted(folder.glob("*.safetensors"))):
        raise InputError(f"{folder}: no model files; --weights takes a folder that 'picosr train' wrote into")
    found: dict[tuple[str, int], Model] = {}
    for path in paths:
        model = load_model(path)
        origin = getattr(model, "origin", {})
        if origin.get("recipe") not in CATALOGUE:
            raise InputError(f"{path}: does not say which recipe made it; take it out of {folder}")
        recipe, route = origin["recipe"], origin.get("route", "direct")
        whole = route in _WHOLE_ROUTES and _additions(model) == _additions(load_counted(recipe, model.scale))
        for name in (f"{recipe}, {route}", *[recipe] * whole):
            for scale in model.scales:
                if route == "direct" or (name, scale) not in found:
                    found[name, scale] = replace(load_model(model, scale), name=name)
    return found


def reproduce(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SETS]...", help="Standard sets, or a folder of them. Default: $PICOSR_DATA."
        ),
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Models that you trained, to fill the rows left out.")
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Regenerate the tables and figures of MuLUT and AdderSR, beside the published."""
    from picosr.cli.scoring import score_folders
    from picosr.data.datasets import MOSAIC_SETS
    from picosr.report.reproduction import Reproduction, protocol_at, wanted_models

    refuse_existing(output / "index.html", overwrite)
    sets = _standard_sets(folders or [Path(data) for data in [os.environ.get("PICOSR_DATA")] if data])
    trained = _trained(weights) if weights else {}
    models = {
        (name, scale): trained.get((name, scale)) or load_model(name, scale)
        for name, scale in wanted_models()
        if (name, scale) in trained or (name in CATALOGUE and CATALOGUE[name].trained(scale))
    }
    output.mkdir(parents=True, exist_ok=True)

    results = []
    for name, folder in sets.items():
        scales = (1,) if name in MOSAIC_SETS else (2, 3, 4)
        plan = {protocol_at(s): [model for model in models.values() if model.scale == s] for s in scales}
        found, failed = score_folders([folder], plan, threads)
        if failed:
            raise typer.Exit(1)
        results += found
    with ExitStack() as files:  # no file gets its name until all are whole

        def place(name: str) -> Path:
            return files.enter_context(atomic_path(output / name, overwrite=overwrite))

        Reproduction(sets, models, place, threads).write(results)
    if not sets:
        say("no test set was named, so the page has counts and energies, but no scores or pictures")
    say(f"wrote {output / 'index.html'}; its last section lists what was left out")
