"""The recipes of the demosaicing models."""

from functools import partial

from picosr.data.mosaicking import Mosaicking, NoisyMosaicking
from picosr.train.demosaic.net import TrainableDemosaicer
from picosr.train.demosaic.noisy import TrainableDenoiser
from picosr.train.demosaic.tables import TrainableCellTables, TrainablePlaneTables
from picosr.train.recipe import Recipe, at_every_scale

_recipe = partial(Recipe, degradation=Mosaicking(), synthetic=0.08, zooms=(1.0, 0.7, 0.5))
_network = partial(_recipe, shapes=at_every_scale(16, 9), batch=16, patch=64)
_tables = partial(_recipe, patch=24, rate=8e-3)

RECIPES = (
    _network("demosaic-balanced", partial(TrainableDemosaicer), rate=4e-3),
    _network(
        "demosaic-balanced",
        partial(TrainableDenoiser),
        method="noisy",
        degradation=NoisyMosaicking(),
        zooms=(1.25, 1.0, 0.7, 0.5),
        rate=3e-3,
        init="demosaic-balanced",
    ),
    _tables("demosaic-mulut", partial(TrainableCellTables, stages=("sdy", "sdy")), rate=3e-3, minutes=5),
    _tables("demosaic-baseline-a", partial(TrainablePlaneTables), minutes=1),
    _tables("demosaic-baseline-b", partial(TrainableCellTables, stages=()), minutes=1),
)
