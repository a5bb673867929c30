"""Bilinear demosaicing."""

from dataclasses import dataclass
from typing import ClassVar

from picosr import _native
from picosr.models.cost import Cost
from picosr.models.demosaic.bayer import Site
from picosr.models.demosaic.model import Demosaicer
from picosr.models.model import Pixels


@dataclass(frozen=True, eq=False, kw_only=True)
class BilinearDemosaicer(Demosaicer):
    """A missing sample is the mean of the nearest two or four of its colour."""

    any_depth: ClassVar[bool] = True

    @property
    def border(self) -> int:
        return 1

    def cost(self) -> Cost:
        """A cell has four means of four samples and four of two. Rounding each is one more addition."""
        return Cost(additions={"int16": 4 * 4 + 4 * 2}, multiplications={}, receptive_field=3).shared(4)

    def fill(self, mosaic: Pixels, red: Site, start: int, stop: int, out: Pixels) -> None:
        _native.mosaic_bilinear(mosaic, red, start, stop, out)
