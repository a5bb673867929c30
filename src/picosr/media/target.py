"""The file that a conversion writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from picosr.atomic import atomic_path, refuse_existing
from picosr.errors import InputError


def check_target(target: Path, source: Path | None, overwrite: bool) -> None:
    """Stop, before any work, if `target` is the input or may not be replaced."""
    if source and source.exists() and target.exists() and target.samefile(source):
        raise InputError(f"{target}: is the input; name another file to write")
    refuse_existing(target, overwrite)


@contextmanager
def writing(target: Path, overwrite: bool) -> Iterator[Path]:
    """`atomic_path`, with a full disk or a read-only folder told of `target` and not of its hidden name."""
    try:
        with atomic_path(target, overwrite=overwrite) as temporary:
            yield temporary
    except OSError as error:
        raise InputError(
            f"{target}: cannot be written ({error.strerror or error}); name another place with -o"
        ) from error
