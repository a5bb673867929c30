"""What commands print: results on standard output, messages on standard error."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from typing import TextIO

from picosr.errors import UsageError


def say(message: str) -> None:
    """Print one line on standard error. If that is closed, full or broken, the work goes on without it."""
    if sys.stderr is None:
        return
    try:
        print(" ".join(message.splitlines()), file=sys.stderr)
    except OSError:  # The line stays buffered, and must not fail again at the exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def standard_output() -> TextIO:
    if sys.stdout is None:
        raise UsageError("standard output is closed; redirect it to a file or a pipe")
    return sys.stdout


def report_error(error: Exception) -> None:
    """Print an error as one line."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        say(f"picosr: {error.filename}: {error.strerror}")
    else:
        say(f"picosr: {error}")


@contextmanager
def muting_libraries() -> Iterator[None]:
    """Drop what C libraries print on standard error by themselves. Our own lines still get there."""
    own = sys.__stderr__
    if own is None or sys.stderr is not own:
        yield
        return
    with (
        os.fdopen(os.dup(2), "w", 1, own.encoding, "backslashreplace") as kept,
        open(os.devnull, "wb") as nowhere,  # noqa: PTH123
        redirect_stderr(kept),
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


def muting_output() -> AbstractContextManager[object]:
    """Drop what libraries print on standard output, as OpenEXR does about a damaged file."""
    return redirect_stdout(StringIO())


def print_json(rows: Sequence[Mapping[str, object]]) -> None:
    print(json.dumps(rows, indent=2), file=standard_output())


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1) -> None:
    """Print a table whose cells stay plain text. Columns after the first `text_columns` are right-aligned."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    width = None if standard_output().isatty() else 10_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
