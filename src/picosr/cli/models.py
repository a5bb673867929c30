"""`picosr models`."""

from typing import Annotated

import typer

from picosr.cli.console import print_json, print_table, say
from picosr.cli.options import Json
from picosr.models.catalogue import AUTO, CATALOGUE, DEFAULT_DEMOSAICER


def models(
    every: Annotated[
        bool, typer.Option("--all", help="Also list the architectures that ship without weights.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the models that are ready to run. JSON has every name."""
    if as_json:
        print_json(
            [
                {
                    "name": e.name,
                    "task": e.task,
                    "scale": s,
                    "trained": e.trained(s),
                    "restores": e.restores,
                    "summary": e.summary,
                }
                for e in CATALOGUE.values()
                for s in e.scales
            ]
        )
        return
    shown = [e for e in CATALOGUE.values() if every or any(map(e.trained, e.scales))]
    about = "Chooses drawing, photo, nearest or balanced by the picture (default)"
    rows = [(AUTO, "upscale, restore", "x2 x3 x4", about)]
    rows += [
        (
            e.name,
            e.task + ", restore" * e.restores,
            " ".join(f"x{s}" for s in e.scales if e.trained(s)) or "no weights",
            e.summary + (" (default)" if e.name == DEFAULT_DEMOSAICER else ""),
        )
        for e in shown
    ]
    print_table(("model", "task", "scales", "about"), rows, text_columns=4)
    if hidden := len(CATALOGUE) - len(shown):
        say(f"--all also lists {hidden} architectures that ship without weights")
