"""`picosr demosaic`."""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from picosr.cli.options import Outputs, Overwrite, Recursive, Threads, flag
from picosr.cli.sizes import ANY_TAG, parse_sides, size_tag
from picosr.errors import UsageError
from picosr.media import formats
from picosr.media.options import Options, takes_options
from picosr.media.sensor.settings import SETTINGS, Settings

_TAG = "_rgb"
_MOSAIC_FORMATS = (formats.PNG, formats.TIFF, formats.PNM, formats.BMP)


def _parse_blacks(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,5}((, ?\d{1,5}){3})?", text):
        raise UsageError(f"--black-level is one whole number, or four as R,Gr,Gb,B, not '{text}'")
    return tuple(map(int, text.split(",")))


def _parse_gains(text: str) -> tuple[float, ...] | Literal["auto"]:
    try:
        return "auto" if text == "auto" else tuple(map(float, text.split(",")))
    except ValueError:
        raise UsageError(f"--gains is R,G,B above zero, such as 2.1,1,1.6, or auto, not '{text}'") from None


_PARSERS: dict[str, Callable[[str], Any]] = {
    "raw_size": lambda text: parse_sides(text, "--raw-size", 2),
    "black_level": _parse_blacks,
    "gains": _parse_gains,
    "model": str,
    "upscale_model": str,
}
"""For the options that are given as text."""


def _annotation(name: str) -> object:
    return Annotated[str | None if name in _PARSERS else SETTINGS[name].type, flag(name, SETTINGS)]


@takes_options(annotation=_annotation, options=SETTINGS)
def demosaic(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Mosaics, dumps, camera files or folders; - is standard input."
        ),
    ],
    output: Outputs = None,
    format: Annotated[
        str | None,
        Option("-f", "--format", metavar="FORMAT", help="png, tif, jpg, ... Default: the input's, or png."),
    ] = None,
    quality: Annotated[int | None, flag("quality")] = None,
    strip: Annotated[bool, flag("strip")] = False,
    recursive: Recursive = False,
    overwrite: Overwrite = False,
    threads: Threads = None,
    **options: Any,
) -> None:
    """Turn Bayer mosaics, sensor dumps and camera raw files into pictures."""
    parsed = {name: parse(options[name]) for name, parse in _PARSERS.items() if options[name] is not None}
    settings = Settings(**options | parsed)
    writing = Options(quality=quality, strip=strip, overwrite=overwrite, threads=threads)
    suffix = _checked_suffix(format, output, needs_16_bits=settings.rendering != "srgb")
    raise typer.Exit(_run(inputs, output, suffix, settings, recursive, writing))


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
    settings: Settings,
    recursive: bool,
    writing: Options,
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
        options = replace(writing, threads=work.threads, overwrite=work.overwrite)
        return demosaic_file(work.input, work.target, settings, options, work.note)

    cores, overwrite = thread_count(writing.threads), writing.overwrite
    with converting():
        if is_piped(inputs, output):
            given = sys.stdin.buffer if inputs == [PIPE] else Path(inputs[0])
            run_piped(
                given, None if output in (None, PIPE) else Path(output), suffix, convert, cores, overwrite
            )
            return 0
        tag = (
            size_tag(Options(scale=settings.scale, model=settings.upscale_model)) if settings.enlarges else ""
        )
        naming = Naming(wanted, suffix, _TAG + tag, f"{_TAG}(?:{ANY_TAG})?", made_from)
        batch = plan_batch(inputs, output, naming, recursive=recursive, overwrite=overwrite)
        return run_batch(batch, convert, overwrite=overwrite, threads=cores)
