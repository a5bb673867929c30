"""`picosr compare`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picosr.atomic import atomic_path, check_target
from picosr.cli.console import say
from picosr.cli.options import (
    SHRINK,
    Jpeg,
    Methods,
    Overwrite,
    Pattern,
    Scale,
    Source,
    TaskName,
    Threads,
    flag,
)
from picosr.cli.selection import select_methods
from picosr.cli.sizes import parse_crop
from picosr.errors import InputError, UsageError
from picosr.media.options import Options

if TYPE_CHECKING:
    from picosr.models.model import Pixels
    from picosr.report.comparison import Comparison

# The most pixels in one panel. A page holds a PNG of each, and a sheet lays them all side by side.
_PANEL_PIXELS = {".html": 25_000_000, ".png": 4_000_000}
_VIDEO_PANEL_PIXELS = 9_000_000
# The side of the automatic crop, in input pixels.
_CROP_SIDE = 32
# The side of what a page shows of a picture that is too large for it, in pixels of the result.
_PAGE_SIDE = 3072


def compare(
    image: Annotated[Path, typer.Argument(help="A picture or a video.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="A .png sheet, an .html page, or a video. Default: NAME_compare.html.",
        ),
    ] = None,
    models: Methods = None,
    scale: Scale = None,
    crop: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,W,H", help="The part to show. Default: a sheet's most detailed; a page's all."
        ),
    ] = None,
    truth: Annotated[
        bool | None,
        typer.Option(
            help="Take the picture as ground truth: shrink it first, and score the results. "
            "Default: only with --shrink, --jpeg, a folder of outputs or a demosaicer.",
            show_default=False,
        ),
    ] = None,
    time: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Which frame of a video. Default: the middle one."),
    ] = None,
    task_name: TaskName = None,
    shrink: Annotated[str | None, SHRINK] = None,
    jpeg: Jpeg = None,
    source: Source = "auto",
    denoise: Annotated[float | None, flag("denoise")] = None,
    deblur: Annotated[float | None, flag("deblur")] = None,
    deblock: Annotated[float | None, flag("deblock")] = None,
    pattern: Pattern = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Show what several models make of one picture or video.

    The picture is enlarged as it is, or with --truth shrunk first and scored. Without -m, by plain
    interpolation and the model that auto chooses, or with --truth the default one.
    """
    from picosr.measure.methods import Outputs, check_source
    from picosr.measure.protocol import choose_protocol
    from picosr.media import read_pixels, video
    from picosr.media.file import is_video
    from picosr.media.folders import display_name
    from picosr.media.video.rgb import read_frame
    from picosr.models.source import Amounts
    from picosr.pipeline.upscale import choose_model
    from picosr.report.comparison import Box, Comparer, most_detailed
    from picosr.report.page import build_page
    from picosr.report.sheet import draw_sheet

    output = output or image.parent / f"{image.stem}_compare.html"
    suffix, moving = output.suffix.lower(), is_video(image)
    plays = moving and (video.is_written(suffix) or video.is_pictures(output))
    if not plays and suffix not in _PANEL_PIXELS:
        others = ", or a video such as .mp4" if moving else ""
        raise UsageError(f"{output}: name a .png file for a sheet, or an .html file for a page{others}")
    if time is not None and (plays or not moving or not math.isfinite(time)):
        raise UsageError("--time is the seconds into a video at which a sheet or a page takes its frame")
    check_target(output, image, overwrite)
    subject = display_name(image)
    if moving:
        picture, time = read_frame(image, time)
        subject += f", {time:.2f} s in,"
    else:
        picture = read_pixels(image)
    whole = picture
    if not (
        models or task_name or truth or shrink or jpeg or plays
    ):  # The picture is shown as `upscale` gives it.
        models = list(dict.fromkeys(["bicubic", choose_model(picture)]))
    task, by_scale = select_methods(models, task_name, None if scale is None else [scale])
    [(scale, chosen)] = by_scale.items()
    chosen = [m.paired([image], image.parent.name, scale) if isinstance(m, Outputs) else m for m in chosen]
    amounts = Amounts(denoise, deblur, deblock)
    check_source(source, chosen, **amounts.given)
    protocol = choose_protocol(task, scale, shrink or "bicubic", jpeg, pattern, source=source)
    if truth is None:
        truth = bool(shrink or jpeg) or task == "demosaic" or any(isinstance(m, Outputs) for m in chosen)
    if not truth and (shrink or jpeg):
        raise UsageError("--shrink and --jpeg degrade a ground truth, so they do not go with --no-truth")

    if not truth and task == "demosaic" and (picture.ndim == 3 or min(picture.shape) < 2):
        raise InputError(f"{image}: --no-truth takes a mosaic: a grey image of at least 2x2 pixels")
    try:
        problem = protocol.pose(picture) if truth else None
    except InputError as error:
        raise InputError(f"{image}: {error}; pass --no-truth to use it as it is") from error
    picture, growth = (problem.truth, 1) if problem else (picture, scale)
    most = _VIDEO_PANEL_PIXELS if plays else _PANEL_PIXELS[suffix]
    if crop is not None:
        region = parse_crop(crop, picture)
    elif suffix == ".png" and not plays:
        region = most_detailed(picture, _CROP_SIDE * max(2, scale) // growth)
    elif plays or picture.shape[0] * picture.shape[1] * growth**2 <= most:
        region = Box(0, 0, picture.shape[1], picture.shape[0])
    else:
        region = most_detailed(picture, _PAGE_SIDE // growth)
        say(f"{image}: too large for a page, which shows its most detailed part; --crop chooses another")
    if region.width * region.height * growth**2 > most:
        raise InputError(
            f"{image}: {region.width * growth}x{region.height * growth} pixels a model is over the limit of "
            f"{most // 10**6} megapixels for {suffix}; choose a smaller part with --crop"
        )

    comparer = Comparer(protocol.title(subject), image, region, protocol, chosen, threads, amounts)

    def compared(pixels: "Pixels") -> "Comparison":
        if not problem:
            return comparer.without_truth(pixels)
        return comparer.with_truth(problem if pixels is whole else protocol.pose(pixels), scored=not plays)

    comparison = compared(whole)
    if plays:
        _write_video(image, output, comparison, compared, Options(threads=threads, overwrite=overwrite))
    else:
        with atomic_path(output, overwrite=overwrite, original=image) as temporary:
            if suffix == ".png":
                draw_sheet(comparison).save(temporary)
            else:
                temporary.write_text(build_page(comparison), "utf-8")
    say(f"wrote {output}")


def _write_video(
    path: Path,
    output: Path,
    first: "Comparison",
    compared: "Callable[[Pixels], Comparison]",
    options: Options,
) -> None:
    from picosr.cli.batch import converting, progress_bar
    from picosr.media.video.rgb import redraw_video
    from picosr.report.film import draw_grid

    def draw(pixels: "Pixels") -> "Pixels":
        return draw_grid(compared(pixels).panels)

    height, width = draw_grid(first.panels).shape[:2]
    with converting(), progress_bar(1) as part:
        notes = redraw_video(path, output, draw, (width, height), options, part(path))
    for note in notes:
        say(f"{path}: {note}")
