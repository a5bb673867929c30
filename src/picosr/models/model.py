"""What every model offers. Nothing outside `models` and `train` asks which family a model is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.models.cost import Cost
from picosr.models.source import Traits

Pixels = NDArray[np.uint8]
Tensors = Mapping[str, NDArray[Any]]
Task = Literal["upscale", "demosaic"]
SCALES: dict[Task, tuple[int, ...]] = {"upscale": (2, 3, 4), "demosaic": (1,)}
LUMA = np.array([38, 75, 15], np.float32) / 128  # the engine's weights of R, G and B, exact in float32


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """An immutable model that holds only arrays and numbers, so it pickles and threads can share it."""

    task: ClassVar[Task] = "upscale"

    any_strides: ClassVar[bool] = False
    """Whether `run` takes arrays that are not C-contiguous."""

    adapts: ClassVar[bool] = False
    """Whether it can suit itself to a picture's source. Until `adapted`, it takes the picture as pristine."""

    name: str
    scale: int
    any_scale: bool = field(default=False, init=False, repr=False)
    """Whether it was loaded by a name alone, and so stands for that name at every scale."""

    @property
    @abstractmethod
    def border(self) -> int:
        """How many input rows above and below a band its output depends on."""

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
    def scales(self) -> tuple[int, ...]:
        """Every scale that these weights were trained for."""
        return (self.scale,)

    def at_scale(self, scale: int) -> Self:
        """The same weights at another of their `scales`."""
        return self

    def estimate(self, image: Pixels, source: str = "auto", jpeg_quality: int = 0) -> Traits:
        """The traits of an H x W x C image, whose kind `source` may pin. Only a JPEG states a quality."""
        return Traits()

    def describe(self, traits: Traits) -> str:
        """What an estimate found, in a few words."""
        return ""

    def adapted(self, traits: Traits, strength: float = 1.0) -> "Model":
        """The model for pictures of those traits. A strength of 0 leaves it as it is."""
        return self

    def pinned(self, source: str) -> Self:
        """The same model, for which "auto" means `source`."""
        return self

    def pristine(self) -> "Model":
        """The same model without what it needs to adapt."""
        return self

    @property
    def corrects_chroma(self) -> bool:
        return False

    def correct_chroma(self, planes: Pixels, start: int, stop: int, out: Pixels) -> None:
        """Write rows `start:stop` of H x W x 3 YCbCr, with Cb and Cr restored if `corrects_chroma`."""
        out[...] = planes[start:stop]

    def in_float(self) -> Self:
        """The network before it was rounded, if the model keeps that."""
        return self

    def features(self, image: Pixels) -> Iterator[NDArray[np.float32]]:
        """Each layer's H x W x channels maps of an image, if it is a network of filters."""
        return iter(())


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
