"""The classical interpolators, as models."""

from dataclasses import dataclass

from picosr.models.cost import Cost, Reads
from picosr.models.filters import FILTERS, apply_taps, resampling_taps
from picosr.models.model import Model, Pixels


@dataclass(frozen=True, eq=False, kw_only=True)
class Interpolator(Model):
    """A separable filter. It runs on each channel alone, in float, and rounds once."""

    filter: str

    @property
    def border(self) -> int:
        return FILTERS[self.filter].width // 2

    @property
    def hard_edges(self) -> bool:
        return self.border == 0

    def cost(self) -> Cost:
        """Each tap after the first is a subtraction, a multiplication and an addition, as in the kernel."""
        taps = FILTERS[self.filter].width
        terms = (taps - 1) * (self.scale + self.scale**2)  # down the columns, then along the rows
        return Cost(
            additions={"float32": 2 * terms},
            multiplications={"float32": terms},
            receptive_field=2 * self.border + 1,
            weight_reads=(Reads(terms, 4, 4 * taps * self.scale, "float32"),),
        )

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        rows, columns = (
            resampling_taps(size, size * self.scale, self.filter, edge="repeat") for size in image.shape[:2]
        )
        apply_taps(image, rows.part(start * self.scale, stop * self.scale), columns, out)
