"""What a recipe says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from picosr.data.degradation import Degradation
from picosr.data.shrinking import Shrinking
from picosr.data.synthetic import synthetic_images
from picosr.models.model import Pixels
from picosr.train.trainable import Trainable

# Shrunk copies are dense with detail, as small pictures are, and the rest are as soft as a camera's own.
MANY_ZOOMS = (0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2)


class Shape(NamedTuple):
    """A network's channels, and its layers or blocks of layers."""

    width: int
    depth: int


def at_every_scale(width: int, depth: int) -> dict[int, Shape]:
    return dict.fromkeys(range(1, 5), Shape(width, depth))


class Portion(NamedTuple):
    """A share of the patches, from the folder of that last name. The other fields are as in `Recipe`."""

    folder: str
    share: float
    zooms: tuple[float, ...] = (1.0,)
    sharpened: float = 0


@dataclass(frozen=True)
class Recipe:
    """How to train one model of the catalogue. A model may have several methods; the first is its default."""

    name: str
    form: partial[Any]
    """One of `picosr.train.forms.FORMS`, with keywords that JSON can hold, since checkpoints record them."""

    method: str = "direct"
    """What `--route` calls this way of training."""

    shapes: Mapping[int, Shape] = field(default_factory=dict)
    """The form's `width` and `depth` by scale, if it takes them."""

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

    synthesis: Callable[[int, int], list[Pixels]] = synthetic_images
    """Makes so many synthetic images from a seed."""

    zooms: tuple[float, ...] = (1.0,)
    """Each real image is used at all these sizes."""

    sharpened: float = 0
    """The share of those copies that get an unsharp mask, as cameras and editors apply one."""

    mix: tuple[Portion, ...] = ()
    """Gives each folder its own share, zooms and sharpening. Without it, texture alone sets the shares."""

    init: str | None = None
    """The model that a run must start from when none is given."""

    tuning: float | None = None
    """If it is set, a run goes on from the shipped model of this name by default, at this share of `rate`."""

    portable: bool = False
    """Whether its form is made of PyTorch operators alone, and so trains on a GPU and under `torchrun`."""

    at_one_scale: "Recipe | None" = None
    """For a recipe that learns every scale at once: the one for a run that names its scale, or has pairs."""

    for_pairs: str | None = None
    """The default method in place of this one for a run with pairs or `--degrade`."""

    def form_at(self, scale: int) -> partial[Trainable]:
        """Makes the untrained form when it is called."""
        return partial(self.form, scale=scale, **(self.shapes[scale]._asdict() if self.shapes else {}))

    def build(self, scale: int) -> Trainable:
        return self.form_at(scale)()

    def truth_size(self, scale: int, context: int) -> int:
        """The side of a patch of ground truth."""
        side = -(-self.patch // scale) if self.patch_is_output else self.patch
        return self.degradation.truth_size(side + 2 * context, scale)
