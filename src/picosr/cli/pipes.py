"""`-` as standard input or output. Both pass through a temporary file, so a failure writes nothing."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from picosr.atomic import temporary_folder
from picosr.cli.batch import Convert, Work, progress_bar
from picosr.cli.console import muting_output, say, standard_output
from picosr.cli.outputs import names_a_folder
from picosr.errors import PicosrError, UsageError

PIPE = "-"


def is_piped(inputs: list[str], output: str | None) -> bool:
    """Whether the call uses standard input or output. Refuses one that cannot."""
    if PIPE not in (*inputs, output):
        return False
    if len(inputs) > 1 or Path(inputs[0]).is_dir():
        raise UsageError("standard input or output ('-') takes one file at a time")
    if output not in (None, PIPE) and names_a_folder(output):
        raise UsageError(
            f"{output}: standard input has no name for its result; give -o a file with its suffix"
        )
    if inputs == [PIPE] and (sys.stdin is None or sys.stdin.isatty()):
        state = "a terminal" if sys.stdin else "closed"
        raise UsageError(f"standard input is {state}; pipe a file in, or name one")
    if output in (None, PIPE) and standard_output().isatty():
        raise UsageError("standard output is a terminal; redirect it, or name a file with -o")
    return True


def output_name() -> str:
    """Standard output's name in messages, which is that of a named pipe if one stands in for it."""
    name = getattr(sys.stdout, "name", None)
    return name if isinstance(name, str) and Path(name).is_fifo() else "standard output"


def run_piped(
    given: Path | BinaryIO,
    target: Path | None,
    suffix: Callable[[Path], str],
    convert: Convert,
    threads: int,
    overwrite: bool,
) -> None:
    """Convert one file. With no `target`, it goes to standard output in the format that `suffix` gives."""
    with temporary_folder() as folder, progress_bar(1) as part:
        path = given if isinstance(given, Path) else Path(folder, "input")
        if not isinstance(given, Path):
            with path.open("wb") as file:
                shutil.copyfileobj(given, file)
        written = target or Path(folder, "output" + suffix(path))
        names = {str(Path(folder, "input")): "standard input", str(written): str(target or output_name())}

        def renamed(message: str) -> str:
            for temporary, name in names.items():
                message = message.replace(temporary, name)
            return message

        def note(line: str) -> None:
            say(renamed(f"{path}: {line}"))

        try:
            with muting_output():
                summary = convert(Work(path, written, threads, part(path), note, overwrite))
        except PicosrError as error:
            raise type(error)(renamed(str(error))) from error
        if not target:
            with written.open("rb") as result:
                shutil.copyfileobj(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        say(renamed(f"{path} -> {written} ({summary})"))
