"""The options that several commands take."""

from collections.abc import Mapping
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

import typer

from picosr.media.options import OPTIONS


def flag(name: str, options: Mapping[str, Field[Any]] = OPTIONS, /, **changes: str) -> Any:
    """The command's form of one of the `options`, which are by default those of a file job."""
    metadata = options[name].metadata
    return typer.Option(*metadata["flags"] or ["--" + name.replace("_", "-")], **metadata["about"] | changes)


Models = Annotated[
    list[str] | None,
    typer.Option("-m", "--model", metavar="MODEL", help="A model's name or file. May be repeated."),
]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        "-m",
        "--model",
        metavar="MODEL",
        help="A model's name or file, a folder of outputs, or FILE.py:FUNCTION. May be repeated.",
    ),
]
Scales = Annotated[
    list[int] | None,
    typer.Option(
        "-s", "--scale", metavar="SCALE", help="May be repeated. Default: the smallest that the models share."
    ),
]
SHRINK = typer.Option(metavar="FILTER", help="How to shrink: bicubic (standard), box, bilinear or lanczos.")
Shrink = Annotated[str, SHRINK]
Jpeg = Annotated[
    int | None, typer.Option(metavar="QUALITY", min=1, max=100, help="Compress the shrunk image as JPEG.")
]
Degrade = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Make inputs by a row of the field suite, such as soft or jpeg-75. May be repeated.",
    ),
]
Low = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The inputs that go with the ground truth, if names do not tell."),
]
TaskName = Annotated[
    str | None,
    typer.Option(
        "--task", metavar="TASK", help="upscale or demosaic. Default: that of the models, or upscale."
    ),
]
Pattern = Annotated[
    str | None, typer.Option(metavar="RGGB", help="For demosaicing: RGGB (standard), BGGR, GRBG or GBRG.")
]
Threads = Annotated[int | None, flag("threads")]
Overwrite = Annotated[bool, flag("overwrite")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Scale = Annotated[
    int | None,
    typer.Option("-s", "--scale", metavar="SCALE", help="Default: the smallest that the models have."),
]
Crop = Annotated[
    str | None, typer.Option(metavar="X,Y,W,H", help="The part to show. Default: the most detailed.")
]
Outputs = Annotated[
    str | None,
    typer.Option(
        "-o", "--output", metavar="FILE|DIR", help="Default: beside each input; - is standard output."
    ),
]
Recursive = Annotated[bool, typer.Option("-r", "--recursive", help="Take the folders below too.")]
Source = Annotated[str, flag("source_kind")]
