"""What a caller asks of the pipeline. Each option is stated here once, for Python and for the command."""

from dataclasses import dataclass, field
from functools import cached_property
from math import floor
from numbers import Integral, Real
from typing import Any, TypeVar

from picosr.errors import UsageError
from picosr.models.catalogue import AUTO, DEFAULT_MODEL, ModelLike, ModelSet, for_task
from picosr.models.source import SOURCES, Amounts
from picosr.pipeline.plan import Size

WantedSize = tuple[int | None, int | None]
"""Width and height, one of which may be `None` to keep the shape."""

MAX_SCALE = 1024
SIZING = ("scale", "size", "fit")
"""The options that set the result's size, which restoring does not take."""

Value = TypeVar("Value")


def option(default: Value, help: str, metavar: str | None = None, *flags: str, **bounds: int) -> Value:
    """A field that users can set. The other arguments are Typer's; left out, the flag is the field's name."""
    about: dict[str, Any] = {"help": help, "metavar": metavar, **bounds}
    return field(default=default, metadata={"flags": flags, "about": about})


@dataclass(frozen=True, kw_only=True)
class Request:
    """A wrong value is refused here, before any picture is touched."""

    scale: float | None = option(
        None, "Any number from 1 up. Default: 2, or a model file's own.", "SCALE", "-s", "--scale"
    )
    size: WantedSize | None = option(None, "The exact size. Leave out W or H to keep the shape.", "WxH")
    fit: Size | None = option(None, "The largest size of the same shape within this box.", "WxH")
    model: ModelLike | None = option(
        None,
        f"A name or a model file. Default: {AUTO}, which chooses by the picture.",
        "MODEL",
        "-m",
        "--model",
    )
    source_kind: str = option(
        "auto", "What the input is: auto, pristine, compressed, noisy, soft or sharp.", "KIND", "--source"
    )
    strength: float = option(1.0, "How fully noise, blur and compression are undone: 0 to 1.", "S")
    denoise: float | None = option(None, "How much noise to remove: 0 to 1. Default: as measured.", "A")
    deblur: float | None = option(None, "How much blur to undo: 0 to 1. Default: as measured.", "A")
    deblock: float | None = option(None, "How much compression to undo: 0 to 1. Default: as measured.", "A")
    wrap: bool = option(False, "Join opposite edges, so that a texture still tiles.")
    restore: bool = False
    """Whether the job is only to undo the source, at the picture's own size."""

    def __post_init__(self) -> None:
        if not isinstance(self.source_kind, str) or self.source_kind not in SOURCES:
            raise UsageError(f"unknown source {self.source_kind!r}; choose from {', '.join(SOURCES)}")
        for name, amount in {"strength": self.strength, **self.amounts.given}.items():
            if not (isinstance(amount, Real) and 0 <= amount <= 1):
                raise UsageError(f"{name} must be a number from 0 to 1, not {amount!r}")
        if self.restore and (self.scale not in (None, 1) or self.size is not None or self.fit is not None):
            raise UsageError("restoring keeps a picture's size, so it takes no scale, size or box to fit")
        if self.scale is not None and self.size is not None:
            raise UsageError("give a scale or a size, not both")
        if self.scale is not None and not (isinstance(self.scale, Real) and 1 <= self.scale <= MAX_SCALE):
            raise UsageError(f"scale must be a number from 1 to {MAX_SCALE}, not {self.scale!r}")
        if self.size is not None:
            _check_size(self.size)
        if self.fit is not None:
            if self.scale is not None or self.size is not None:
                raise UsageError("give only one of a scale, a size and a box to fit")
            _check_size(self.fit)
            if not all(self.fit):
                raise UsageError(f"fit must be a width and a height, not {self.fit!r}")

    @property
    def chooses(self) -> bool:
        """Whether the model is left to `auto`."""
        return self.model is None or (isinstance(self.model, str) and self.model == AUTO)

    @cached_property
    def models(self) -> ModelSet:
        """The model that is asked for, or the one that `auto` takes in doubt. A file is read only once."""
        return for_task(DEFAULT_MODEL if self.chooses or self.model is None else self.model, "upscale")

    @property
    def amounts(self) -> Amounts:
        return Amounts(self.denoise, self.deblur, self.deblock)

    @property
    def pinned(self) -> str | None:
        """The kind of source to undo, or else the first amount above 0. Either needs a model that adapts."""
        if self.source_kind not in ("auto", "pristine"):
            return self.source_kind
        return next((name for name, amount in self.amounts.given.items() if amount), None)

    @property
    def measures(self) -> bool:
        """Whether the source is to be estimated."""
        return self.source_kind != "pristine" and self.strength > 0

    @property
    def undoes(self) -> bool:
        """Whether anything is to be undone, be it measured or set."""
        return self.measures or (self.strength > 0 and any(self.amounts))

    @property
    def wanted_scale(self) -> float:
        """The scale that applies if no size is given."""
        return 1 if self.restore else self.scale or float(self.models.ratio)

    def wanted_size(self, shown: Size) -> WantedSize | None:
        """`size`, or for `fit` the side at which a picture that is `shown` so large meets the box."""
        if self.fit is None:
            return self.size
        width, height = self.fit
        return (width, None) if width * shown[1] <= height * shown[0] else (None, height)

    def result_size(self, shown: Size) -> Size:
        width, height = self.wanted_size(shown) or (None, None)
        scale = width / shown[0] if width else height / shown[1] if height else self.wanted_scale
        whole = scaled(shown, scale)
        return int(width or whole[0]), int(height or whole[1])


def scaled(size: Size, scale: float) -> Size:
    """`size` times `scale`, with halves rounded up."""
    return max(1, floor(size[0] * float(scale) + 0.5)), max(1, floor(size[1] * float(scale) + 0.5))


def _check_size(size: WantedSize) -> None:
    is_pair = isinstance(size, tuple | list) and len(size) == 2
    sides = [side for side in size if side is not None] if is_pair else []
    if not sides or not all(isinstance(side, Integral) and side >= 1 for side in sides):
        raise UsageError(f"size must be a width and a height of at least 1 pixel, not {size!r}")
