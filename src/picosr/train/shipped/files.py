"""Every shipped weight file. A new model is one entry in `FILES`."""

from picosr.data.shrinking import Shrinking
from picosr.models.adder.model import AdderModel
from picosr.train.adder.recipes import ABLATIONS
from picosr.train.recipe import MANY_ZOOMS, Portion
from picosr.train.shipped.redrawing import REDRAWING_FILES
from picosr.train.shipped.tiers import TIER_FILES, TINY
from picosr.train.shipped.training import Training, WeightFile, recipe

# By texture alone, drawings would crowd out photos, so each folder has its share. Drawings and screens bring
# text. Shrunk and sharpened copies gain only at x2.
_DENSE = (Portion("open", 0.94, MANY_ZOOMS, 0.3), Portion("art", 0.02), Portion("screens", 0.02))
_VARIED = (
    Portion("open", 0.3),
    Portion("open", 0.12, (0.6, 0.8)),
    Portion("photos", 0.25, (0.85, 1.0, 1.15)),
    Portion("photos", 0.24, (1.35,)),
    Portion("art", 0.05),
    Portion("screens", 0.02),
)


def _mulut(name: str, scale: int, steps: int, init: Training | None = None) -> Training:
    mix = _DENSE if scale == 2 else _VARIED
    mixed = recipe(name, mix=mix, synthetic=0.02, degradation=Shrinking(gamma=1.3))
    return Training(mixed, scale, steps, init, folders=tuple(dict.fromkeys(part.folder for part in mix)))


# At half its width VDSR takes a third of the time, and both full networks can start from that.
_VDSR_FIRST = Training(recipe("vdsr", "tied"), None, 15_000, label="first", width=32)
_VDSR_NARROW = Training(
    recipe("vdsr", "tied", batch=12, rate=1.5e-3), None, 30_000, _VDSR_FIRST, "narrow", seed=1, width=32
)
_ADDER_VDSR = Training(recipe("adder-vdsr", "converted-tied", batch=12), None, 31_000, _VDSR_NARROW, seed=2)
_CARN = Training(recipe("carn-1of4"), 2, 9000)
_ADDER_CARN_TIED = Training(recipe("adder-carn-1of4", "tied"), 2, 5000, _CARN)
_DEMOSAICER = Training(recipe("demosaic-balanced"), 1, 30_000)

FILES = (
    *TIER_FILES,
    *REDRAWING_FILES,
    WeightFile(TINY),
    WeightFile(Training(recipe("tiny"), 3, 19_000, TINY)),
    WeightFile(Training(recipe("sr-lut-s"), 2, 2500)),
    *(WeightFile(Training(recipe("sr-lut-s"), scale, 2000)) for scale in (3, 4)),
    WeightFile(_mulut("mulut-sdy", 2, 4000)),
    *(WeightFile(_mulut("mulut-sdy", scale, 3000)) for scale in (3, 4)),
    WeightFile(_mulut("mulut-sdy-x2", 2, 5000)),
    WeightFile(_two_stages := _mulut("mulut-sdy-x2", 4, 5500)),
    WeightFile(_mulut("mulut-sdy-x2", 3, 4000, _two_stages)),
    WeightFile(_mulut("mulut-sdy-x3", 4, 3000, _two_stages)),
    WeightFile(_small := Training(recipe("adder-small"), 2, 10_000)),
    WeightFile(_small := Training(recipe("adder-small"), 3, 3000, _small)),
    WeightFile(Training(recipe("adder-small"), 4, 4000, _small)),
    WeightFile(Training(recipe("conv-small"), 2, 10_000)),
    WeightFile(Training(recipe("vdsr", "tied", rate=5e-4), None, 5500, _VDSR_NARROW, seed=2)),
    # The wheel has room for one VDSR's floats, and the convolutional one's can teach.
    WeightFile(_ADDER_VDSR, assemble=AdderModel.compact),
    WeightFile(_CARN),
    WeightFile(Training(recipe("adder-carn-1of4", rate=8e-3), 2, 13_000, _ADDER_CARN_TIED, seed=1)),
    WeightFile(Training(recipe("demosaic-balanced", "noisy"), 1, 46_000, _DEMOSAICER)),
    WeightFile(Training(recipe("demosaic-mulut"), 1, 4000)),
    WeightFile(Training(recipe("demosaic-baseline-a"), 1, 1200)),
    WeightFile(Training(recipe("demosaic-baseline-b"), 1, 1200)),
)

ABLATION = tuple(
    Training(recipe(name, method), 2, 2500, label=f"seed{seed}", seed=seed, width=16)
    for seed in range(3)
    for name, method in (
        *(("adder-vdsr", method) for method in (*ABLATIONS, "paper-form")),
        ("vdsr", "paper-form"),
    )
)
"""The runs behind the results page's ablation of AdderSR: the paper's VDSR, at a quarter of its width."""
