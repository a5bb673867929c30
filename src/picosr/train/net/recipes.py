"""The recipes of the table networks."""

from functools import partial

from picosr.data.shrinking import Shrinking
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import Recipe

# Shrunk copies are dense with detail, as small pictures are, and the rest are as soft as a camera's own.
_ZOOMS = (0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2)


def _shrinking(bicubic: int, box: int, lanczos: int, jpeg: tuple[int, int] | None = None) -> Shrinking:
    """A network that sees only bicubic shrinking draws halos around the crisper edges of other filters."""
    return Shrinking(("bicubic",) * bicubic + ("box",) * box + ("lanczos",) * lanczos, jpeg, gamma=1.5)


def _recipe(
    name: str, channels: int, layers: tuple[int, int, int], rate: float, degradation: Shrinking
) -> Recipe:
    """A larger scale has fewer input pixels for the same output, and spends some of that on depth."""
    build = partial(TrainableUpscaler, channels, layers)
    return Recipe(
        name, build, degradation=degradation, rate=rate, synthetic=0.06, zooms=_ZOOMS, sharpened=0.4
    )


RECIPES = (
    _recipe("tiny", 8, (4, 4, 4), 6e-3, _shrinking(35, 3, 2)),
    _recipe("fast", 16, (8, 13, 17), 2.5e-3, _shrinking(15, 3, 2)),
    _recipe("balanced", 16, (19, 27, 35), 1.5e-3, _shrinking(14, 4, 2)),
    _recipe("best", 32, (30, 30, 30), 1.2e-3, _shrinking(35, 3, 2)),
    _recipe("clean", 16, (19, 27, 35), 1.5e-3, _shrinking(15, 3, 2, jpeg=(35, 95))),
)
