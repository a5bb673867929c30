"""What every model is. `adapting.py` has what only an adaptive one offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.models.cost import Cost
from picosr.models.packed import PictureKind

if TYPE_CHECKING:
    from picosr.models.catalogue import ModelSet

Pixels = NDArray[np.uint8]
Tensors = Mapping[str, NDArray[Any]]
Ratio = int | Fraction
Task = Literal["upscale", "demosaic"]
SCALES: dict[Task, tuple[int, ...]] = {"upscale": (2, 3, 4), "demosaic": (1,)}
LUMA = np.array([38, 75, 15], np.float32) / 128  # the engine's weights of R, G and B, exact in float32


def enlarged(pixels: int, ratio: Ratio) -> int:
    """How many pixels of a result so many pixels along a side make, rounded up."""
    return -(-pixels * ratio.numerator // ratio.denominator)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """An immutable model that holds only arrays and numbers, so it pickles and threads can share it."""

    task: ClassVar[Task] = "upscale"

    any_strides: ClassVar[bool] = False
    """Whether `run` takes arrays that are not C-contiguous."""

    takes_alpha: ClassVar[bool] = False
    """Whether `run`, and any `estimate`, also take grey or RGB with alpha as a last channel."""

    copies_pixels: ClassVar[bool] = False
    """Whether it makes no new colours, so that resizing its result must make none either."""

    cuts_exactly: ClassVar[bool] = True
    """Whether a part of a picture gets the bytes of the whole, given its `reach_for` and `alignment`."""

    name: str
    scale: int
    stands_for: "ModelSet | None" = field(default=None, repr=False)
    """The catalogue's other models that come with this one: its name's other scales, or its restorer."""

    @property
    def ratio(self) -> Ratio:
        """Output pixels for each input pixel, along a side. Plans go by this, and it may be a fraction."""
        return self.scale

    @property
    @abstractmethod
    def border(self) -> int:
        """How many input rows above and below a band its output depends on."""

    def reach_for(self, kind: PictureKind) -> int:
        """How many input pixels away, on any side, a pixel can affect the result of that kind of picture."""
        return self.border

    @property
    def alignment(self) -> int:
        """A part of a picture gets the bytes of the whole only if it begins at a multiple of this."""
        return self.ratio.denominator

    @abstractmethod
    def cost(self) -> Cost:
        """The work for one input pixel of one plane."""

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        """Write the output for rows `start:stop` of `image` into `out`, with the GIL released.

        `image` is H x W x C and `out` is (stop - start) * scale x W * scale x C, with C of 1 or 3.
        The model reads up to `border` rows around the band. Past the image, the edge repeats.
        """
        raise UsageError(f"{self.name} is a model to {self.task}, and does not enlarge")

    def run_shared(self, image: Pixels, band: NDArray[np.int32], out: Pixels) -> None:
        """`run`, on rows that other threads may take over from the end.

        `band` holds the row at work, which this moves on, and the row to stop at, which they may lower.
        `out` is for the band as it was at first. A model that cannot stop early claims all of it at once.
        """
        start = int(band[0])
        band[0] = stop = start + len(out) // self.scale
        self.run(image, start, stop, out)

    @property
    def hard_edges(self) -> bool:
        """Whether it only repeats pixels, as pixel art wants."""
        return False

    @property
    def enlarges_colour(self) -> bool:
        """Whether a network enlarges chroma too, so that video must give it all three planes."""
        return False

    def for_ycbcr(self) -> "Model":
        """For a model that `enlarges_colour`: the same one, taking three channels as Y, Cb and Cr."""
        return self

    @property
    def resamples_quickly(self) -> bool:
        """Whether a resample after it may be off by a level, to save time. Reference models are exact."""
        return False

    def shortcut(self, *, in_colour: bool) -> "Model | None":
        """A model of a smaller ratio that does this one's work in less time, for grey or for RGB."""
        return None

    @property
    def scales(self) -> tuple[int, ...]:
        """Every scale that these weights were trained for."""
        return (self.scale,)

    def at_scale(self, scale: int) -> Self:
        """The same weights at another of their `scales`."""
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredModel(Model):
    """A model with weights, which lives in a model file."""

    family: ClassVar[str]
    stored_scales: ClassVar[tuple[int, ...]] = ()
    """The scales that a file of this class may have, where they are not just those of its task."""

    origin: Mapping[str, str] = field(default_factory=dict, repr=False)
    """How it was made: recipe, data, steps, seed."""

    @abstractmethod
    def tensors(self) -> Tensors:
        """Everything that defines the model, apart from its scale."""

    @classmethod
    def holds(cls, tensors: Tensors) -> bool:
        """Whether a file of its family and task is of this class, where the family has several."""
        return True

    @classmethod
    @abstractmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        """The inverse of `tensors`. Raises `ValueError` for any wrong name, shape, type or range."""


def checked(
    tensors: Tensors,
    key: str,
    dtype: type[np.generic],
    shape: tuple[int | None, ...],
    bounds: tuple[int, int] | None = None,
) -> NDArray[Any]:
    """`tensors[key]`, if it has that type and shape (`None` is any length) and lies within `bounds`."""
    if key not in tensors:
        raise ValueError(f"tensor '{key}' is missing")
    tensor = tensors[key]
    if tensor.dtype != dtype:
        raise ValueError(f"tensor '{key}' is {tensor.dtype}, not {np.dtype(dtype)}")
    if tensor.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, tensor.shape, strict=True)):
        raise ValueError(f"tensor '{key}' has shape {tensor.shape}, not {shape}".replace("None", "any"))
    if bounds and tensor.size and not bounds[0] <= tensor.min() <= tensor.max() <= bounds[1]:
        raise ValueError(f"tensor '{key}' has values outside {bounds[0]}..{bounds[1]}")
    return np.ascontiguousarray(tensor)
