"""`picosr upscale`."""

from typing import Annotated

import typer

from picosr.cli.options import (
    Codec,
    Crf,
    Format,
    Inputs,
    MaxPixels,
    OneModel,
    Outputs,
    Overwrite,
    Preset,
    Quality,
    Recursive,
    Source,
    Strength,
    Strip,
    Threads,
    Wrap,
)
from picosr.media.formats import MAX_PIXELS

Option = typer.Option


def upscale(
    inputs: Inputs,
    output: Outputs = None,
    scale: Annotated[
        float | None,
        Option(
            "-s", "--scale", metavar="SCALE", help="Any number from 1 up. Default: 2, or a model file's own."
        ),
    ] = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="The exact size. Leave out W or H to keep the shape.")
    ] = None,
    fit: Annotated[
        str | None, Option(metavar="WxH", help="The largest size of the same shape within this box.")
    ] = None,
    model: OneModel = None,
    source: Source = "auto",
    strength: Strength = 1.0,
    format: Format = None,
    recursive: Recursive = False,
    overwrite: Overwrite = False,
    wrap: Wrap = False,
    strip: Strip = False,
    quality: Quality = None,
    codec: Codec = None,
    crf: Crf = None,
    preset: Preset = None,
    threads: Threads = None,
    max_pixels: MaxPixels = MAX_PIXELS,
) -> None:
    """Enlarge images, videos, or whole folders of them."""
    from picosr.cli.enlargement import Enlargement
    from picosr.cli.outputs import format_suffix
    from picosr.cli.sizes import parse_sides, parse_size
    from picosr.media.options import Options
    from picosr.pipeline.plan import Treatment, resolve_model

    options = Options(
        scale=scale,
        size=None if size is None else parse_size(size),
        fit=None if fit is None else parse_sides(fit, "--fit"),
        model=None if model is None else resolve_model(model),
        treatment=Treatment(source, strength),
        wrap=wrap,
        strip=strip,
        quality=quality,
        codec=codec,
        crf=crf,
        preset=preset,
        threads=threads,
        overwrite=overwrite,
        max_pixels=max_pixels,
    )
    raise typer.Exit(Enlargement(options, format_suffix(format)).run(inputs, output, recursive))
