"""`picosr demosaic`."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from picosr.cli.console import muting_libraries
from picosr.cli.options import Outputs, Overwrite, Recursive, Threads, flag
from picosr.cli.sizes import ANY_TAG, parse_sides, size_tag
from picosr.errors import UsageError
from picosr.media import formats
from picosr.media.formats import MAX_PIXELS
from picosr.media.options import Options

if TYPE_CHECKING:
    from picosr.media.sensor.settings import Settings

_TAG = "_rgb"
_MOSAIC_FORMATS = (formats.PNG, formats.TIFF, formats.PNM, formats.BMP)


class ByteOrder(StrEnum):
    little = "little"
    big = "big"


def _parse_blacks(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,5}((, ?\d{1,5}){3})?", text):
        raise UsageError(f"--black-level is one whole number, or four as R,Gr,Gb,B, not '{text}'")
    return tuple(map(int, text.split(",")))


def _parse_gains(text: str) -> tuple[float, ...] | Literal["auto"]:
    try:
        return "auto" if text == "auto" else tuple(map(float, text.split(",")))
    except ValueError:
        raise UsageError(f"--gains is R,G,B above zero, such as 2.1,1,1.6, or auto, not '{text}'") from None


def demosaic(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Mosaics, dumps, camera files or folders; - is standard input."
        ),
    ],
    output: Outputs = None,
    pattern: Annotated[
        str | None,
        Option(
            metavar="RGGB", help="The top-left 2x2 cell, read by rows: RGGB (default), BGGR, GRBG or GBRG."
        ),
    ] = None,
    model: Annotated[str | None, flag("model", help="A name or a model file.")] = None,
    denoise: Annotated[
        float | None,
        Option(metavar="FACTOR", help="On the noise found, from 0 to 4. 0 keeps every sample. Default: 1."),
    ] = None,
    scale: Annotated[float | None, flag("scale", help="Enlarge the picture too.")] = None,
    upscale_model: Annotated[str | None, Option(metavar="MODEL", help="The model that enlarges it.")] = None,
    raw_size: Annotated[str | None, Option(metavar="WxH", help="Read headerless dumps of this size.")] = None,
    bits: Annotated[
        int | None, Option(min=8, max=16, metavar="N", help="The bits in use in a sample.")
    ] = None,
    byte_order: Annotated[ByteOrder | None, Option(help="Of a dump's 16-bit words. Default: little.")] = None,
    packed: Annotated[bool, Option("--packed", help="The dump is MIPI RAW10, RAW12 or RAW14.")] = False,
    black_level: Annotated[
        str | None, Option(metavar="N", help="One level, or four as R,Gr,Gb,B. Default: the file's, or 0.")
    ] = None,
    white_level: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="Where the sensor clips.")
    ] = None,
    gains: Annotated[
        str | None, Option(metavar="R,G,B", help="White balance, or auto. Default: the file's, or else auto.")
    ] = None,
    exposure: Annotated[
        float | None, Option(min=-8, max=8, metavar="STOPS", help="Brighten or darken.")
    ] = None,
    linear: Annotated[bool, Option("--linear", help="Write linear light in 16 bits.")] = False,
    deep: Annotated[bool, Option("--deep", help="Write a camera's file as sRGB in 16 bits, not 8.")] = False,
    develop: Annotated[
        bool | None,
        Option(
            "--develop/--no-develop",
            help="Apply levels, white balance and colour, or keep the samples as they are. "
            "Default: develop, except an image that is given none of the options for that.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        Option("-f", "--format", metavar="FORMAT", help="png, tif, jpg, ... Default: the input's, or png."),
    ] = None,
    quality: Annotated[int | None, flag("quality")] = None,
    recursive: Recursive = False,
    overwrite: Overwrite = False,
    threads: Threads = None,
    max_pixels: Annotated[int, Option(min=1, metavar="N", help="Refuse a file of more pixels.")] = MAX_PIXELS,
) -> None:
    """Turn Bayer mosaics, sensor dumps and camera raw files into pictures."""
    from picosr.media.sensor.settings import Settings, dump_layout
    from picosr.pipeline.demosaic import resolve_demosaicer

    size = None if raw_size is None else parse_sides(raw_size, "--raw-size", 2)
    developing = (
        linear or deep or any(value is not None for value in (black_level, white_level, gains, exposure))
    )
    if developing and develop is False:
        raise UsageError("--no-develop keeps the samples as they are; leave out levels, gains and rendering")
    settings = Settings(
        model=resolve_demosaicer(model),
        pattern=pattern and pattern.upper(),
        dump=dump_layout(size, bits, byte_order is ByteOrder.big, packed),
        bits=bits,
        blacks=None if black_level is None else _parse_blacks(black_level),
        white=white_level,
        gains=None if gains is None else _parse_gains(gains),
        develop=True if develop is None and developing else develop,
        rendering="linear" if linear else "srgb16" if deep else "srgb",
        exposure=exposure or 0,
        denoise=float(develop is not False) if denoise is None else denoise,
        scale=scale,
        upscaler=upscale_model,
        quality=quality,
        max_pixels=max_pixels,
    )
    suffix = _checked_suffix(format, output, needs_16_bits=linear or deep)
    raise typer.Exit(_run(inputs, output, suffix, settings, recursive, overwrite, threads))


def _checked_suffix(format: str | None, output: str | None, needs_16_bits: bool) -> str | None:
    """The suffix that `-f` asks for. Refuses a format that cannot be written, before any file is touched."""
    from picosr.cli.outputs import check_same_format, format_suffix, names_a_folder

    suffix = format_suffix(format)
    asked = {formats.format_named(suffix, "-f")} if suffix else set()
    if output is not None and not names_a_folder(output):
        asked.add(formats.format_for(Path(output)))
    check_same_format(suffix, output)
    if needs_16_bits and (shallow := asked - {formats.PNG, formats.TIFF, formats.PNM}):
        raise UsageError(f"{shallow.pop().name} does not hold 16 bits; write png, tif or ppm")
    return suffix


def _run(
    inputs: list[str],
    output: str | None,
    asked_suffix: str | None,
    settings: "Settings",
    recursive: bool,
    overwrite: bool,
    threads: int | None,
) -> int:
    from picosr.cli.batch import Work, converting, run_batch
    from picosr.cli.outputs import Naming, plan_batch
    from picosr.cli.pipes import PIPE, is_piped, run_piped
    from picosr.media.sensor import camera
    from picosr.media.sensor.convert import demosaic_file
    from picosr.media.sensor.dump import is_dump_name
    from picosr.media.still.read import open_still
    from picosr.pipeline.bands import thread_count

    def wanted(path: Path) -> bool:
        suffix = path.suffix.lower()
        has_header = suffix in camera.SUFFIXES or formats.BY_SUFFIX.get(suffix) in _MOSAIC_FORMATS
        return is_dump_name(path) or (has_header and not settings.dump)

    def suffix(given: Path) -> str:
        own = formats.BY_SUFFIX.get(given.suffix.lower())
        return asked_suffix or {formats.TIFF: given.suffix, formats.PNM: ".ppm"}.get(
            own or formats.PNG, ".png"
        )

    def made_from(result: Path, given: Path, tag: str) -> bool:
        return open_still(result).frames[0].layout.colours == 3

    def convert(work: Work) -> str:
        work.progress(0, 1)
        return demosaic_file(
            work.input, work.target, settings, threads=work.threads, overwrite=work.overwrite, note=work.note
        )

    cores = thread_count(threads)
    with converting(), muting_libraries():
        if is_piped(inputs, output):
            given = sys.stdin.buffer if inputs == [PIPE] else Path(inputs[0])
            run_piped(
                given, None if output in (None, PIPE) else Path(output), suffix, convert, cores, overwrite
            )
            return 0
        tag = size_tag(Options(scale=settings.scale, model=settings.upscaler)) if settings.enlarges else ""
        naming = Naming(wanted, suffix, _TAG + tag, f"{_TAG}(?:{ANY_TAG})?", made_from)
        batch = plan_batch(inputs, output, naming, recursive=recursive, overwrite=overwrite)
        return run_batch(batch, convert, overwrite=overwrite, threads=cores)
