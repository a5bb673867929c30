"""A request as the `user-data` of mpv's filter, such as `model=balanced,fit=1920x1080`."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote

from picosr.errors import UsageError
from picosr.pipeline.request import Request


def _box(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.lower().split("x")))


_READERS: dict[str, Callable[[str], Any]] = {
    "model": str,
    "source": str,
    "fit": _box,
    **dict.fromkeys(("scale", "strength", "denoise", "deblur", "deblock"), float),
}


def write_options(options: Mapping[str, object]) -> str:
    return ",".join(f"{name}={quote(str(value))}" for name, value in options.items() if value is not None)


def read_options(text: str, defaults: Mapping[str, str]) -> Request:
    """A box to `fit` takes the place of a default scale. A scale of 1 restores."""
    try:
        given = dict(parse_qsl(text, strict_parsing=True, separator=","))
        given = {name: defaults[name] for name in defaults if name != "scale" or "fit" not in given} | given
        options = {name: _READERS[name](value) for name, value in given.items()}
    except (KeyError, ValueError) as error:
        raise UsageError(
            f"cannot read the options '{text}'; give NAME=VALUE for {', '.join(_READERS)}"
        ) from error
    return Request(source_kind=options.pop("source", "auto"), restore=options.get("scale") == 1, **options)
