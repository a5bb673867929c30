"""What can be scored: one of our models, anyone's Python function, or anyone's folder of outputs."""

import pkgutil
import re
import runpy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from picosr.data import layouts
from picosr.errors import InputError, UsageError
from picosr.measure.protocol import Protocol
from picosr.media import list_images, read_pixels
from picosr.media.folders import display_name
from picosr.models.adapting import AdaptiveModel
from picosr.models.catalogue import CATALOGUE, ModelLike
from picosr.models.model import Model, Pixels
from picosr.pipeline.request import Request

_ONE_AT_A_TIME = Lock()  # other people's functions need not be safe in threads


@dataclass(frozen=True)
class Function:
    """It takes a uint8 array and the scale, or a mosaic and its pattern, and returns the answer."""

    name: str
    call: Callable[[Pixels, Any], Any]

    def solve(self, given: Pixels, setting: int | str, size: tuple[int, ...]) -> Pixels:
        """`size` is the height and width that the answer must have."""
        with _ONE_AT_A_TIME:
            answer = np.array(self.call(given.copy(), setting))
        if answer.dtype != np.uint8 or answer.shape not in (size, (*size, 3)):
            raise UsageError(
                f"{self.name} returned {answer.dtype} of shape {answer.shape}; "
                f"it must return uint8 of {size[0]} x {size[1]}, with 3 channels last or none"
            )
        return answer


@dataclass(frozen=True)
class Outputs:
    """A folder of finished answers, each named after its ground truth."""

    name: str
    folder: Path
    files: dict[Path, Path] = field(default_factory=dict, compare=False)
    """The answer for each ground truth, once `paired` has found them."""

    def paired(self, truths: Sequence[Path], dataset: str, scale: int) -> "Outputs":
        """The answers may lie in a folder named for the set, for the scale, or both."""
        folder = self.folder
        for _ in range(2):
            inner = {path.name.lower(): path for path in layouts.subfolders(folder)}
            folder = inner.get(dataset.lower()) or inner.get(f"x{scale}") or folder
        files = layouts.pair(truths, truths[0].parent, list_images(folder), folder, scale, whole=False)
        return Outputs(self.name, folder, dict(zip(truths, files, strict=True)))

    def read(self, truth: Path, size: tuple[int, ...], scale: int) -> Pixels:
        """An answer as large as the uncropped truth is cropped to `size`, as the truth was."""
        answer = read_pixels(self.files[truth])
        if not all(0 <= have - want < scale for have, want in zip(answer.shape, size, strict=False)):
            raise InputError(
                f"{self.files[truth]}: is {answer.shape[1]}x{answer.shape[0]}, but its ground truth is "
                f"{size[1]}x{size[0]} at x{scale}; check -s, and that no border was cut off"
            )
        return answer[: size[0], : size[1]]


Method = Model | Function | Outputs
MethodLike = ModelLike | Callable[[Pixels, Any], Any]


def foreign_method(given: MethodLike) -> Function | Outputs | None:
    """What a callable, a folder, `module:function` or `file.py:function` stands for. None for a model."""
    if callable(given):
        return Function(getattr(given, "__name__", type(given).__name__), given)
    if not isinstance(given, str | PathLike) or given in CATALOGUE or Path(given).is_file():
        return None
    if Path(given).is_dir():
        return Outputs(display_name(layouts.absolute(Path(given))), Path(given))
    if not (named := re.fullmatch(r"(?:(.+\.py)|[\w.]+):(\w+)", str(given), re.IGNORECASE)):
        return None
    file, name = named.groups()
    try:
        call = runpy.run_path(file)[name] if file else pkgutil.resolve_name(str(given))
    except (ImportError, FileNotFoundError, KeyError, AttributeError, ValueError, SyntaxError) as error:
        raise UsageError(f"{given}: cannot load that function ({type(error).__name__}: {error})") from error
    if not callable(call):
        raise UsageError(f"{given}: is not a function")
    return Function(name, call)


def check_source(source: str, methods: Iterable[Method | None], **amounts: Any) -> None:
    """A source or an amount is for the methods that adapt, so one must. `None` is the default model."""
    pinned = Request(source_kind=source, **amounts).pinned
    if pinned and not any(isinstance(m, AdaptiveModel | None) for m in methods):
        raise UsageError(f"none of these models adapts to a source, so '{pinned}' would have no effect")


def answer_of(method: Method, protocol: Protocol, given: Pixels, truth: Path, threads: int | None) -> Pixels:
    """What a method makes of `given`, the input for the file `truth`."""
    if isinstance(method, Model):
        return protocol.solve(method, given, threads)
    size = tuple(side * protocol.scale for side in given.shape[:2])
    if isinstance(method, Outputs):
        return method.read(truth, size, protocol.scale)
    return method.solve(given, protocol.setting, size)
