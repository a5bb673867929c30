"""How `fast`, `balanced` and `best` are made: their bases, then the estimator, then the parts that adapt."""

from dataclasses import replace
from functools import partial

from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.train.net.parts.estimator import EstimatorPart
from picosr.train.net.recipes import shrinking
from picosr.train.recipe import Portion, at_every_scale
from picosr.train.shipped.training import Training, WeightFile, recipe

# A folder has a share of the pictures for each time that it is named. The bases learn from `open` alone.
_MIX = ("open",) * 9 + ("photos",) * 7 + ("art", "screens", "video")
_SHRINKING = shrinking(18, 1, 1)  # The basis weights deal with other filters, so a base sees few of them.
# Zooms above 1 stand for soft originals, which must not be deblurred.
_SPECIMEN_MIX = (
    Portion("open", 0.5, (0.35, 0.5, 0.7, 0.85, 1.0, 1.0, 1.25), 0.15),
    Portion("photos", 0.38, (1.0, 1.0, 1.3), 0.1),
    Portion("art", 0.05),
    Portion("screens", 0.04),
)

# A base learns in rounds, each from the one before. These are their steps at x2, x3 and x4.
_ROUNDS = {
    "fast": ((169_000, 8000, 7000), (26_000, 11_000, 13_000)),
    "balanced": ((132_000, 12_000, 12_000), (54_000, 8000, 12_000)),
    "best": ((84_000, 9000, 17_000), (58_000, 4500, 9000), (17_000, 6000, 20_000)),
}
_LAST_ROUND_RATES = {"fast": 1.6e-3, "balanced": 1.3e-3, "best": 7e-4}
# The basis weights learn on the first round's base at x2, and then on the last round's at x2, x3 and x4.
_BASIS_STEPS = {
    "fast": (10_000, 9000, 2000, 1600),
    "balanced": (24_000, 18_000, 1600, 1300),
    "best": (2400, 4000, 1000, 1000),
}
# A restorer learns in two rounds. Its first starts from the first round of the tier below.
_RESTORING_STEPS = {"fast": (4000, 7000), "balanced": (3000, 8000), "best": (4000, 9000)}
_DENOISING_STEPS = {"fast": 17_000, "balanced": 14_000, "best": 34_000}
_NOISY_MIX = (
    Portion("open", 0.52, (0.5, 0.7, 1.0)),
    Portion("photos", 0.4),
    Portion("art", 0.04),
    Portion("screens", 0.04),
)
TIERS = tuple(_ROUNDS)
TINY = Training(recipe("tiny"), 2, 36_000)


def base(name: str, scale: int, round: int = -1) -> Training:
    rounds, plain = _ROUNDS[name], recipe(name, "direct", degradation=_SHRINKING)
    round %= len(rounds)
    if round == len(rounds) - 1:
        plain = replace(plain, rate=_LAST_ROUND_RATES[name])
    init = base(name, scale, round - 1) if round else base(name, 2, 0) if scale > 2 else None
    return Training(plain, scale, rounds[round][scale - 2], init, f"round{round + 1}", seed=round)


def _estimator(steps: int, init: Training, label: str, **changes: object) -> Training:
    mixed = recipe("fast", "estimator", mix=_SPECIMEN_MIX, synthetic=0.03, **changes)
    return Training(mixed, 2, steps, init, label, seed=3, folders=tuple(part.folder for part in mixed.mix))


_WHOLE_ESTIMATOR = _estimator(42_000, base("fast", 2, 0), "whole", batch=240)
# The other parts learn from this estimator.
ESTIMATOR = _estimator(12_000, _WHOLE_ESTIMATOR, "dense", form=partial(EstimatorPart, fixed=True), batch=2400)


def _part(training: Training, plain: Training | None = None) -> Training:
    keeps = (ESTIMATOR, EstimatorPart.prefix), *([(plain, "")] if plain else [])
    return replace(training, folders=_MIX, keeps=keeps)


def _colour(scale: int) -> Training:
    """Every tier has the same colour networks, and that of x2 serves x3 and x4."""
    if scale == 1:
        return _part(Training(recipe("fast", "colour"), 1, 4000, seed=4))
    return _part(Training(recipe("fast", "colour"), 2, 12_000, seed=4), base("fast", 2))


def _restorer(name: str, round: int) -> Training:
    tier = TIERS.index(name)
    init = _restorer(name, 0) if round else _restorer(TIERS[tier - 1], 0) if tier else base(name, 2, 0)
    steps = _RESTORING_STEPS[name][round]
    return _part(Training(recipe(name, "adaptive"), 1, steps, init, f"round{round + 1}", seed=5 + round))


def denoiser(name: str) -> Training:
    """It carries the restorer along, and so its file is that of scale 1."""
    mixed, folders = (
        recipe(name, "denoiser", mix=_NOISY_MIX, synthetic=0),
        [part.folder for part in _NOISY_MIX],
    )
    return Training(mixed, 1, _DENOISING_STEPS[name], _restorer(name, 1), folders=tuple(folders))


def _upscaler(name: str, scale: int) -> Training:
    basis, steps = recipe(name, "directions"), _BASIS_STEPS[name]
    early = _part(Training(basis, 2, steps[0], label="early", seed=7), base(name, 2, 0))
    init = _upscaler(name, 2) if scale > 2 else early
    return _part(Training(basis, scale, steps[scale - 1], init, seed=8), base(name, scale))


def _shallow_cells(method: str, steps: int, init: Training | None = None) -> Training:
    shallow = recipe("fast", method, shapes=at_every_scale(16, 10), batch=16)
    return _part(Training(shallow, 2, steps, init, "shallow", seed=9))


# The network for x1.5 learns with ten layers first, and is then deepened.
_SHALLOW_CELLS = _shallow_cells("cells", 12_000, _shallow_cells("cell-base", 8000))
_CELLS = _part(Training(recipe("fast", "cells"), 2, 14_000, _SHALLOW_CELLS, seed=10))


def _assembled(
    luma: AdaptiveUpscaler, colour: AdaptiveUpscaler, shortcut: AdaptiveUpscaler | None = None
) -> AdaptiveUpscaler:
    return replace(luma, colour=colour.colour, share=colour.share, cells=shortcut.cells if shortcut else None)


def _file(name: str, scale: int) -> WeightFile:
    others = _colour(scale), *([_CELLS] if (name, scale) == ("fast", 2) else [])
    return WeightFile(_upscaler(name, scale) if scale > 1 else denoiser(name), others, _assembled)


TIER_FILES = tuple(_file(name, scale) for name in TIERS for scale in (2, 3, 4, 1))
