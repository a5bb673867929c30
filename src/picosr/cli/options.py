"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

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
Shrink = Annotated[
    str, typer.Option(metavar="FILTER", help="How to shrink: bicubic (standard), box, bilinear or lanczos.")
]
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
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: every core.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist.")]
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
Source = Annotated[
    str,
    typer.Option(metavar="KIND", help="What the input is: auto, pristine, compressed, noisy, soft or sharp."),
]

# These are the options that `upscale` and `restore` share.
Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT", help="Images, videos or folders; - is standard input.")
]
OneModel = Annotated[
    str | None,
    typer.Option("-m", "--model", metavar="MODEL", help="A name or a model file. Default: balanced."),
]
Strength = Annotated[
    float, typer.Option(metavar="S", help="How fully noise, blur and compression are undone: 0 to 1.")
]
Format = Annotated[
    str | None,
    typer.Option(
        "-f", "--format", metavar="FORMAT", help="png, jpg, webp, tif, avif, mp4, ... Default: the input's."
    ),
]
Wrap = Annotated[bool, typer.Option("--wrap", help="Join opposite edges, so that a texture still tiles.")]
Strip = Annotated[
    bool, typer.Option("--strip", help="Leave out metadata, location included. The look is kept.")
]
Quality = Annotated[
    int | None,
    typer.Option(
        min=1, max=100, metavar="Q", help="Default: 95, or 90 for AVIF. In all but JPEG, 100 is lossless."
    ),
]
Codec = Annotated[
    str | None, typer.Option(metavar="NAME", help="For video: h264, hevc, av1, vp9, prores, ffv1 or png.")
]
Crf = Annotated[float | None, typer.Option(metavar="N", help="For video: lower is better and larger.")]
Preset = Annotated[
    str | None, typer.Option(metavar="NAME", help="For video: from ultrafast to veryslow. Slower is smaller.")
]
MaxPixels = Annotated[
    int,
    typer.Option(
        min=1, metavar="N", help="Refuse an image with more pixels in all, or a video with more in a frame."
    ),
]
