"""What a recipe says."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from picosr.data.degradation import Degradation
from picosr.data.shrinking import Shrinking
from picosr.train.trainable import Trainable

# Shrunk copies are dense with detail, as small pictures are, and the rest are as soft as a camera's own.
MANY_ZOOMS = (0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2)


class Shape(NamedTuple):
    """A network's channels, and its layers or blocks of layers."""

    width: int
    depth: int


@dataclass(frozen=True)
class Recipe:
    """How to train one model of the catalogue. A model may have several routes; the first is its default."""

    name: str
    build: Callable[[int], Trainable]
    """Makes the untrained form for a scale."""

    route: str = "direct"
    degradation: Degradation = Shrinking()  # noqa: RUF009 (frozen)
    batch: int = 32
    patch: int = 32
    """The side of the input that a patch is scored on; the form's context comes on top."""

    patch_is_output: bool = False
    """Whether `patch` is the side of the output instead, as for a network that works at that size."""

    rate: float = 5e-3
    """The peak learning rate, which falls linearly to zero over the budget."""

    minutes: float = 10
    """The budget when none is given."""

    synthetic: float = 0.1
    """The share of patches from synthetic images, when there are real ones."""

    zooms: tuple[float, ...] = (1.0,)
    """Each real image is used at all these sizes."""

    sharpened: float = 0
    """The share of those copies that get an unsharp mask, as cameras and editors apply one."""

    init: str | None = None
    """The model that a run starts from when none is given."""

    portable: bool = False
    """Whether its form is made of PyTorch operators alone, and so trains on a GPU and under `torchrun`."""

    at_one_scale: "Recipe | None" = None
    """For a recipe that learns every scale at once: the one for a run that names its scale, or has pairs."""

    later_route: str | None = None
    """The default route in place of this one for a run that has a model to start from, or that restores."""

    def truth_size(self, scale: int, context: int) -> int:
        """The side of a patch of ground truth."""
        side = -(-self.patch // scale) if self.patch_is_output else self.patch
        return self.degradation.truth_size(side + 2 * context, scale)
