"""`picosr upscale` and `picosr restore`. Most of their options are those of `picosr.media.options`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from picosr.cli.options import Outputs, Recursive, flag
from picosr.cli.sizes import parse_sides, parse_size
from picosr.media.options import OPTIONS, Options, takes_options
from picosr.models.catalogue import AUTO, for_task
from picosr.pipeline.request import SIZING

Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT", help="Images, videos or folders; - is standard input.")
]
Format = Annotated[
    str | None,
    typer.Option(
        "-f", "--format", metavar="FORMAT", help="png, jpg, webp, tif, avif, mp4, ... Default: the input's."
    ),
]

# These options are given as text. A model file is read here, once for all the inputs.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "size": parse_size,
    "fit": lambda text: parse_sides(text, "--fit"),
    "model": lambda text: text if text == AUTO else for_task(text, "upscale"),
}


def _annotation(name: str) -> object:
    return Annotated[str | None if name in _PARSERS else OPTIONS[name].type, flag(name)]


@takes_options(annotation=_annotation)
def upscale(
    inputs: Inputs,
    output: Outputs = None,
    format: Format = None,
    recursive: Recursive = False,
    **options: Any,
) -> None:
    """Enlarge images, videos, or whole folders of them."""
    from picosr.cli.enlargement import Enlargement
    from picosr.cli.outputs import format_suffix

    parsed = {name: parse(options[name]) for name, parse in _PARSERS.items() if options.get(name) is not None}
    job = Enlargement(Options(**options | parsed), format_suffix(format))
    raise typer.Exit(job.run(inputs, output, recursive))


@takes_options(but=SIZING, annotation=_annotation)
def restore(
    inputs: Inputs,
    output: Outputs = None,
    format: Format = None,
    recursive: Recursive = False,
    **options: Any,
) -> None:
    """Denoise, deblock and deblur images, videos or folders, at their own size."""
    upscale(inputs, output, format, recursive, scale=1, restore=True, **options)
