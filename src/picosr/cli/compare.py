"""`picosr compare`."""

from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import atomic_path, check_target
from picosr.cli.console import say
from picosr.cli.options import (
    Jpeg,
    Methods,
    Overwrite,
    Pattern,
    Scale,
    Shrink,
    TaskName,
    Threads,
)
from picosr.cli.selection import select_methods
from picosr.cli.sizes import parse_crop
from picosr.errors import InputError, UsageError

# The most pixels in one panel. A page holds a PNG of each, and a sheet lays them all side by side.
_PANEL_PIXELS = {".html": 25_000_000, ".png": 4_000_000}
# The side of the automatic crop, in input pixels.
_CROP_SIDE = 32


def compare(
    image: Annotated[Path, typer.Argument(help="The ground truth, or with --no-truth the models' input.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A .png sheet or an .html page.")
    ],
    models: Methods = None,
    scale: Scale = None,
    crop: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,W,H", help="The part to show. Default: a sheet's most detailed; a page's all."
        ),
    ] = None,
    no_truth: Annotated[
        bool, typer.Option("--no-truth", help="Take the picture as the input, and give no scores.")
    ] = False,
    task_name: TaskName = None,
    shrink: Shrink = "bicubic",
    jpeg: Jpeg = None,
    pattern: Pattern = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Show what several models make of one picture.

    The picture is shrunk or made a mosaic, restored, and scored. Without -m, by plain interpolation and the
    default model.
    """
    from picosr.measure.methods import Outputs
    from picosr.measure.protocol import choose_protocol
    from picosr.media import read_pixels
    from picosr.media.folders import display_name
    from picosr.report.comparison import Box, compare_with_truth, compare_without_truth, most_detailed
    from picosr.report.page import build_page
    from picosr.report.sheet import draw_sheet

    if (suffix := output.suffix.lower()) not in _PANEL_PIXELS:
        raise UsageError(f"{output}: name a .png file for a sheet, or an .html file for a page")
    check_target(output, image, overwrite)
    task, by_scale = select_methods(models, task_name, None if scale is None else [scale])
    [(scale, chosen)] = by_scale.items()
    chosen = [m.paired([image], image.parent.name, scale) if isinstance(m, Outputs) else m for m in chosen]
    protocol = choose_protocol(task, scale, shrink, jpeg, pattern)
    if no_truth and (shrink != "bicubic" or jpeg):
        raise UsageError("--shrink and --jpeg degrade a ground truth, so they do not go with --no-truth")

    picture = read_pixels(image)
    if no_truth and task == "demosaic" and (picture.ndim == 3 or min(picture.shape) < 2):
        raise InputError(f"{image}: --no-truth takes a mosaic: a grey image of at least 2x2 pixels")
    try:
        problem = None if no_truth else protocol.pose(picture)
    except InputError as error:
        raise InputError(f"{image}: {error}; pass --no-truth to use it as it is") from error
    picture, growth = (problem.truth, 1) if problem else (picture, scale)
    if crop is not None:
        region = parse_crop(crop, picture)
    elif suffix == ".png":
        region = most_detailed(picture, _CROP_SIDE * max(2, scale) // growth)
    else:
        region = Box(0, 0, picture.shape[1], picture.shape[0])
    if region.width * region.height * growth**2 > _PANEL_PIXELS[suffix]:
        raise InputError(
            f"{image}: {region.width * growth}x{region.height * growth} pixels a model is over the limit of "
            f"{_PANEL_PIXELS[suffix] // 10**6} megapixels for {suffix}; choose a smaller part with --crop"
        )

    title = protocol.title(display_name(image))
    if problem:
        comparison = compare_with_truth(title, image, problem, region, protocol, chosen, threads)
    else:
        comparison = compare_without_truth(title, image, picture, region, protocol, chosen, threads)
    with atomic_path(output, overwrite=overwrite) as temporary:
        if suffix == ".png":
            draw_sheet(comparison).save(temporary)
        else:
            temporary.write_text(build_page(comparison), "utf-8")
    say(f"wrote {output}")
