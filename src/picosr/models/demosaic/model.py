"""What every demosaicing model offers."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from picosr.models.demosaic.bayer import Site
from picosr.models.model import Model, Pixels, Task


@dataclass(frozen=True, eq=False, kw_only=True)
class Demosaicer(Model):
    """Its scale is 1, and its cost is for one pixel of the mosaic, with all three colours of the output."""

    task: ClassVar[Task] = "demosaic"

    any_depth: ClassVar[bool] = False
    """Whether `fill` also takes uint16 and float32."""

    @abstractmethod
    def fill(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        """Write rows `start:stop` as RGB into `out`, keeping every measured sample.

        `mosaic` is at least 2 x 2, and both arrays are C-contiguous. Past the image, the nearest sample of
        the same colour repeats.
        """

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        self.fill(image[..., 0], (0, 0), start, stop, out)
