"""The recipes of the table networks."""

from functools import partial

from picosr.train.degradation import Shrinking
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import Recipe

# A network that has seen only bicubic shrinking draws halos around the crisper edges of other filters.
_CRISPER = ("box",) * 3 + ("lanczos",) * 2
_MIXED = Shrinking(("bicubic",) * 15 + _CRISPER)
_ZOOMS = (0.7, 0.85, 1.0, 1.0, 1.15, 1.3)


def _recipe(
    name: str, channels: int, layers: tuple[int, int, int], rate: float, degradation: Shrinking
) -> Recipe:
    """A larger scale has fewer input pixels for the same output, and spends some of that on depth."""
    build = partial(TrainableUpscaler, channels, layers)
    return Recipe(name, build, degradation=degradation, rate=rate, synthetic=0.06, zooms=_ZOOMS)


NET_RECIPES = (
    _recipe("fast", 16, (8, 13, 17), 2.5e-3, _MIXED),
    _recipe("balanced", 16, (19, 27, 35), 1.5e-3, _MIXED),
    _recipe("best", 32, (30, 30, 30), 1.2e-3, Shrinking(("bicubic",) * 35 + _CRISPER)),
    _recipe("clean", 16, (19, 27, 35), 1.5e-3, Shrinking(_MIXED.filters, jpeg=(35, 95))),
)
