"""`picosr features`."""

from pathlib import Path
from typing import Annotated

import typer

from picosr.atomic import atomic_path, check_target
from picosr.cli.console import say
from picosr.cli.options import Crop, Overwrite, Scale
from picosr.cli.selection import select_models
from picosr.cli.sizes import parse_crop
from picosr.errors import UsageError
from picosr.models.catalogue import load_model

_CROP_SIDE, _LARGEST_SIDE = 64, 256  # in the image's pixels


def features(
    image: Annotated[Path, typer.Argument(help="The models' input.")],
    models: Annotated[
        list[str], typer.Option("-m", "--model", metavar="MODEL", help="A name or a file. May be repeated.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The .png sheet.")],
    scale: Scale = None,
    crop: Crop = None,
    channels: Annotated[
        int, typer.Option(min=0, max=32, metavar="N", help="Maps to show of each layer.")
    ] = 6,
    overwrite: Overwrite = False,
) -> None:
    """Draw the feature maps of adder networks or their baselines, layer by layer."""
    from picosr.media import read_pixels
    from picosr.media.folders import display_name
    from picosr.report.comparison import most_detailed
    from picosr.report.features import draw_features

    if output.suffix.lower() != ".png":
        raise UsageError(f"{output}: name a .png file")
    check_target(output, image, overwrite)
    [chosen] = select_models(models, None if scale is None else [scale], load_model).values()
    picture = read_pixels(image)
    region = most_detailed(picture, _CROP_SIDE) if crop is None else parse_crop(crop, picture)
    if max(region.width, region.height) > _LARGEST_SIDE:
        raise UsageError(f"--crop {crop} is over the limit of {_LARGEST_SIDE} pixels a side")
    sheet = draw_features(display_name(image), region.cut(picture), chosen, channels)
    with atomic_path(output, overwrite=overwrite) as temporary:
        sheet.save(temporary)
    say(f"wrote {output}")
