"""How `drawing`, `drawing-fast` and `photo` are made: one estimator for all, and then each one's networks."""

from dataclasses import replace
from functools import partial

from picosr.train.net.redrawing.estimator import WearEstimator
from picosr.train.recipe import Portion
from picosr.train.shipped.tiers import ESTIMATOR, TINY, base, denoiser
from picosr.train.shipped.training import Training, WeightFile, recipe

_ZOOMS = (0.35, 0.5, 0.7, 1.0)
_DRAWN = {"clipart": 0.4, "cels": 0.2, "pages": 0.17, "art": 0.13, "screens": 0.06}
_DRAWINGS = (*(Portion(*folder) for folder in _DRAWN.items()), Portion("photos", 0.04))
_PHOTOS = (
    Portion("open", 0.5, _ZOOMS),
    Portion("photos", 0.44),
    Portion("art", 0.03),
    Portion("pages", 0.03),
)
_BOTH = (
    *(Portion(folder, share / 2) for folder, share in _DRAWN.items()),
    Portion("open", 0.22, _ZOOMS),
    Portion("photos", 0.3),
)


def _run(
    name: str, method: str, mix: tuple[Portion, ...], steps: int, init: Training, **changes: object
) -> Training:
    mixed = recipe(name, method, mix=mix, synthetic=0, **changes)
    return Training(mixed, None, steps, init, folders=tuple(portion.folder for portion in mix))


_WEAR = partial(WearEstimator, drawn=list(_DRAWN))
_WHOLE_WEAR = replace(_run("drawing-fast", "estimator", _BOTH, 13_500, ESTIMATOR, form=_WEAR), label="whole")
WEAR_ESTIMATOR = _run(
    "drawing-fast", "estimator", _BOTH, 9000, _WHOLE_WEAR, form=partial(_WEAR, fixed=True), batch=2400
)


def _networks(
    name: str,
    mix: tuple[Portion, ...],
    steps: int,
    luma: Training,
    chroma: Training,
    *kept: tuple[Training, str],
) -> WeightFile:
    """The two networks start from the first layers of those two upscalers. `kept` are further runs to copy
    tensors from, each with the prefix of their names."""
    keeps = (WEAR_ESTIMATOR, "estimator."), (chroma, "chroma."), *kept
    return WeightFile(replace(_run(name, "adaptive", mix, steps, luma), keeps=keeps))


REDRAWING_FILES = (
    _networks("drawing", _DRAWINGS, 65_800, base("best", 2), base("balanced", 2)),
    _networks("drawing-fast", _DRAWINGS, 49_200, base("fast", 2), TINY),
    _networks(
        "photo", _PHOTOS, 70_400, base("best", 2), base("balanced", 2), (denoiser("balanced"), "denoiser.")
    ),
)
