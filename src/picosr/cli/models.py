"""`picosr models`."""

from picosr.cli.console import print_json, print_table
from picosr.cli.options import Json
from picosr.models.catalogue import CATALOGUE, DEFAULT_DEMOSAICER, DEFAULT_MODEL


def models(as_json: Json = False) -> None:
    """List the models that picosr knows by name."""
    if as_json:
        print_json(
            [
                {"name": e.name, "task": e.task, "scale": s, "trained": e.trained(s), "summary": e.summary}
                for e in CATALOGUE.values()
                for s in e.scales
            ]
        )
        return
    rows = [
        (
            e.name,
            e.task,
            " ".join(f"x{s}" for s in e.scales if e.trained(s)) or "no weights",
            e.summary + (" (default)" if e.name in (DEFAULT_MODEL, DEFAULT_DEMOSAICER) else ""),
        )
        for e in CATALOGUE.values()
    ]
    print_table(("model", "task", "scales", "about"), rows, text_columns=4)
