"""`picosr play`."""

import os
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from picosr.cli.options import Source, flag
from picosr.cli.sizes import parse_sides
from picosr.errors import InputError


def play(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A video.")],
    extra: Annotated[
        list[str] | None, typer.Argument(metavar="[-- OPTION...]", help="Options for mpv itself.")
    ] = None,
    fit: Annotated[str | None, flag("fit", help="The box to fill. Default: the whole screen.")] = None,
    model: Annotated[str | None, flag("model", help="The model to start with. Default: auto.")] = None,
    source: Source = "auto",
    strength: Annotated[float, flag("strength")] = 1.0,
    denoise: Annotated[float | None, flag("denoise")] = None,
    deblur: Annotated[float | None, flag("deblur")] = None,
    deblock: Annotated[float | None, flag("deblock")] = None,
) -> None:
    """Play a video in mpv, enlarged to fit the screen. A quicker model takes over before frames are late."""
    from picosr.pipeline.enlarger import Enlarger
    from picosr.player import mpv
    from picosr.player.options import read_options, write_options

    box = fit and "{}x{}".format(*parse_sides(fit, "--fit"))
    amounts = {"strength": strength, "denoise": denoise, "deblur": deblur, "deblock": deblock}
    user_data = write_options({"model": model, "fit": box, "source": source, **amounts})
    Enlarger(read_options(user_data, {})).plan((1, 1), (2, 2))  # A wrong option is refused here, not in mpv.
    if not file.exists() or file.is_dir():
        raise InputError(f"{file}: {'is a folder; name one video' if file.is_dir() else 'no such file'}")
    command = mpv.command(file, user_data, [*([] if fit else ["--fullscreen"]), *(extra or [])])
    if os.name == "posix":  # mpv takes this process's place, and so gets its keys and signals.
        os.execve(command[0], command, mpv.environment())
    raise typer.Exit(subprocess.call(command, env=mpv.environment()))
