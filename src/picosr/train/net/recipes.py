"""The recipes of the table networks."""

from functools import partial
from typing import Any

from picosr.data.drawn.cels import cels
from picosr.data.shrinking import Shrinking
from picosr.train.net.parts.cells import CellPart
from picosr.train.net.parts.colour import ColourPart
from picosr.train.net.parts.denoiser import DenoiserPart
from picosr.train.net.parts.estimator import EstimatorPart
from picosr.train.net.parts.luma import LumaPart
from picosr.train.net.redrawing.estimator import WearEstimator
from picosr.train.net.redrawing.networks import RedrawingNetworks
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipe import MANY_ZOOMS, Recipe, Shape, at_every_scale

_plain = partial(Recipe, synthetic=0.06, zooms=MANY_ZOOMS, sharpened=0.4)
_COLOUR_SHAPES = at_every_scale(8, 4) | {1: Shape(16, 8)}
_TUNING = 0.2


def shrinking(bicubic: int, box: int, lanczos: int, jpeg: tuple[int, int] | None = None) -> Shrinking:
    """A network that sees only bicubic shrinking draws halos around the crisper edges of other filters."""
    return Shrinking(("bicubic",) * bicubic + ("box",) * box + ("lanczos",) * lanczos, jpeg, gamma=1.5)


def _tier(
    name: str,
    width: int,
    depths: tuple[int, ...],
    rate: float,
    degradation: Shrinking,
    denoiser: Shape,
    pin: str = "auto",
) -> tuple[Recipe, ...]:
    """The methods that train each part of an adaptive model, and one for a plain network.

    `depths` are for scales 1 to 4. A larger scale has fewer input pixels for the same output, and spends some
    of that on depth. At scale 1 every tier has 16 channels, so that each can start from the one before.
    """
    shapes = {scale: Shape(width if scale > 1 else 16, depth) for scale, depth in enumerate(depths, 1)}
    part = partial(Recipe, name, shapes=shapes, synthetic=0.05, tuning=1)
    plain = partial(TrainableUpscaler, exits=True, crisp=True)
    return (
        part(partial(LumaPart, pin=pin), "adaptive", rate=rate, tuning=_TUNING, for_pairs="direct"),
        part(partial(LumaPart, keeps_base=True, pin=pin), "directions", rate=1.4 * rate, tuning=_TUNING),
        part(partial(ColourPart, pin=pin), "colour", shapes=_COLOUR_SHAPES, rate=3.5e-3),
        part(
            partial(EstimatorPart, pin=pin), "estimator", shapes=at_every_scale(16, 8), batch=180, rate=1.6e-3
        ),
        part(
            partial(DenoiserPart, pin=pin),
            "denoiser",
            shapes=at_every_scale(*denoiser),
            batch=64,
            rate=0.075 / denoiser.width,
            tuning=_TUNING,
            synthetic=0.02,
            zooms=(0.5, 0.7, 1.0),
        ),
        _plain(name, plain, shapes=shapes, degradation=degradation, rate=rate, tuning=1),
    )


def _redrawing(name: str, shape: Shape, form: partial[Any], rate: float, **data: Any) -> tuple[Recipe, ...]:
    """The methods that train a redrawing model's networks, whose luma has that shape, and its estimator."""
    method = partial(Recipe, name, tuning=0.4)
    return (
        method(form, "adaptive", at_every_scale(*shape), batch=48, rate=rate, **data),
        method(partial(WearEstimator), "estimator", at_every_scale(16, 8), batch=180, rate=1.6e-3, **data),
    )


def _cells(name: str, shape: Shape, rate: float) -> tuple[Recipe, ...]:
    """The methods that train a tier's network for x1.5: all of it, or its base alone."""
    method = partial(Recipe, name, shapes=at_every_scale(*shape), synthetic=0.05, tuning=_TUNING)
    return (
        method(partial(CellPart), "cells", rate=0.6 * rate),
        method(partial(CellPart, pristine=True), "cell-base", rate=rate),
    )


_drawn = partial(_redrawing, synthetic=0.1, synthesis=cels)

RECIPES = (
    _plain(
        "tiny",
        partial(TrainableUpscaler),
        shapes=at_every_scale(8, 4),
        degradation=shrinking(35, 3, 2),
        rate=6e-3,
    ),
    *_tier("fast", 16, (8, 8, 13, 17), 2.5e-3, shrinking(15, 3, 2), Shape(16, 8)),
    *_tier("balanced", 16, (19, 30, 40, 52), 1.5e-3, shrinking(14, 4, 2), Shape(24, 12)),
    *_tier("best", 32, (40, 30, 30, 30), 1.2e-3, shrinking(35, 3, 2), Shape(40, 14)),
    *_cells("fast", Shape(16, 16), 4e-3),
    *_drawn("drawing", Shape(32, 26), partial(RedrawingNetworks, chroma=[16, 14]), 1.4e-3),
    *_drawn("drawing-fast", Shape(16, 10), partial(RedrawingNetworks, chroma=[8, 6], clean=0.32), 2.8e-3),
    *_redrawing(
        "photo",
        Shape(32, 30),
        partial(RedrawingNetworks, chroma=[16, 10], crispness=0.6, greys=0.2),
        1.3e-3,
        synthetic=0.02,
        zooms=(0.35, 0.5, 0.7, 1.0),
    ),
    *_tier(
        "clean",
        16,
        (19, 30, 40, 52),
        1.5e-3,
        shrinking(15, 3, 2, jpeg=(35, 95)),
        Shape(24, 12),
        pin="compressed",
    ),
)
