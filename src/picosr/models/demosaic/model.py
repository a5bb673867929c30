"""What every demosaicing model offers."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from picosr.models.demosaic.bayer import Site
from picosr.models.model import Model, Pixels, Task
from picosr.models.packed import PictureKind, Program
from picosr.models.table import TableModel


@dataclass(frozen=True, eq=False, kw_only=True)
class Demosaicer(Model):
    """Its scale is 1, and its cost is for one pixel of the mosaic, with all three colours of the output."""

    task: ClassVar[Task] = "demosaic"

    any_depth: ClassVar[bool] = False
    """Whether `fill` also takes uint16 and float32."""

    @abstractmethod
    def fill(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        """Write rows `start:stop` as RGB into `out`, keeping every measured sample.

        `mosaic` is at least 2 x 2, and both arrays are C-contiguous unless `any_strides` holds. Past the
        image, the nearest sample of the same colour repeats.
        """

    @property
    def for_sensors(self) -> bool:
        """Whether it is meant for real sensors, so that their noise and their defects are taken out."""
        return False

    def for_noise(self, sigma: float) -> "Demosaicer":
        """The model for a mosaic with that much noise, in codes. It may correct measured samples too."""
        return self


def mosaic_format(red: Site) -> int:
    """The pattern's `picosr_format`, from `native/include/picosr.h`."""
    return 17 + 8 * red[0] + 4 * red[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class TableDemosaicer(Demosaicer, TableModel):
    """Its planes are the four samples of each RGGB cell."""

    cell: ClassVar[int] = 2

    @property
    def padding(self) -> int:
        """The cells to extend a mosaic by, so that no stage after the first meets an edge."""
        return 0

    def program(self) -> Program:
        return Program([self.route(PictureKind.MOSAIC)], padding=self.padding)

    def fill(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        self.engine.run(mosaic[..., None], mosaic_format(red), start, stop, out)
