"""What a model tells `picosr.export` about itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class CForm:
    """The parts of a model's C source, in order. `export/c/rows.c` says what the engine must define.

    Lengths are in steps: pixels for an upscaler, and 2x2 cells for a demosaicer.
    """

    kernels: tuple[str, ...]
    """Portable source files, as paths under `native/`."""
    arrays: Mapping[str, NDArray[Any]]
    """Each becomes a flat constant, called `c_array(key)`."""
    definitions: str
    """C that describes the arrays to the engine. It holds no text of the user's."""
    engine: tuple[Path, ...]

    lag: int
    """How far the engine's output is behind its input."""
    margin: int = 0
    """How far the engine wants each row extended at both ends."""
    memory: str
    """The bytes that the engine needs, as a constant C expression of its rows' `span` and `channels`."""


def c_array(key: str) -> str:
    return "tensor_" + key.replace(".", "_")
