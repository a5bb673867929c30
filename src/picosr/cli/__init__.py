"""The command line: a file per command. Commands import what they need when they run."""

import sys
from typing import Annotated

import typer

from picosr.cli import (
    compare,
    demosaic,
    energy,
    eval,
    export,
    features,
    import_tables,
    models,
    results,
    train,
    upscale,
)
from picosr.cli.console import report_error
from picosr.errors import PicosrError, UsageError

app = typer.Typer(
    help="Enlarge images and video, and demosaic sensor data, with table look-ups and additions.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"picosr {version('picosr')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command("upscale")(upscale.upscale)
app.command("demosaic")(demosaic.demosaic)
app.command("models")(models.models)
app.command("import")(import_tables.import_tables)
app.command("train")(train.train)
app.command("eval")(eval.eval_)
app.command("energy")(energy.energy)
app.command("compare")(compare.compare)
app.command("features")(features.features)
app.command("export")(export.export)
app.command("results")(results.results)


def main() -> None:
    """Run the command. Exit status: 0 done, 1 some input failed, 2 wrong call."""
    try:
        app(prog_name="picosr")
    except (PicosrError, OSError) as error:
        report_error(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
