"""`picosr restore`."""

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


def restore(
    inputs: Inputs,
    output: Outputs = None,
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
    """Denoise, deblock and deblur images, videos or folders, at their own size."""
    from picosr.cli.enlargement import Enlargement
    from picosr.cli.outputs import format_suffix
    from picosr.media.options import Options
    from picosr.pipeline.plan import Treatment, resolve_model

    options = Options(
        scale=1,
        model=None if model is None else resolve_model(model),
        treatment=Treatment(source, strength, restore=True),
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
