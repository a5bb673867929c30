"""The command line: a file per command, or per pair. Commands import what they need when they run."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from picosr.cli.console import report_error
from picosr.cli.process import end_quickly, ending_on_signals, fill_closed_descriptors
from picosr.errors import PicosrError, UsageError

COMMANDS = {
    "upscale": "upscale:upscale",
    "restore": "upscale:restore",
    "play": "play:play",
    "demosaic": "demosaic:demosaic",
    "models": "models:models",
    "import": "import_tables:import_tables",
    "train": "train:train",
    "eval": "eval:eval_",
    "energy": "energy:energy",
    "compare": "compare:compare",
    "features": "features:features",
    "export": "export:export",
    "results": "results:results",
    "reproduce": "reproduce:reproduce",
    "web": "web:web",
}
"""Each command's module and function. Only the one that is called is imported, for a quick start."""
# The collector waits for so many new objects, which is more than starting makes. Its default is 700 to 2,000.
_YOUNG_OBJECTS = 100_000


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"picosr {version('picosr')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _app(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        help="Enlarge, restore and demosaic images and video, with table look-ups and additions.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in names:
        module, function = COMMANDS[name].split(":")
        app.command(name)(getattr(import_module(f"{__name__}.{module}"), function))
    return app


def main() -> None:
    """Run the command. Exit status: 0 done, 1 some input failed, 2 wrong call."""
    try:
        _app([name for name in sys.argv[1:2] if name in COMMANDS] or list(COMMANDS))(prog_name="picosr")
    except (PicosrError, OSError) as error:
        report_error(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def start() -> None:
    """`main` as a program of its own. Searching its modules for garbage would take a tenth of a short run."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    fill_closed_descriptors()
    is_enlarging = sys.argv[1:2] in (["upscale"], ["restore"])
    if is_enlarging:  # NumPy would start a thread on each core, and they would spin with nothing to do.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with ending_on_signals():
            main()
    except SystemExit as end:
        if is_enlarging and not end.code:
            end_quickly()
        raise
    finally:
        if "torch" not in sys.modules:  # Triton, which it loads, would report all that is frozen as leaked
            gc.freeze()
