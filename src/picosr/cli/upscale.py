"""`picosr upscale`."""

from typing import Annotated

import typer

from picosr.cli.options import (
    Outputs,
    Overwrite,
    Recursive,
    Threads,
)
from picosr.media.formats import MAX_PIXELS

Option = typer.Option


def upscale(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Images, videos or folders; - is standard input.")
    ],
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
    model: Annotated[
        str | None,
        Option(
            "-m", "--model", metavar="MODEL", help="A name or a model file. Default: what suits each file."
        ),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            "-f",
            "--format",
            metavar="FORMAT",
            help="png, jpg, webp, tif, avif, mp4, ... Default: the input's.",
        ),
    ] = None,
    recursive: Recursive = False,
    overwrite: Overwrite = False,
    wrap: Annotated[
        bool, Option("--wrap", help="Join opposite edges, so that a texture still tiles.")
    ] = False,
    strip: Annotated[
        bool, Option("--strip", help="Leave out metadata, location included. The look is kept.")
    ] = False,
    quality: Annotated[
        int | None,
        Option(
            min=1, max=100, metavar="Q", help="Default: 95, or 90 for AVIF. In all but JPEG, 100 is lossless."
        ),
    ] = None,
    codec: Annotated[
        str | None, Option(metavar="NAME", help="For video: h264, hevc, av1, vp9, prores, ffv1 or png.")
    ] = None,
    crf: Annotated[float | None, Option(metavar="N", help="For video: lower is better and larger.")] = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="For video: from ultrafast to veryslow. Slower is smaller.")
    ] = None,
    threads: Threads = None,
    max_pixels: Annotated[
        int,
        Option(
            min=1,
            metavar="N",
            help="Refuse an image with more pixels in all, or a video with more in a frame.",
        ),
    ] = MAX_PIXELS,
) -> None:
    """Enlarge images, videos, or whole folders of them."""
    from picosr.cli.enlargement import Enlargement
    from picosr.cli.outputs import format_suffix
    from picosr.cli.sizes import parse_sides, parse_size
    from picosr.media.options import Options
    from picosr.pipeline.plan import resolve_model

    options = Options(
        scale=scale,
        size=None if size is None else parse_size(size),
        fit=None if fit is None else parse_sides(fit, "--fit"),
        model=None if model is None else resolve_model(model),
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
